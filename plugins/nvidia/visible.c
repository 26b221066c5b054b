#include "visible.h"

#include <ctype.h>
#include <pmtap_plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LIST_VARIABLE "CUDA_VISIBLE_DEVICES"

enum { PREFIX_LENGTH = sizeof "GPU-" - 1 };

void visibility_read(struct visibility *visibility)
{
    const char *list = getenv(LIST_VARIABLE), *order = getenv("CUDA_DEVICE_ORDER");
    visibility->has_list = list;
    visibility->is_in_bus_order = order && strcmp(order, "PCI_BUS_ID") == 0;
    snprintf(visibility->list, sizeof visibility->list, "%s", list ? list : "");
}

static bool has_mixed_cards(const struct inventory *inventory)
{
    for (const struct gpu *gpu = inventory->gpus; gpu < inventory_end(inventory); gpu++) {
        if (strcmp(gpu->card->model, inventory->gpus[0].model) != 0)
            return true;
    }
    return false;
}

static unsigned cards_before(const struct inventory *inventory, const struct gpu *card)
{
    unsigned count = 0;
    for (const struct gpu *other = inventory->gpus; other < inventory_end(inventory); other++) {
        int order = strcmp(other->pci, card->pci);
        count += !gpu_is_instance(other) && (order < 0 || (order == 0 && other < card));
    }
    return count;
}

/* CUDA numbers equal cards along the bus, and skips those that the process may not use. */
static const struct gpu *by_index(const struct inventory *inventory, unsigned long index)
{
    for (const struct gpu *gpu = inventory->gpus; gpu < inventory_end(inventory); gpu++) {
        if (!gpu_is_instance(gpu) && cards_before(inventory, gpu) == index)
            return gpu;
    }
    return NULL;
}

/* A UUID may be cut short while it fits one GPU only. */
static const struct gpu *by_uuid(const struct inventory *inventory, const char *text, size_t length)
{
    const struct gpu *found = NULL;
    for (const struct gpu *gpu = inventory->gpus; gpu < inventory_end(inventory); gpu++) {
        if (length <= PREFIX_LENGTH || strncasecmp(gpu->uuid, text, length) != 0)
            continue;
        if (found)
            return NULL;
        found = gpu;
    }
    return found;
}

/* GPU-UUID/GPU INSTANCE/COMPUTE INSTANCE */
static const struct gpu *by_path(const struct inventory *inventory, const char *text, size_t length)
{
    size_t uuid_length = strcspn(text, "/,");
    const struct gpu *card = by_uuid(inventory, text, uuid_length);
    for (const struct gpu *gpu = inventory->gpus; gpu < inventory_end(inventory); gpu++) {
        char ids[32];
        int ids_length =
            snprintf(ids, sizeof ids, "/%u/%u", gpu->gpu_instance, gpu->compute_instance);
        if (gpu_is_instance(gpu) && gpu->card == card && uuid_length + ids_length == length &&
            memcmp(text + uuid_length, ids, length - uuid_length) == 0)
            return gpu;
    }
    return NULL;
}

static const struct gpu *by_entry(const struct inventory *inventory, const char *entry)
{
    size_t length = strcspn(entry, ", ");
    if (isdigit((unsigned char)*entry))
        return by_index(inventory, strtoul(entry, NULL, 10));
    if (strncmp(entry, "MIG-GPU-", strlen("MIG-GPU-")) == 0)
        return by_path(inventory, entry + PREFIX_LENGTH, length - PREFIX_LENGTH);
    return by_uuid(inventory, entry, length);
}

/* Null chooses all. A card brings its instances: which of them CUDA takes depends on the driver. */
static void choose(struct selection *selection, const struct inventory *inventory,
                   const struct gpu *chosen)
{
    for (const struct gpu *gpu = inventory->gpus; gpu < inventory_end(inventory); gpu++) {
        bool *has = &selection->has[gpu - inventory->gpus];
        if (!*has && (!chosen || gpu == chosen || gpu == chosen->card || gpu->card == chosen)) {
            *has = true;
            selection->count++;
        }
    }
}

static void choose_listed(struct selection *selection, const struct visibility *visibility,
                          const struct inventory *inventory)
{
    bool knows_order = visibility->is_in_bus_order || !has_mixed_cards(inventory);
    for (const char *entry = visibility->list; entry; entry = strchr(entry, ',')) {
        entry += entry != visibility->list;
        entry += strspn(entry, " ");
        const struct gpu *gpu = by_entry(inventory, entry);
        if (!gpu)
            return;
        if (!knows_order && isdigit((unsigned char)*entry)) {
            gpu = NULL;
            problem_set(&selection->problem, PMTAP_ESTIMATED,
                        "set CUDA_DEVICE_ORDER=PCI_BUS_ID, or list UUIDs",
                        "the cards differ, so only CUDA knows which of them " LIST_VARIABLE
                        " means");
        }
        choose(selection, inventory, gpu);
    }
}

struct selection visible_gpus(const struct visibility *visibility,
                              const struct inventory *inventory)
{
    struct selection selection = {0};
    if (visibility->has_list)
        choose_listed(&selection, visibility, inventory);
    else
        choose(&selection, inventory, NULL);

    if (!inventory->count) {
        selection.problem = inventory->problem;
    } else if (!selection.count) {
        problem_set(&selection.problem, PMTAP_E_ABSENT,
                    "unset it, or give it an index or UUID from `nvidia-smi -L`",
                    LIST_VARIABLE "='%.160s' leaves no GPU visible", visibility->list);
    }
    return selection;
}

void survey_take(struct survey *survey)
{
    struct visibility visibility;
    visibility_read(&visibility);
    survey->inventory = (struct inventory){0};
    inventory_take(&survey->inventory);
    survey->visible = visible_gpus(&visibility, &survey->inventory);
}
