#include "analysis/io/io_trace.h"

#include "analysis/io/io_totals.h"
#include "reader/memory.h"

#include <ctype.h>
#include <pmtap_plugin.h>
#include <stdlib.h>
#include <strings.h>

#define WAITING_TAG "waits"

struct thread_trace {
    struct stretches regions, idle; /* idle: in a library's call, or in a region that waits */
    bool takes_steps, makes_calls;
    uint32_t waiting_depth; /* of the outermost open region that is tagged as waiting, or 0 */
};

struct phase {
    uint64_t ns;
    bool is_active;
};

struct trace_reader {
    struct io_trace *trace;
    const struct call_tree *tree;
    bool has_steps;
    bool *is_idle; /* by position */
    uint64_t shown_ns;
    struct thread_trace *threads; /* that have ended */
    struct phase *phases;
    size_t thread_count, phase_count;
};

static bool starts_word(struct text name, size_t at)
{
    const unsigned char *bytes = (const unsigned char *)name.bytes;
    return !at || !isalpha(bytes[at - 1]) || (islower(bytes[at - 1]) && isupper(bytes[at]));
}

static bool is_named_as_waiting(struct text name)
{
    static const char *const starts[] = {"wait", "load", "dataload", "fetch"};
    for (size_t at = 0; at < name.length; at++)
        for (size_t i = 0; i < COUNT_OF(starts) && starts_word(name, at); i++)
            if (name.length - at >= strlen(starts[i]) &&
                strncasecmp(name.bytes + at, starts[i], strlen(starts[i])) == 0)
                return true;
    return false;
}

static void begin_thread(void *self, struct timeline_thread *thread)
{
    (void)self;
    thread->data = allocate(1, sizeof(struct thread_trace));
}

static void end_thread(void *self, struct timeline_thread *thread)
{
    struct trace_reader *reader = self;
    *APPEND(reader->threads, reader->thread_count) = *(struct thread_trace *)thread->data;
    free(thread->data);
}

static void end_region(void *self, struct timeline_thread *thread, uint64_t end_ns)
{
    struct trace_reader *reader = self;
    struct thread_trace *own = thread->data;
    const struct timeline_region *region = &thread->stack[thread->depth - 1];
    struct stretch stretch = {region->begin_ns, end_ns};
    uint32_t position = position_of(reader->tree->profile, region->node);
    if (position && reader->tree->nodes[position - 1].is_io_call) {
        stretches_add(&reader->trace->calls, stretch);
        reader->shown_ns = capped_sum(reader->shown_ns, stretch_ns(stretch));
        own->makes_calls = true;
    }
    bool is_tagged = own->waiting_depth == thread->depth;
    if (is_tagged)
        own->waiting_depth = 0;
    if (reader->has_steps)
        stretches_add(is_tagged || reader->is_idle[position] ? &own->idle : &own->regions, stretch);
}

static bool is_kernel(const struct timeline_record *record)
{
    return record->kind == PMTAP_RECORD_ACTIVITY && record->category == PMTAP_WORK_KERNEL &&
           record->begin_ns;
}

static void see_event(void *self, struct timeline_thread *thread,
                      const struct timeline_event *event)
{
    struct trace_reader *reader = self;
    struct io_trace *trace = reader->trace;
    struct thread_trace *own = thread->data;
    struct stretch stretch = {event->begin_ns, event->end_ns};
    if (event->kind == TIMELINE_STEP && stretch_ns(stretch)) {
        *APPEND(trace->steps, trace->step_count) = (struct traced_step){event->number, stretch};
        own->takes_steps = true;
    } else if (event->kind == TIMELINE_PHASE) {
        *APPEND(reader->phases, reader->phase_count) =
            (struct phase){event->end_ns, event->state == PMTAP_PHASE_ACTIVE};
    } else if (event->kind == TIMELINE_LOSS || event->kind == TIMELINE_GAP) {
        stretches_add(&trace->unseen, stretch);
    } else if (event->kind == TIMELINE_TAG_INT && event->integer && !own->waiting_depth &&
               text_is(profile_string(reader->tree->profile, event->name), WAITING_TAG)) {
        own->waiting_depth = thread->depth;
    } else if (event->kind == TIMELINE_BACKEND && reader->has_steps && is_kernel(event->record)) {
        stretches_add(&trace->computing,
                      (struct stretch){event->record->begin_ns, event->record->end_ns});
    }
}

static int by_time(const void *a, const void *b)
{
    const struct phase *left = a, *right = b;
    return left->ns != right->ns ? ORDER(left->ns, right->ns)
                                 : ORDER(left->is_active, right->is_active);
}

