#include "analysis/survey.h"

#include "analysis/team/process_reading.h"
#include "analysis/warnings.h"
#include "reader/memory.h"
#include "reader/progress.h"

#include <stdlib.h>

void census_add(struct census *census, struct text name, uint64_t count)
{
    size_t known = census->names.count;
    uint32_t number = names_add(&census->names, name);
    if (number > known)
        (void)APPEND(census->counts, known);
    census->counts[number - 1] = capped_sum(census->counts[number - 1], count);
}

void census_free(struct census *census)
{
    names_free(&census->names);
    free(census->counts);
}

void losses_of(const struct profile *profile, uint64_t losses[PMTAP_LOSS_KINDS])
{
    memcpy(losses, profile->losses, sizeof profile->losses);
    losses[PMTAP_LOSS_STALL_TICKS] =
        ticks_duration_ns(&profile->scale, losses[PMTAP_LOSS_STALL_TICKS]);
}

void survey_start(struct survey *survey, const struct run *run, const char *root, unsigned wanted)
{
    *survey = (struct survey){.run = run, .wanted = wanted, .sharing.run = run};
    dictionary_init(&survey->dictionary, root);
    survey->nodes =
        (struct nodes){run, &survey->dictionary, .reads_timeline = wanted & WANT_TIMELINE};
}

static void add_stack(struct survey *survey, uint32_t path, uint64_t open_ns)
{
    if (!map_get(&survey->stacks_by_path, path)) {
        *APPEND(survey->stacks, survey->stack_count) =
            (struct stack_group){.path = path, .shortest_ns = open_ns};
        map_set(&survey->stacks_by_path, path, (uint32_t)survey->stack_count);
    }
    struct stack_group *group = &survey->stacks[map_get(&survey->stacks_by_path, path) - 1];
    if (group->latest_member != survey->members)
        *APPEND(group->members, group->count) = survey->member;
    group->latest_member = survey->members;
    group->threads += path != WHOLE_PROCESS;
    group->shortest_ns = open_ns < group->shortest_ns ? open_ns : group->shortest_ns;
    group->longest_ns = larger(group->longest_ns, open_ns);
}

/* A rank's helpers run beside it, so they do not add to its wall time. */
static void add_to_member(struct totals *member, const struct totals *process)
{
    const struct row *earlier = totals_find(member, WHOLE_PROCESS);
    const struct row *added = totals_find(process, WHOLE_PROCESS);
    if (!added)
        return;
    struct row longest = earlier && earlier->time_ns >= added->time_ns ? *earlier : *added;
    totals_merge(member, process);
    struct row *whole = totals_row(member, WHOLE_PROCESS);
    longest.count_doubts = whole->count_doubts;
    longest.device = whole->device;
    longest.library_ns = whole->library_ns;
    longest.amounts = whole->amounts;
    longest.amount_count = whole->amount_count;
    *whole = longest;
}

static void close_member(struct survey *survey)
{
    if (!survey->members)
        return;
    comparison_add(&survey->tree, &survey->member_tree, &survey->dictionary, survey->member);
    comparison_add(&survey->flat, &survey->member_flat, &survey->dictionary, survey->member);
    totals_free(&survey->member_tree);
    totals_free(&survey->member_flat);
    if (!survey->member_has_stack)
        add_stack(survey, WHOLE_PROCESS, 0);
}

static void choose_member(struct survey *survey, const struct recording *recording)
{
    if (survey->members && recording->rank != NO_RANK && recording->rank == survey->member.rank) {
        survey->repeated_ranks += !recording->is_helper;
        return;
    }
    close_member(survey);
    survey->member = (struct member){recording->rank, recording->process.pid};
    survey->member_has_stack = false;
    survey->members++;
    survey->ranks += recording->rank != NO_RANK;
}

static void add_steps(struct survey *survey, const struct step_times *steps)
{
    if (!steps->count)
        return;
    struct step_times *all = &survey->steps;
    if (!all->count || steps->slowest_ns > all->slowest_ns) {
        all->slowest = steps->slowest;
        all->slowest_ns = steps->slowest_ns;
        survey->slowest_step_at = survey->member;
    }
    all->count = larger(all->count, steps->count);
    all->total_ns = larger(all->total_ns, steps->total_ns);
    all->first_ns = larger(all->first_ns, steps->first_ns);
    all->is_median_estimated |= steps->is_median_estimated;
    *APPEND(survey->step_medians, survey->step_median_count) = steps->median_ns;
}

static void add_troubles(struct survey *survey)
{
    const struct profile *profile = &survey->profile;
    uint64_t losses[PMTAP_LOSS_KINDS];
    losses_of(profile, losses);
    for (size_t i = 0; i < PMTAP_LOSS_KINDS; i++)
        survey->losses[i] = capped_sum(survey->losses[i], losses[i]);
    survey->unknown_losses = capped_sum(survey->unknown_losses, profile->unknown_losses);
    survey->dropped = capped_sum(survey->dropped, profile_dropped(profile));

    for (size_t i = 0; i < profile->region_count; i++) {
        const struct profile_region *region = &profile->regions[i];
        bool is_under_way = region->open_start && survey->recording->ended == ENDED_RUNNING;
        if (region->unfinished > is_under_way)
            census_add(&survey->unfinished, profile_string(profile, region->name),
                       region->unfinished - is_under_way);
    }
    for (size_t i = 0; i < profile->message_count; i++) {
        const struct profile_message *message = &profile->messages[i];
        if (message->status >= 0)
            continue;
        char *source = text_printable(message->source), *text = text_printable(message->text);
        char *line = string_format("%s%s%s", source, *source ? ": " : "", text);
        census_add(&survey->messages, text_of(line), 1);
        free(line);
        free(text);
        free(source);
    }
}

