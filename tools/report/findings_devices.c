/* What "Look here first" says of devices. */
#include "analysis/sampling/demangle.h"
#include "report/devices.h"
#include "report/figures.h"
#include "report/labels.h"
#include "report/sections.h"

#include <stdlib.h>

#define IDLE_SHARE 0.3     /* of the steps, or else of the time traced */
#define COPY_SHARE 0.2     /* of the time that devices are not idle */
#define DOMINANT_SHARE 0.3 /* of the time of all kernels */

enum { NAME_WIDTH = 56 };

static double share_of(uint64_t part, uint64_t whole)
{
    return (double)part / (double)larger(whole, 1);
}

static struct figure idle_percent(struct split split)
{
    double share = share_of(split_idle_ns(split), split.time_ns);
    if (share > 0.999 && share < 1)
        return figure_format("%s", "over 99.9");
    return figure_fixed(100 * share, share > 0.99);
}

/* Steps leave out start-up, as does the time between kernels, so they say more than the run. */
static void find_idle_time(const struct survey *survey, struct split all, struct split at_work,
                           const struct fleet_device *only, struct lines *found)
{
    const struct fleet *fleet = &survey->fleet;
    bool has_steps = fleet->all_steps.count > 0;
    struct split split = has_steps ? fleet->usual_steps.sum : all;
    if (share_of(split_idle_ns(split), split.time_ns) < IDLE_SHARE)
        return;
    const char *whole = fleet->usual_steps.count < fleet->all_steps.count
                            ? "the mean step after the first"
                        : has_steps          ? "the mean step"
                        : fleet->has_windows ? "the time traced"
                                             : "the run";
    char *line = only ? device_label(survey, only) : string_format("%s", "The devices");
    string_append(&line, " %s idle for ", only ? "is" : "are");
    if (!has_steps && at_work.time_ns && split_idle_ns(at_work))
        string_append(&line, "%s%% of the time from the first kernel to the last, and ",
                      idle_percent(at_work).text);
    lines_add(found, "%s%s%% of %s.", line, idle_percent(split).text, whole);
    free(line);
}

static void find_copies(const struct survey *survey, struct split all, struct lines *found)
{
    const struct work_table *work = &survey->fleet.work;
    double share = share_of(all.copying_ns, capped_sum(all.busy_ns, all.copying_ns));
    for (size_t i = 0; share >= COPY_SHARE && i < work->count; i++) {
        if (work_class_of(work->items[i].category) != COPIES)
            continue;
        lines_add(found,
                  "Copies with no kernel beside them take %.0f%% of the device time; most is %s.",
                  100 * share,
                  mention(names_text(&survey->dictionary.names, work->items[i].symbol)).text);
        return;
    }
}

static void find_dominant_kernel(const struct survey *survey, struct lines *found)
{
    const struct work_table *work = &survey->fleet.work;
    const struct work *longest = NULL;
    uint64_t total_ns = 0;
    for (size_t i = 0; i < work->count; i++) {
        if (work_class_of(work->items[i].category) != KERNELS)
            continue;
        longest = longest ? longest : &work->items[i];
        total_ns = capped_sum(total_ns, work->items[i].time_ns);
    }
    if (!longest || share_of(longest->time_ns, total_ns) < DOMINANT_SHARE)
        return;
    struct text name = demangled(names_text(&survey->dictionary.names, longest->symbol));
    struct lines label = kernel_labels(&name, 1, NAME_WIDTH);
    lines_add(found, "%s has %.0f%% of the kernel time: %s.", label.items[0],
              100 * share_of(longest->time_ns, total_ns),
              figure_duration((double)longest->time_ns / survey->fleet.working_members).text);
    lines_free(&label);
}

void find_device_findings(const struct survey *survey, struct lines *found)
{
    const struct fleet *fleet = &survey->fleet;
    const struct fleet_device *latest = NULL;
    struct split all = {0}, at_work = {0};
    size_t count = 0, spans = 0;
    /* Lost activities would pass for idle time. */
    for (size_t i = 0; i < fleet->count && !survey->dictionary.root; i++) {
        if (fleet->devices[i].device.standing.standing == ABSENT)
            continue;
        latest = &fleet->devices[i];
        split_add(&all, latest->device.split);
        split_add(&at_work, latest->device.at_work);
        spans += latest->device.at_work.time_ns > 0;
        count++;
    }
    /* So would the gaps that a vendor's profiler leaves between the kernels that it counts. */
    if (count && !survey_is_imported(survey) && (!fleet->doubt || fleet->all_steps.count))
        find_idle_time(survey, all, spans == count ? at_work : (struct split){0},
                       count == 1 ? latest : NULL, found);
    find_copies(survey, all, found);
    find_dominant_kernel(survey, found);
}
