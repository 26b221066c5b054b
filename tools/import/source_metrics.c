/* Counters become metrics, and a backend's groups give formulas over them. A counter has its plain
 * name in the first pass that has it. Another pass's copy is kept only for a formula that can then
 * take all its inputs from one run of the program.
 *
 * That matters: for the first dispatch of Omniperf's no_roof/MI300X_A1, one pass gives 2626
 * resident waves, and the cycles of another give 464. pmc_perf.csv is itself joined from several
 * runs, so it is the last choice. */
#include <stdlib.h>
#include <string.h>

#include "import/source_reader.h"
#include "reader/memory.h"

#define DURATION "duration_ns"
#define NO_VALUE "the imported files have no value for it"

struct describing {
    struct source_reader *reader;
    const pmtap_host *host;
    struct names titles, absent;
    char *mixed_titles;
};

static void note_name(void *names, const char *name, const char *help)
{
    (void)help;
    lines_add(names, "%s", name);
}

static char *load_group(struct source_reader *reader, const struct group_shelf *shelf,
                        const char *name)
{
    struct group *group = allocate(1, sizeof *group);
    int status = group_load(group, shelf, name);
    if (status == PMTAP_OK) {
        reader->groups = array_extend(reader->groups, reader->group_count, sizeof(struct group *));
        reader->groups[reader->group_count++] = group;
        return NULL;
    }
    char *error = NULL;
    if (status != PMTAP_E_UNSUPPORTED || reader->options->groups)
        error = text_printable(text_of(group->error));
    if (status == PMTAP_E_ABSENT && !shelf->variants[0] && strcmp(shelf->backend, "amd") == 0)
        string_append(&error, "; the files do not name the GPU, so give --arch");
    free(group);
    return error;
}

static bool has_own_groups(const struct group_shelf *shelf)
{
    if (!shelf->variants[0])
        return false;
    struct lines names = {0};
    char *directory = string_format("%s/%s", shelf->directory, shelf->variants[0]);
    group_offer(&(struct group_shelf){.directory = directory}, note_name, &names);
    bool has_any = names.count;
    lines_free(&names);
    free(directory);
    return has_any;
}

/* Formulas are the same for all of a process's devices, so these must be of one kind. */
static const char *common_arch(const struct import_source *source)
{
    const struct gpu_facts *facts = source->reader->facts;
    for (size_t i = 0; i < source->device_count; i++)
        if (!facts[i].arch || strcmp(facts[i].arch, facts->arch) != 0)
            return NULL;
    return facts->arch;
}

static const char *choose_arch(const struct import_source *source)
{
    const char *given = source->reader->options->arch, *own = common_arch(source);
    if (given && own && strcmp(given, own) != 0) {
        char *shown = text_printable(text_of(own));
        lines_add(&source->reader->warnings,
                  "the files are from a %s, so the formulas that --arch chose may be wrong", shown);
        free(shown);
    }
    return given ? given : own;
}

char *source_load_groups(struct import_source *source)
{
    struct source_reader *reader = source->reader;
    const struct source_options *options = reader->options;
    char *directory = string_format("%s/%s", options->group_root, source->backend), *error = NULL;
    const char *variants[] = {choose_arch(source), NULL};
    struct group_shelf shelf = {source->backend, variants, directory};
    struct lines names = {0};
    char name[GROUP_PATH_SIZE];
    for (const char *list = options->groups; list && group_next_name(&list, name);)
        lines_add(&names, "%s", name);
    if (!options->groups)
        group_offer(&shelf, note_name, &names);
    for (size_t i = 0; !error && i < names.count; i++)
        error = load_group(reader, &shelf, names.items[i]);
    if (!options->groups && strcmp(source->backend, "amd") == 0 && !has_own_groups(&shelf)) {
        char *arch = text_printable(text_of(variants[0] ? variants[0] : "an unknown GPU"));
        lines_add(&reader->warnings, "there are no formulas for the FLOPs and bytes of %s%s", arch,
                  variants[0] ? "" : "; name it with --arch, such as gfx90a");
        free(arch);
    }
    lines_free(&names);
    free(directory);
    return error;
}

