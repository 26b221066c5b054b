/* Chooses what goes into a roofline, and where its rates come from. */
#include "analysis/roofline/roofline.h"

#include "analysis/regions/formulas.h"
#include "analysis/roofline/roofline_cores.h"
#include "analysis/roofline/roofline_counts.h"
#include "analysis/roofline/roofline_point.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

/* Sums of counts are rounded, so a parent's own part is never exactly zero. */
#define ROUNDING 1e-9

/* How much of a row's counts, or of its kernels, is its children's. */
struct below {
    long double amount;
    uint32_t children; /* that have any */
};

struct search {
    struct survey *survey;
    const struct dictionary *dictionary;
    const struct comparison *comparison;
    struct work_counts counts;
    struct below *counted, *launched;
    struct map lacks_bytes; /* paths, or if flat names, with flops below them that have no bytes */

    const struct ceilings_shelf *shelf;
    struct host_use host;
    bool knows_host;
};

static void keep(struct search *search, struct roofline_point point)
{
    struct roofline *roofline = &search->survey->roofline;
    if (point_settle(&point))
        *APPEND(roofline->points, roofline->count) = point;
}

static long double launched_in(const struct row *row)
{
    return (long double)row->device.calls[KERNELS] + row->device.measurements;
}

static void add_child(struct below *below, long double amount)
{
    below->amount += amount;
    below->children += amount > 0;
}

static uint32_t key_of(const struct search *search, uint32_t path)
{
    return search->survey->roofline.is_flat ? search->dictionary->paths[path].name : path;
}

/* Flat rows are known by name, so what is below one is summed over its paths. */
static void look_below(struct search *search)
{
    const struct totals *tree = &search->survey->tree.sums;
    const struct path *paths = search->dictionary->paths;
    size_t keys = larger(search->dictionary->path_count, search->dictionary->names.count + 1);
    search->counted = allocate(keys, sizeof *search->counted);
    search->launched = allocate(keys, sizeof *search->launched);
    for (const struct row *row = tree->rows; row && row < tree->rows + tree->count; row++) {
        const uint32_t parent = paths[row->path].parent, key = key_of(search, parent);
        if (parent == WHOLE_PROCESS || key == key_of(search, row->path))
            continue;
        add_child(&search->counted[key], counts_sum(&search->counts, row));
        add_child(&search->launched[key], launched_in(row));
        if (counts_have_bytes(&search->counts, row) || counts_sum(&search->counts, row) == 0)
            continue;
        for (uint32_t at = parent; at != WHOLE_PROCESS; at = paths[at].parent)
            map_set(&search->lacks_bytes, key_of(search, at), 1);
    }
}

static bool lacks_bytes(const struct search *search, const struct row *row)
{
    return map_get(&search->lacks_bytes, key_of(search, row->path));
}

static bool is_all_below(struct below below, long double amount)
{
    return below.children && below.amount >= amount * (1 - ROUNDING);
}

struct region {
    const struct row *row;
    bool is_on_device;
};

static bool region_formula(const void *subject, const struct dictionary *dictionary,
                           const struct formula *formula, struct reading *reading)
{
    const struct region *region = subject;
    if (!formula_applies(formula, dictionary, IN_REGIONS) ||
        formula_is_of_device(formula, dictionary) != region->is_on_device)
        return false;
    *reading = formula_in_region(formula, dictionary, region->row);
    return true;
}

/* Not before some region needs them, so that no other run is warned of ceilings. */
static void learn_host(struct search *search)
{
    struct survey *survey = search->survey;
    const struct machines *machines = &survey->placement.machines;
    const struct text model = machines->count ? machines->items->model : text_of("");
    search->knows_host = true;
    search->host = host_use_of(survey);
    survey->roofline.ceilings =
        ceilings_choose(search->shelf, model, survey->run->recordings[0]->host, &survey->warnings);
    for (size_t i = 1; survey->roofline.ceilings && i < machines->count; i++) {
        if (text_equal(machines->items[i].model, model))
            continue;
        lines_add(&survey->warnings, "the hosts have several models of CPU, and the roofline takes "
                                     "the first; --rank shows each on its own");
        break;
    }
}

static void add_cpu_region(struct search *search, const struct row *row,
                           const struct spread *spread)
{
    struct roofline *roofline = &search->survey->roofline;
    struct roofline_point point = point_start(SUBJECT_REGION, false);
    point.path = row->path;
    point.time_ns = spread->mean_ns;
    point.is_sum = spread->mean_self_ns < spread->mean_ns / 2;
    point_take_formulas(&point, search->dictionary, region_formula, &(struct region){row, false});
    const long double counted = launched_in(row) > 0 ? 0 : counts_sum(&search->counts, row);
    if (counted > 0) {
        const struct below below = search->counted[key_of(search, row->path)];
        point.is_sum = is_all_below(below, counted);
        if (point.is_sum && below.children == 1)
            return;
        point_take_counts(&point, &search->counts, row, 0, lacks_bytes(search, row));
    }
    if (point.compute.rate.standing == ABSENT && point.memory.rate.standing == ABSENT) {
        keep(search, point);
        return;
    }
    if (!search->knows_host)
        learn_host(search);
    const char *doubt = find_cores(&point, search->survey, &search->host, row, spread, counted > 0);
    point_take_ceilings(&point, roofline->ceilings,
                        counted > 0 && counts_have_bytes(&search->counts, row), doubt);
    roofline->lacks_ceilings |= !roofline->ceilings && point.compute.rate.standing != ABSENT &&
                                point.compute.peak.standing == ABSENT;
    keep(search, point);
}

