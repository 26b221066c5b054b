/* Takes the processes through both passes, one at a time, and says what the trace lacks. */
#include "export/trace.h"

#include "export/trace_process.h"
#include "reader/memory.h"
#include "reader/progress.h"

#include <inttypes.h>
#include <stdlib.h>

/* Links cost memory here, one process at a time, and in the viewer all together. */
#define PROCESS_LINKS 400000u
#define TRACE_LINKS 1000000u

#define NAMED_FILES 10

#define HOW_TO_GET_THEM \
    "to get them, narrow with --rank, --steps, --from and --to, or use --max-slices 0"

struct planned_process {
    struct recording *recording;
    const struct run *run;
    struct placement place;
    struct interval window;
    bool has_links;
};

/* A recording's profile and open files. */
struct opened {
    struct profile profile;
    struct timeline_input input;
};

static bool open_recording(struct opened *opened, struct recording *recording)
{
    struct lines known_to_the_survey = {0};
    bool is_loaded = recording_load(recording, &opened->profile, &known_to_the_survey);
    lines_free(&known_to_the_survey);
    if (!is_loaded)
        return false;
    opened->input = recording_open_timeline(recording, &opened->profile);
    return true;
}

static void close_recording(struct opened *opened)
{
    recording_close_timeline(&opened->input);
    profile_free(&opened->profile);
}

static struct conversion conversion_of(struct trace_plan *plan, struct writer *writer,
                                       const struct planned_process *process,
                                       const struct opened *opened)
{
    if (process->run != plan->shared_run)
        shared_counters_free(&plan->shared);
    plan->shared_run = process->run;
    return (struct conversion){
        .writer = writer,
        .budget = &plan->budget,
        .shared = &plan->shared,
        .recording = process->recording,
        .input = &opened->input,
        .place = process->place,
        .window = process->window,
        .number = (uint32_t)(process - plan->processes) + 1,
    };
}

/* What the first pass learns about all processes. */
struct findings {
    size_t opened, with_timeline, with_steps, troubled;
    uint64_t end;
};

static void warn_of_damage(struct lines *warnings, const struct recording *recording,
                           struct timeline_outcome outcome, struct findings *findings)
{
    /* A running process may be in the middle of a write, and a cut that the profile shows has
     * had its warning. */
    const struct recording_file *last = &recording->files[recording->file_count - 1];
    bool is_cut = outcome.is_cut && !last->state.is_cut && recording->ended != ENDED_RUNNING;
    if (!(outcome.damage || is_cut || outcome.has_unknown_chunks) ||
        ++findings->troubled > NAMED_FILES)
        return;
    char *path = text_printable(text_of(recording->files->path));
    if (outcome.damage || is_cut)
        lines_add(warnings, "the timeline of %s is %s; what is intact is used", path,
                  outcome.damage ? "damaged" : "truncated");
    if (outcome.has_unknown_chunks)
        lines_add(warnings, "part of the timeline of %s needs a newer pmtap", path);
    free(path);
}

static bool narrow_to_steps(struct planned_process *process, const struct opened *opened,
                            const struct trace_options *options)
{
    struct interval steps;
    if (!find_steps(&opened->input, process->place, options->first_step, options->last_step,
                    &steps))
        return false;
    process->window.begin = larger(process->window.begin, steps.begin);
    process->window.end = steps.end < process->window.end ? steps.end : process->window.end;
    return true;
}

static void plan_process(struct trace_plan *plan, struct planned_process process,
                         const struct trace_options *options, struct findings *findings)
{
    struct opened opened;
    if (!open_recording(&opened, process.recording))
        return;
    findings->opened++;
    findings->with_timeline += opened.profile.process.has_timeline;
    bool has_steps = options->selects_steps && narrow_to_steps(&process, &opened, options);
    findings->with_steps += has_steps;
    if (has_steps == options->selects_steps && process.window.begin < process.window.end) {
        struct planned_process *planned = APPEND(plan->processes, plan->process_count);
        *planned = process;
        plan->traffic->processes[process.recording - plan->catalog->recordings].window =
            process.window;
        struct writer unused = {0};
        struct conversion conversion = conversion_of(plan, &unused, planned, &opened);
        convert_process(&conversion);
        planned->has_links = conversion.has_links;
        plan->linked_count += conversion.has_links;
        findings->end = larger(findings->end, axis_time(process.place, conversion.outcome.end_ns));
        warn_of_damage(&plan->catalog->warnings, process.recording, conversion.outcome, findings);
    }
    close_recording(&opened);
}