static pmtap_id add_metric(const pmtap_host *host, const char *name, const char *unit,
                           bool is_level, const char *absence)
{
    return host->add_metric(host, &(pmtap_metric){
                                      .size = sizeof(pmtap_metric),
                                      .type = PMTAP_F64,
                                      .kind = is_level ? PMTAP_METRIC_GAUGE : PMTAP_METRIC_DELTA,
                                      .scope = PMTAP_OF_DEVICE,
                                      .name = name,
                                      .unit = unit,
                                      .status = absence ? PMTAP_E_ABSENT : PMTAP_OK,
                                      .reason = absence,
                                  });
}

static struct source_pass *home_of(const struct source_reader *reader, const char *name)
{
    for (size_t i = 0; i < reader->pass_count; i++)
        if (pass_find_counter(&reader->passes[i].pass, name))
            return &reader->passes[i];
    return NULL;
}

/* These four have a metric emitted, and return its name for the caller to free. */
static char *use_counter(struct describing *work, struct source_pass *pass, uint32_t number)
{
    const struct pass_counter *counter = &pass->pass.counters[number - 1];
    char *name = home_of(work->reader, counter->name) == pass
                     ? string_format("%s", counter->name)
                     : string_format("%s (%s)", counter->name, pass->label);
    if (!pass->metrics[number - 1])
        pass->metrics[number - 1] =
            add_metric(work->host, name, counter->unit, counter->is_level, NULL);
    return name;
}

static char *use_duration(struct describing *work, struct source_pass *pass)
{
    if (!pass || !pass->timed_count)
        pass = work->reader->passes;
    char *name = pass == work->reader->passes ? string_format(DURATION)
                                              : string_format(DURATION " (%s)", pass->label);
    if (!pass->duration_metric)
        pass->duration_metric = add_metric(work->host, name, "ns", false, NULL);
    return name;
}

static char *use_absent(struct describing *work, const char *name, const char *reason)
{
    if (!names_find(&work->absent, text_of(name)))
        add_metric(work->host, name, NULL, false, reason);
    names_add(&work->absent, text_of(name));
    return string_format("%s", name);
}

static char *use_constant(struct describing *work, size_t index)
{
    const char *name = gpu_constant_names[index];
    if (work->reader->facts->constants[index] == 0)
        return use_absent(work, name, "no sysinfo.csv or agent_info.csv gives it");
    if (!work->reader->constant_metrics[index])
        work->reader->constant_metrics[index] = add_metric(work->host, name, NULL, true, NULL);
    return string_format("%s", name);
}

static size_t constant_index(const struct group_event *event)
{
    size_t index = 0;
    while (index < GPU_CONSTANT_COUNT && strcmp(gpu_constant_names[index], *event->choices) != 0)
        index++;
    return index;
}

static bool is_counter(const struct group_event *event)
{
    return constant_index(event) == GPU_CONSTANT_COUNT && strcmp(*event->choices, DURATION) != 0;
}

static uint32_t counter_for(const struct source_pass *pass, const struct group_event *event)
{
    uint32_t counter = 0;
    for (unsigned i = 0; !counter && i < event->choice_count; i++)
        counter = pass_find_counter(&pass->pass, event->choices[i]);
    return counter;
}

static struct source_pass *first_with(const struct source_reader *reader,
                                      const struct group_event *event)
{
    for (size_t i = 0; i < reader->pass_count; i++)
        if (counter_for(&reader->passes[i], event))
            return &reader->passes[i];
    return NULL;
}

/* The pass that has all of a formula's counters, or null. Omniperf's joined one comes last. */
static struct source_pass *pass_for(const struct source_reader *reader, const struct group *group,
                                    const struct group_formula *formula)
{
    struct source_pass *found = NULL;
    for (size_t i = 0; i < reader->pass_count && (!found || found->is_joined); i++) {
        bool has_all = true;
        for (unsigned n = 0; n < group->event_count; n++)
            if (formula->needs >> n & 1 && is_counter(&group->events[n]))
                has_all &= counter_for(&reader->passes[i], &group->events[n]) != 0;
        if (has_all)
            found = &reader->passes[i];
    }
    return found;
}