static void add_process(struct survey *survey)
{
    const struct process *process = &survey->process;
    choose_member(survey, survey->recording);
    survey->processes++;
    survey->ended[survey->recording->ended]++;
    survey->most_threads = larger(survey->most_threads, process->threads);
    if (process->wall_ns >= survey->wall_ns) {
        survey->wall_ns = process->wall_ns;
        survey->cost = process->cost;
    }
    names_add(&survey->hosts, survey->recording->host);
    imports_add(&survey->imports, process->profile);
    add_to_member(&survey->member_tree, &process->tree);
    add_to_member(&survey->member_flat, &process->flat);
    series_merge(&survey->series, &process->series, survey->member);
    add_steps(survey, &process->steps);
    fleet_add(&survey->fleet, process, survey->recording->host, survey->member);
    placement_add(&survey->placement, process, survey->recording, survey->member);
    io_files_merge(&survey->files, &process->files);
    io_steps_add(&survey->io_steps, &survey->process.io_trace);
    add_troubles(survey);
    sampling_add(&survey->sampling, &process->samples, &process->calls,
                 survey->wanted & WANT_SAMPLES);
    uncounted_add(&survey->uncounted, process);
    for (size_t i = 0; i < process->stack_count; i++)
        add_stack(survey, process->stacks[i].path, process->stacks[i].open_ns);
    survey->member_has_stack |= process->stack_count > 0;
}

/* The odd ones out are the likely cause of a hang. */
static int rarest_first(const void *a, const void *b)
{
    const struct stack_group *left = a, *right = b;
    return left->count != right->count ? ORDER(left->count, right->count)
                                       : ORDER(left->path, right->path);
}

/* A full disk cuts the file of every rank. */
static void shorten_file_warnings(struct lines *warnings)
{
    enum { NAMED_FILES = 10 };
    if (warnings->count <= NAMED_FILES + 1)
        return;
    size_t more = warnings->count - NAMED_FILES;
    while (warnings->count > NAMED_FILES)
        free(warnings->items[--warnings->count]);
    lines_add(warnings, "%zu more warnings about single files; --rank shows those of a rank", more);
}

static void conclude(struct survey *survey)
{
    shorten_file_warnings(&survey->warnings);
    close_member(survey);
    if (survey->step_median_count)
        survey->steps.median_ns = median_of(survey->step_medians, survey->step_median_count);
    array_sort(survey->stacks, survey->stack_count, sizeof *survey->stacks, rarest_first);
    fleet_settle(&survey->fleet);
    io_uses_sort(&survey->files.uses);
    if (survey->wanted & WANT_IO_STEPS)
        io_steps_settle(&survey->io_steps, survey->steps.count, survey->wanted & WANT_TIMELINE);
    placement_settle(&survey->placement,
                     !survey->run->left_out && survey->run->ranks >= survey->run->size);
    survey_add_warnings(survey);
    if (survey->wanted & WANT_SAMPLES)
        sampling_warn(&survey->sampling, &survey->dictionary, &survey->warnings);
    if (survey->wanted & WANT_WAITING)
        communication_find(survey);
}

/* A caller of survey_next may write between processes, and one of survey_finish cannot. */
static void begin_stage(struct survey *survey, void (*begin)(const char *label, uint64_t total))
{
    if (survey->has_stage || survey->next >= survey->run->count)
        return;
    begin("reading processes", survey->run->count - survey->next);
    survey->has_stage = true;
}

static void end_stage(struct survey *survey)
{
    if (survey->has_stage)
        progress_end();
    survey->has_stage = false;
}

bool survey_next(struct survey *survey)
{
    begin_stage(survey, progress_begin_writing);
    process_free(&survey->process);
    profile_free(&survey->profile);
    while (survey->next < survey->run->count) {
        bool is_read = read_next_process(survey);
        progress_advance(1);
        if (!is_read)
            continue;
        add_process(survey);
        return true;
    }
    end_stage(survey);
    if (survey->next++ == survey->run->count)
        conclude(survey);
    return false;
}

void survey_finish(struct survey *survey)
{
    begin_stage(survey, progress_begin);
    while (survey_next(survey))
        continue;
}

void survey_free(struct survey *survey)
{
    end_stage(survey);
    process_free(&survey->process);
    profile_free(&survey->profile);
    dictionary_free(&survey->dictionary);
    lines_free(&survey->warnings);
    lines_free(&survey->remarks);
    names_free(&survey->hosts);
    comparison_free(&survey->tree);
    comparison_free(&survey->flat);
    series_free(&survey->series);
    fleet_free(&survey->fleet);
    placement_free(&survey->placement);
    parcel_free(&survey->notes.parcel);
    sharing_free(&survey->sharing);
    nodes_free(&survey->nodes);
    for (size_t i = 0; i < survey->stack_count; i++)
        free(survey->stacks[i].members);
    free(survey->stacks);
    totals_free(&survey->member_tree);
    totals_free(&survey->member_flat);
    free(survey->step_medians);
    map_free(&survey->stacks_by_path);
    census_free(&survey->unfinished);
    census_free(&survey->messages);
    imports_free(&survey->imports);
    sampling_free(&survey->sampling);
    io_files_free(&survey->files);
    io_steps_free(&survey->io_steps);
    communication_free(&survey->communication);
    free(survey->roofline.points);
}