static void add_device_region(struct search *search, const struct row *row,
                              const struct spread *spread)
{
    const struct below below = search->launched[key_of(search, row->path)];
    struct roofline_point point = point_start(SUBJECT_REGION, true);
    point.path = row->path;
    point.is_sum = is_all_below(below, launched_in(row));
    const bool has_own_counts =
        counts_sum(&search->counts, row) > 0 &&
        !is_all_below(search->counted[key_of(search, row->path)], counts_sum(&search->counts, row));
    if (point.is_sum && below.children == 1 && !has_own_counts)
        return;
    const double kernel_ns = (double)row->device.ns[KERNELS] / fmax(spread->traced, 1);
    point.time_ns = kernel_ns > 0 ? kernel_ns : spread->mean_ns;
    point_take_formulas(&point, search->dictionary, region_formula, &(struct region){row, true});
    if (kernel_ns > 0)
        point_take_counts(&point, &search->counts, row, kernel_ns, lacks_bytes(search, row));
    keep(search, point);
}

static void add_regions(struct search *search)
{
    look_below(search);
    for (size_t i = 0; i < search->comparison->count; i++) {
        const struct row *row = &search->comparison->sums.rows[i];
        if (!row_is_region(row) || search->dictionary->paths[row->path].library)
            continue;
        add_cpu_region(search, row, &search->comparison->spreads[i]);
        if (launched_in(row) > 0)
            add_device_region(search, row, &search->comparison->spreads[i]);
    }
    free(search->counted);
    free(search->launched);
    map_free(&search->lacks_bytes);
}

struct kernel {
    const struct work *work;
    uint32_t members;
};

static bool kernel_formula(const void *subject, const struct dictionary *dictionary,
                           const struct formula *formula, struct reading *reading)
{
    const struct kernel *kernel = subject;
    if (!formula_applies(formula, dictionary, IN_KERNELS))
        return false;
    *reading = work_formula(kernel->work, dictionary, formula, kernel->members);
    return true;
}

static void add_kernels_and_devices(struct search *search)
{
    const struct fleet *fleet = &search->survey->fleet;
    for (size_t i = 0; i < fleet->work.count; i++) {
        const struct kernel kernel = {&fleet->work.items[i], fleet->working_members};
        if (work_class_of(kernel.work->category) != KERNELS)
            continue;
        struct roofline_point point = point_start(SUBJECT_KERNEL, true);
        point.kernel = kernel.work;
        point.time_ns = (double)kernel.work->time_ns / kernel.members;
        point_take_formulas(&point, search->dictionary, kernel_formula, &kernel);
        keep(search, point);
    }
    for (size_t i = 0; i < fleet->count && !search->dictionary->root; i++) {
        struct roofline_point point = point_start(SUBJECT_DEVICE, true);
        point.device = &fleet->devices[i];
        point_take_formulas(&point, search->dictionary, device_formula, &point.device->device);
        keep(search, point);
    }
}

static int by_subject_then_time(const void *a, const void *b)
{
    const struct roofline_point *left = a, *right = b;
    if (left->subject != right->subject)
        return ORDER(left->subject, right->subject);
    if (left->is_on_device != right->is_on_device)
        return ORDER(left->is_on_device, right->is_on_device);
    if (left->time_ns != right->time_ns)
        return ORDER(right->time_ns, left->time_ns);
    if (left->subject == SUBJECT_REGION)
        return ORDER(left->path, right->path);
    return left->kernel ? ORDER(left->kernel, right->kernel) : ORDER(left->device, right->device);
}

void roofline_find(struct survey *survey, const struct ceilings_shelf *shelf, bool is_flat)
{
    struct search search = {.survey = survey,
                            .dictionary = &survey->dictionary,
                            .comparison = is_flat ? &survey->flat : &survey->tree,
                            .counts = work_counts_of(&survey->dictionary),
                            .shelf = shelf};
    struct roofline *roofline = &survey->roofline;
    roofline->is_flat = is_flat;
    add_regions(&search);
    add_kernels_and_devices(&search);
    array_sort(roofline->points, roofline->count, sizeof *roofline->points, by_subject_then_time);
    if (shelf->is_named && !search.knows_host)
        lines_add(&survey->warnings,
                  "--ceilings has no use: no region on a CPU has flops or bytes, from pmtap_count "
                  "or from cpu.groups = flops, memory");
}
