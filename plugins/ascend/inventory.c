#include "inventory.h"

#include <stdio.h>
#include <string.h>

const struct npu *inventory_find(const struct inventory *inventory, int logic_id)
{
    for (unsigned i = 0; i < inventory->count; i++) {
        if (inventory->npus[i].logic_id == logic_id)
            return &inventory->npus[i];
    }
    return NULL;
}

/* DCMI's texts may fill their arrays, with no terminator. */
static void name_model(struct npu *npu)
{
    struct dcmi_chip chip = {0};
    if (DCMI_ASK(chip, npu, &chip) != DCMI_OK)
        return;
    bool has_family = strncmp(chip.name, "Ascend", strlen("Ascend")) == 0;
    snprintf(npu->model, sizeof npu->model, "%s%.*s%s%.*s", has_family ? "" : "Ascend ",
             DCMI_TEXT_SIZE, chip.name, chip.npu_name[0] ? " " : "", DCMI_TEXT_SIZE, chip.npu_name);
    npu->is_310p = strstr(npu->model, "310P");
}

/* Containers renumber logic ids, so the PCI address is the better identity. */
static void add_npu(struct inventory *inventory, struct npu npu)
{
    if (npu.logic_id < 0 || npu.logic_id >= NPU_LIMIT || inventory_find(inventory, npu.logic_id))
        return;
    snprintf(npu.name, sizeof npu.name, NPU_NAME_FORMAT, npu.logic_id);
    name_model(&npu);
    struct dcmi_pci pci = {0};
    if (DCMI_ASK(pci, &npu, &pci) == DCMI_OK && (pci.domain || pci.bus || pci.device))
        snprintf(npu.pci, sizeof npu.pci, "%04x:%02x:%02x.%x", pci.domain, pci.bus, pci.device,
                 pci.function);
    /* The two chips of a 310P card can have one address. */
    if (npu.pci[0])
        snprintf(npu.uuid, sizeof npu.uuid, "NPU-%.20s-%d", npu.pci, npu.chip);
    else
        snprintf(npu.uuid, sizeof npu.uuid, "NPU-card%d-%d", npu.card, npu.chip);
    inventory->npus[inventory->count++] = npu;
}

static void leave_out(struct inventory *inventory, int card, int error)
{
    char subject[NPU_TEXT_SIZE];
    snprintf(subject, sizeof subject, "card %d", card);
    inventory->problem = dcmi_problem(error, subject);
}

static void add_card(struct inventory *inventory, int card)
{
    int count = 0, error = DCMI(chip_count, card, &count);
    if (error) {
        leave_out(inventory, card, error);
        return;
    }
    for (int chip = 0; chip < count && chip < NPU_LIMIT; chip++) {
        struct npu npu = {.card = card, .chip = chip, .shares_card = count > 1};
        error = DCMI(logic_id, &npu.logic_id, card, chip);
        if (error)
            leave_out(inventory, card, error);
        else
            add_npu(inventory, npu);
    }
}

void inventory_take(struct inventory *inventory)
{
    int ids[DCMI_CARD_LIMIT], count = 0, error = dcmi_start();
    inventory->count = 0;
    inventory->problem.status = PMTAP_OK;
    if (!error)
        error = dcmi.is_v2 ? DCMI(devices_v2, ids, &count, DCMI_CARD_LIMIT)
                           : DCMI(cards, &count, ids, DCMI_CARD_LIMIT);
    if (error) {
        inventory->problem = dcmi_problem(error, "the driver");
        return;
    }
    for (int i = 0; i < count && i < DCMI_CARD_LIMIT; i++) {
        if (dcmi.is_v2)
            add_npu(inventory, (struct npu){.logic_id = ids[i], .card = ids[i]});
        else
            add_card(inventory, ids[i]);
    }
    if (!inventory->count && !inventory->problem.status)
        problem_set(&inventory->problem, PMTAP_E_ABSENT,
                    "ask the scheduler or the container runtime for one",
                    "the driver shows no NPU");
}