static bool has_counters(const struct source_reader *reader, const struct group *group,
                         const struct group_formula *formula)
{
    for (unsigned n = 0; n < group->event_count; n++)
        if (formula->needs >> n & 1 && is_counter(&group->events[n]) &&
            !first_with(reader, &group->events[n]))
            return false;
    return true;
}

static char *use_event(struct describing *work, const struct group_event *event,
                       struct source_pass *pass)
{
    if (constant_index(event) < GPU_CONSTANT_COUNT)
        return use_constant(work, constant_index(event));
    if (!is_counter(event))
        return use_duration(work, pass);
    if (!pass)
        pass = first_with(work->reader, event);
    return pass ? use_counter(work, pass, counter_for(pass, event))
                : use_absent(work, *event->choices, NO_VALUE);
}

static void define_formula(struct describing *work, const struct group *group,
                           const struct group_formula *formula)
{
    bool is_served = has_counters(work->reader, group, formula);
    if ((!is_served && !work->reader->options->groups) ||
        names_find(&work->titles, text_of(formula->title)))
        return;
    names_add(&work->titles, text_of(formula->title));
    struct source_pass *pass = pass_for(work->reader, group, formula);
    if (is_served && !pass)
        string_append(&work->mixed_titles, "%s%s", work->mixed_titles ? ", " : "", formula->title);
    char *chosen[GROUP_EVENT_LIMIT] = {0};
    for (unsigned n = 0; n < group->event_count; n++)
        if (formula->needs >> n & 1)
            chosen[n] = use_event(work, &group->events[n], pass);
    group_define_formula(group, formula, work->host, (const char *const *)chosen);
    for (unsigned n = 0; n < group->event_count; n++)
        free(chosen[n]);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* By name, so that the order of the columns makes no difference. */
static void use_all_counters(struct describing *work)
{
    struct lines names = {0};
    for (size_t i = 0; i < work->reader->pass_count; i++) {
        const struct pass *pass = &work->reader->passes[i].pass;
        for (size_t n = 0; n < pass->counter_keys.count; n++)
            /* An empty level may be a column of the user's text. */
            if (pass->counters[n].has_values || !pass->counters[n].is_level)
                lines_add(&names, "%s", pass->counters[n].name);
    }
    array_sort(names.items, names.count, sizeof *names.items, by_text);
    for (size_t i = 0; i < names.count; i++) {
        struct source_pass *home = home_of(work->reader, names.items[i]);
        if (home)
            free(use_counter(work, home, pass_find_counter(&home->pass, names.items[i])));
        else
            free(use_absent(work, names.items[i], NO_VALUE));
    }
    lines_free(&names);
}

void source_describe_metrics(struct import_source *source, const pmtap_host *host)
{
    struct source_reader *reader = source->reader;
    struct describing work = {.reader = reader, .host = host};
    for (size_t i = 0; i < reader->pass_count; i++)
        reader->passes[i].metrics =
            allocate(reader->passes[i].pass.counter_keys.count, sizeof(pmtap_id));
    for (size_t i = 0; i < reader->group_count; i++)
        for (unsigned n = 0; n < reader->groups[i]->formula_count; n++)
            define_formula(&work, reader->groups[i], &reader->groups[i]->formulas[n]);
    if (!reader->options->groups)
        use_all_counters(&work);
    if (reader->passes->is_joined && work.titles.count)
        host->log(host, PMTAP_OK,
                  "pmc_perf.csv joins several runs of the program, so a formula "
                  "over its columns may combine counters of different runs");
    if (work.mixed_titles) {
        char *titles = text_printable(text_of(work.mixed_titles));
        lines_add(&reader->warnings,
                  "no one pass has all the counters of these, so they combine "
                  "different runs of the program: %s",
                  titles);
        free(titles);
    }
    free(work.mixed_titles);
    names_free(&work.titles);
    names_free(&work.absent);
}