static char *why_nothing(const struct trace_plan *plan, const struct trace_options *options,
                         const struct findings *findings)
{
    if (!findings->opened)
        return string_format("%s", "the recordings can no longer be read");
    if (options->selects_steps && !findings->with_steps)
        return string_format(
            "%s", "none of those steps is on the timeline; steps come from pmtap_step or "
                  "schedule.step_region, and count from 0");
    if (!plan->process_count)
        return string_format("%s", "those steps lie outside --from and --to");
    if (options->window.begin > findings->end)
        return string_format("--from is past the end of the timeline, at %.9g s",
                             (double)findings->end / 1e9);
    return NULL;
}

bool trace_plan_make(struct trace_plan *plan, struct catalog *catalog,
                     const struct placement *places, struct traffic *traffic,
                     const struct trace_options *options)
{
    *plan = (struct trace_plan){.catalog = catalog, .traffic = traffic};
    budget_start(&plan->budget, options->max_slices, options->weighs_baggage);
    struct findings findings = {0};
    size_t total = 0;
    for (size_t i = 0; i < catalog->run_count; i++)
        total += catalog->runs[i].count;
    progress_begin("planning the trace", total);
    for (const struct run *run = catalog->runs; run < catalog->runs + catalog->run_count; run++) {
        for (size_t i = 0; i < run->count; i++) {
            struct recording *recording = run->recordings[i];
            struct planned_process process = {
                recording, run, places[recording - catalog->recordings], options->window, false};
            plan_process(plan, process, options, &findings);
            progress_advance(1);
        }
    }
    progress_end();
    if (options->draws_messages)
        traffic_offer(traffic, &plan->budget);
    budget_settle(&plan->budget);
    if (options->draws_messages)
        traffic_offer(traffic, &plan->budget);
    shared_counters_free(&plan->shared);

    struct lines *warnings = &catalog->warnings;
    if (findings.troubled > NAMED_FILES)
        lines_add(warnings, "more timelines that could not be read in full: %zu",
                  findings.troubled - NAMED_FILES);
    if (findings.with_timeline < findings.opened)
        lines_add(
            warnings,
            "processes recorded without a timeline: %zu of %zu (see timeline and timeline_ranks)",
            findings.opened - findings.with_timeline, findings.opened);
    if (findings.with_steps && findings.with_steps < findings.opened)
        lines_add(warnings, "processes left out for having none of those steps: %zu of %zu",
                  findings.opened - findings.with_steps, findings.opened);
    plan->error = why_nothing(plan, options, &findings);
    return !plan->error;
}

const struct recording *trace_recording(const struct trace_plan *plan, size_t number)
{
    return plan->processes[number].recording;
}

/* Such as "rank 3: solver on n1". */
static uint64_t describe_process(struct writer *writer, const struct planned_process *process,
                                 uint32_t pid, bool names_run)
{
    const struct recording *recording = process->recording;
    struct text arguments = recording->command, path = text_split(&arguments, '\0'), program = path;
    while (path.length)
        program = text_split(&path, '/');
    char rank[48] = "";
    if (recording->rank != NO_RANK)
        snprintf(rank, sizeof rank, "rank %d%s: ", recording->rank,
                 recording->is_helper ? " helper" : "");
    struct bytes name = {0};
    bytes_add_string(&name, rank);
    bytes_add(&name, program.bytes, program.length);
    bytes_add_string(&name, " on ");
    bytes_add(&name, recording->host.bytes, recording->host.length);
    if (names_run) {
        bytes_add_string(&name, ", run ");
        bytes_add(&name, process->run->id.bytes, process->run->id.length);
    }
    uint64_t track = write_track(
        writer, &(struct track){TRACK_OF_PROCESS, .name = bytes_text(&name), .pid = pid});
    free(name.data);
    return track;
}

/* Perfetto would merge two processes that had one pid on two hosts. */
static uint32_t unique_pid(struct map *taken, uint32_t pid)
{
    if (!pid || pid >= FIRST_SPARE_ID || map_get(taken, pid))
        pid = FIRST_SPARE_ID + (uint32_t)taken->count;
    map_set(taken, pid, 1);
    return pid;
}

