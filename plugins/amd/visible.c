#include "visible.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* GPUs in the order in which the next filter numbers them. */
struct lineup {
    const struct gpu *gpus[GPU_LIMIT];
    unsigned count;
};

/* The runtime, ROCr, and the languages above it read their lists a little differently. */
enum reader { RUNTIME, LANGUAGE };

static void read_filter(struct filter *filter, const char *const *variables)
{
    filter->variable = NULL;
    for (; *variables && !filter->variable; variables++) {
        const char *list = getenv(*variables);
        filter->variable = list ? *variables : NULL;
        snprintf(filter->list, sizeof filter->list, "%s", list ? list : "");
    }
}

/* GPU_DEVICE_ORDINAL, which Slurm also sets, counts only for OpenCL. */
void visibility_read(struct visibility *visibility)
{
    read_filter(&visibility->runtime, (const char *[]){"ROCR_VISIBLE_DEVICES", NULL});
    read_filter(&visibility->language,
                (const char *[]){"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", NULL});
}

/* A UUID may be cut short. If it then fits several GPUs, HIP takes the first and ROCr none. */
static const struct gpu *by_uuid(const struct lineup *lineup, const char *entry, enum reader reader)
{
    const size_t length = strlen(entry);
    const struct gpu *found = NULL;
    for (unsigned i = 0; i < lineup->count && length > strlen("GPU-"); i++) {
        const uint64_t id = lineup->gpus[i]->node.unique_id;
        char uuid[24];
        snprintf(uuid, sizeof uuid, "GPU-%016" PRIx64, id);
        if (!id || strncasecmp(uuid, entry, length) != 0)
            continue;
        if (found)
            return reader == LANGUAGE ? found : NULL;
        found = lineup->gpus[i];
    }
    return found;
}

static const struct gpu *by_entry(const struct lineup *lineup, const char *text, enum reader reader)
{
    char entry[32], *end;
    size_t length = strcspn(text, ",");
    for (; reader == RUNTIME && length && *text == ' '; length--)
        text++;
    while (reader == RUNTIME && length && text[length - 1] == ' ')
        length--;
    if (!length || length >= sizeof entry || *text == ' ')
        return NULL;
    memcpy(entry, text, length);
    entry[length] = '\0';
    const unsigned long index = strtoul(entry, &end, reader == RUNTIME ? 0 : 10);
    if (*end)
        return by_uuid(lineup, entry, reader);
    return index < lineup->count ? lineup->gpus[index] : NULL;
}

static bool holds(const struct lineup *lineup, const struct gpu *gpu)
{
    for (unsigned i = 0; i < lineup->count; i++) {
        if (lineup->gpus[i] == gpu)
            return true;
    }
    return false;
}

/* An invalid entry ends the list, and for ROCr so does a repeated one. */
static void apply(const struct filter *filter, enum reader reader, struct lineup *lineup,
                  struct problem *problem)
{
    if (!filter->variable || !lineup->count)
        return;
    struct lineup kept = {.count = 0};
    for (const char *entry = filter->list; entry;) {
        const struct gpu *gpu = by_entry(lineup, entry, reader);
        if (!gpu || (reader == RUNTIME && holds(&kept, gpu)))
            break;
        if (!holds(&kept, gpu))
            kept.gpus[kept.count++] = gpu;
        entry = strchr(entry, ',');
        entry = entry ? entry + 1 : NULL;
    }
    if (!kept.count)
        problem_set(problem, PMTAP_E_ABSENT, "unset it, or give it an index from 0 up or a UUID",
                    "%s='%.160s' leaves none of %u GPUs visible", filter->variable, filter->list,
                    lineup->count);
    *lineup = kept;
}

struct selection visible_gpus(const struct visibility *visibility,
                              const struct inventory *inventory)
{
    struct selection selection = {.problem = inventory->problem};
    struct lineup lineup = {.count = 0};
    for (const struct gpu *gpu = inventory->gpus; gpu < inventory_end(inventory); gpu++) {
        if (!gpu->is_split && !gpu->render_error)
            lineup.gpus[lineup.count++] = gpu;
    }
    apply(&visibility->runtime, RUNTIME, &lineup, &selection.problem);
    apply(&visibility->language, LANGUAGE, &lineup, &selection.problem);
    selection.count = lineup.count;
    for (unsigned i = 0; i < lineup.count; i++) {
        selection.has[lineup.gpus[i] - inventory->gpus] = true;
        selection.has[lineup.gpus[i]->meter - inventory->gpus] = true;
    }
    return selection;
}

void survey_take(struct survey *survey, const pmtap_host *host)
{
    struct visibility visibility;
    visibility_read(&visibility);
    roots_find(&survey->inventory.roots, host);
    inventory_take(&survey->inventory);
    survey->visible = visible_gpus(&visibility, &survey->inventory);
}