static void add_phases(struct trace_reader *reader, uint64_t end_ns)
{
    array_sort(reader->phases, reader->phase_count, sizeof *reader->phases, by_time);
    for (size_t i = 0; i < reader->phase_count; i++) {
        uint64_t until = i + 1 < reader->phase_count ? reader->phases[i + 1].ns : end_ns;
        if (!reader->phases[i].is_active)
            stretches_add(&reader->trace->unseen, (struct stretch){reader->phases[i].ns, until});
    }
}

static int by_begin(const void *a, const void *b)
{
    const struct traced_step *left = a, *right = b;
    return left->stretch.begin != right->stretch.begin
               ? ORDER(left->stretch.begin, right->stretch.begin)
               : ORDER(left->number, right->number);
}

static bool holds_a_step(const struct stretches *steps, struct stretch region)
{
    size_t first = stretches_find(steps, region.begin);
    first += first < steps->count && steps->items[first].begin < region.begin;
    return first < steps->count && steps->items[first].end <= region.end;
}

/* Another thread that makes I/O calls is a loader, and its regions hide nothing. Nor does a region
 * that goes on for a whole step tell what the thread does in it. */
static void add_computing(struct io_trace *trace, struct thread_trace *thread,
                          const struct stretches *steps)
{
    struct stretches busy = {0};
    for (size_t i = 0; i < thread->regions.count; i++)
        if ((thread->takes_steps || !thread->makes_calls) &&
            !holds_a_step(steps, thread->regions.items[i]))
            stretches_add(&busy, thread->regions.items[i]);
    stretches_settle(&busy);
    stretches_settle(&thread->idle);
    stretches_remove(&busy, &thread->idle);
    stretches_add_all(&trace->computing, &busy);
    stretches_free(&busy);
}

static void settle(struct trace_reader *reader)
{
    struct io_trace *trace = reader->trace;
    struct stretches steps = {0};
    array_sort(trace->steps, trace->step_count, sizeof *trace->steps, by_begin);
    for (size_t i = 0; i < trace->step_count; i++)
        stretches_add(&steps, trace->steps[i].stretch);
    for (size_t i = 0; i < reader->thread_count; i++) {
        add_computing(trace, &reader->threads[i], &steps);
        stretches_free(&reader->threads[i].regions);
        stretches_free(&reader->threads[i].idle);
    }
    stretches_free(&steps);
    stretches_settle(&trace->calls);
    stretches_settle(&trace->computing);
    stretches_settle(&trace->unseen);
}

static void read_timeline(struct io_trace *trace, const struct call_tree *tree)
{
    const struct profile *profile = tree->profile;
    struct trace_reader reader = {trace, tree, profile->steps.count > 0,
                                  .is_idle = allocate(profile->region_count + 1, sizeof(bool))};
    for (size_t i = 0; i < profile->region_count; i++)
        reader.is_idle[i + 1] =
            tree->nodes[i].is_library_call ||
            is_named_as_waiting(profile_string(profile, profile->regions[i].name));
    const struct timeline_visitor visitor = {&reader, begin_thread, end_thread, .end = end_region,
                                             .event = see_event};
    struct timeline_input input = recording_open_timeline(trace->recording, profile);
    struct timeline_outcome outcome = timeline_decode(&input, &visitor);
    recording_close_timeline(&input);
    add_phases(&reader, outcome.end_ns);
    settle(&reader);
    trace->missing_ns =
        trace->unseen.count ? 0 : capped_difference(trace->missing_ns, reader.shown_ns);
    free(reader.is_idle);
    free(reader.threads);
    free(reader.phases);
}

struct io_trace io_trace_of(const struct recording *recording, const struct call_tree *tree,
                            struct notes *notes)
{
    const struct profile *profile = tree->profile;
    struct io_trace trace = {.recording = recording};
    uint64_t ticks = 0;
    for (size_t i = 0; i < profile->region_count; i++) {
        trace.has_calls |= tree->nodes[i].is_io_call;
        ticks = capped_sum(ticks, tree->nodes[i].is_io_call ? profile->regions[i].ticks : 0);
    }
    trace.missing_ns = ticks_duration_ns(&profile->scale, ticks);
    if (!profile->process.has_timeline ||
        !(trace.has_calls || (profile->steps.count && had_io_hook(profile))))
        return trace;
    if (!notes_are_given(notes))
        read_timeline(&trace, tree);
    NOTE_ITEMS(notes, trace.calls.items, trace.calls.count);
    NOTE_ITEMS(notes, trace.computing.items, trace.computing.count);
    NOTE_ITEMS(notes, trace.unseen.items, trace.unseen.count);
    NOTE_ITEMS(notes, trace.steps, trace.step_count);
    NOTE(notes, trace.missing_ns);
    return trace;
}

void io_trace_free(struct io_trace *trace)
{
    stretches_free(&trace->calls);
    stretches_free(&trace->computing);
    stretches_free(&trace->unseen);
    free(trace->steps);
    *trace = (struct io_trace){0};
}
