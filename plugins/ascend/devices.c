#include "devices.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static struct {
    const pmtap_host *host;
    struct visibility visibility;
    const struct inventory *_Atomic inventory;
    _Atomic int logic_ids[NPU_LIMIT];
    _Atomic pmtap_id ids[NPU_LIMIT];
    atomic_bool is_adopted[NPU_LIMIT];
} devices;
static pthread_mutex_t defining = PTHREAD_MUTEX_INITIALIZER;

void devices_open(const pmtap_host *host)
{
    const struct visibility *visibility = &devices.visibility;
    devices.host = host;
    devices.inventory = NULL;
    visibility_read(&devices.visibility);
    for (unsigned i = 0; i < NPU_LIMIT; i++) {
        devices.logic_ids[i] = !visibility->is_set     ? (int)i
                               : i < visibility->count ? visibility->logic_ids[i]
                                                       : -1;
        devices.ids[i] = 0;
        devices.is_adopted[i] = false;
    }
}

const struct visibility *devices_visibility(void)
{
    return &devices.visibility;
}

void devices_use(const struct inventory *inventory)
{
    devices.inventory = inventory;
}

static void spell_card_uuid(const struct npu *npu, char uuid[NPU_TEXT_SIZE])
{
    snprintf(uuid, NPU_TEXT_SIZE, "NPU-card%d", npu->card);
}

pmtap_id devices_define_card(const struct npu *npu, char name[NPU_TEXT_SIZE])
{
    char uuid[NPU_TEXT_SIZE];
    spell_card_uuid(npu, uuid);
    snprintf(name, NPU_TEXT_SIZE, "NPU card %d", npu->card);
    const pmtap_attribute attributes[] = {
        {"uuid", uuid}, {npu->model[0] ? "model" : NULL, npu->model}, {NULL, NULL}};
    return devices.host->define(devices.host, "device", name, 0, attributes);
}

static pmtap_id define(int logic_id)
{
    const struct inventory *inventory = devices.inventory;
    const struct npu *npu = inventory ? inventory_find(inventory, logic_id) : NULL;
    char name[NPU_TEXT_SIZE], number[NPU_TEXT_SIZE], card[NPU_TEXT_SIZE];
    snprintf(name, sizeof name, NPU_NAME_FORMAT, logic_id);
    snprintf(number, sizeof number, "%d", logic_id);
    pmtap_attribute attributes[6] = {{"logic_id", number}}, *next = attributes + 1;
    if (npu)
        *next++ = (pmtap_attribute){"uuid", npu->uuid};
    if (npu && npu->model[0])
        *next++ = (pmtap_attribute){"model", npu->model};
    if (npu && npu->pci[0])
        *next++ = (pmtap_attribute){"pci", npu->pci};
    if (npu && npu->shares_card) {
        spell_card_uuid(npu, card);
        *next = (pmtap_attribute){"parent_uuid", card};
    }
    return devices.host->define(devices.host, "device", name, 0, attributes);
}

pmtap_id devices_adopt(int logic_id)
{
    if (logic_id < 0 || logic_id >= NPU_LIMIT)
        return 0;
    if (!devices.ids[logic_id]) {
        pthread_mutex_lock(&defining);
        if (!devices.ids[logic_id])
            devices.ids[logic_id] = define(logic_id);
        pthread_mutex_unlock(&defining);
        devices.is_adopted[logic_id] = true;
    }
    return devices.ids[logic_id];
}

bool devices_is_adopted(int logic_id)
{
    return devices.is_adopted[logic_id];
}

int devices_logic_id(uint32_t index)
{
    return index < NPU_LIMIT ? devices.logic_ids[index] : -1;
}

void devices_learn(uint32_t index, int logic_id)
{
    if (index >= NPU_LIMIT || logic_id < 0 || logic_id >= NPU_LIMIT)
        return;
    devices.logic_ids[index] = logic_id;
    devices.is_adopted[logic_id] = true;
}