static size_t link_limit(const struct trace_plan *plan)
{
    size_t share = larger(TRACE_LINKS / plan->linked_count, 1);
    return plan->budget.limit && share < PROCESS_LINKS ? share : PROCESS_LINKS;
}

static void list_omissions(const struct trace_plan *plan, uint64_t crowded, size_t unlinked)
{
    const struct budget *budget = &plan->budget;
    struct takings arrows = plan->traffic->arrows;
    struct lines *lines = &plan->catalog->warnings;
    if (budget->slices.taken < budget->slices.offered)
        lines_add(lines,
                  "left out the %" PRIu64 " shortest of %" PRIu64
                  " slices, none longer than %" PRIu64 " ns; " HOW_TO_GET_THEM,
                  budget->slices.offered - budget->slices.taken, budget->slices.offered,
                  budget->longest_left_out);
    if (budget->points.taken < budget->points.offered)
        lines_add(lines,
                  "left out %" PRIu64 " of %" PRIu64
                  " marks and counter values, evenly among the most frequent; " HOW_TO_GET_THEM,
                  budget->points.offered - budget->points.taken, budget->points.offered);
    if (arrows.taken < arrows.offered)
        lines_add(lines,
                  "left out %" PRIu64 " of %" PRIu64
                  " messages, evenly; to get them, narrow with --rank, --steps, --from and --to",
                  arrows.offered - arrows.taken, arrows.offered);
    if (crowded)
        lines_add(lines,
                  "left out %" PRIu64
                  " slices that overlap %u others in their row; " HOW_TO_GET_THEM,
                  crowded, ROW_TRACK_LIMIT);
    if (unlinked)
        lines_add(lines,
                  "processes whose later activities lack arrows and late values: %zu; to get them, "
                  "narrow with --rank, --steps, --from and --to",
                  unlinked);
}

/* The trace is passed on without the command's output, so it repeats the warnings. */
static void write_warnings(struct writer *writer, const struct lines *warnings, uint64_t time)
{
    if (!warnings->count)
        return;
    writer_begin_part(writer, NULL, NULL);
    struct event note = {.type = EVENT_INSTANT, .category = CATEGORY_NOTE, .time = time};
    note.track =
        write_track(writer, &(struct track){TRACK_OF_SLICES, .name = text_of("pmtap warnings")});
    for (size_t i = 0; i < warnings->count; i++) {
        note.name = text_of(warnings->items[i]);
        write_event(writer, &note);
    }
    writer_end_part(writer);
}

void trace_write(struct trace_plan *plan, struct writer *writer)
{
    struct map pids = {0};
    uint64_t crowded = 0, first_time = AXIS_END;
    size_t unlinked = 0;
    progress_begin_writing("writing the trace", plan->process_count);
    for (size_t i = 0; i < plan->process_count && !writer->has_failed; i++, progress_advance(1)) {
        const struct planned_process *process = &plan->processes[i];
        struct opened opened;
        if (!open_recording(&opened, process->recording)) {
            char *path = text_printable(text_of(process->recording->files->path));
            lines_add(&plan->catalog->warnings, "%s can no longer be read", path);
            free(path);
            continue;
        }
        writer_begin_part(writer, process->recording, &opened.profile);
        struct conversion conversion = conversion_of(plan, writer, process, &opened);
        conversion.pid = unique_pid(&pids, process->recording->process.pid);
        conversion.track =
            describe_process(writer, process, conversion.pid, plan->catalog->run_count > 1);
        conversion.link_limit = process->has_links ? link_limit(plan) : 0;
        conversion.arrows = arrows_of(plan->traffic, process->recording);
        convert_process(&conversion);
        writer_end_part(writer);
        arrows_free(&conversion.arrows);
        close_recording(&opened);
        crowded += conversion.rows.left_out;
        unlinked += conversion.links.is_incomplete;
        uint64_t start = larger(process->place.start, process->window.begin);
        first_time = start < first_time ? start : first_time;
    }
    progress_end();
    map_free(&pids);
    if (!writer->has_failed)
        list_omissions(plan, crowded, unlinked);
    write_warnings(writer, &plan->catalog->warnings, first_time);
}

void trace_plan_free(struct trace_plan *plan)
{
    budget_free(&plan->budget);
    shared_counters_free(&plan->shared);
    free(plan->processes);
    free(plan->error);
}
