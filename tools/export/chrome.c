/* Slices are pairs of B and E events. A complete (X) event would have to wait for its parent's,
 * since viewers nest those that begin together in the order of the file. */
#include "export/chrome.h"

#include "reader/memory.h"

#include <stdlib.h>

#define NOTES_PID INT32_MAX /* JSON has no track outside a process */
#define EVENT_ROOM 192      /* for all but texts and arguments */

struct chrome_track {
    uint32_t pid, tid;
    uint32_t name;    /* of a counter, in counter_names */
    bool is_namesake; /* of an earlier counter of its process */
};

struct flow {
    uint64_t id, track, time;
};

struct chrome {
    struct stream_writer stream;
    struct chrome_track *tracks; /* by id - 1 */
    size_t track_count;
    uint32_t spare_tids;
    uint64_t events;
    struct names counter_names;
    struct map counters; /* pairs of a pid and a name */
    struct detail_keys keys;
    struct bytes scratch;

    /* Of the process that is being written. */
    struct map launchers;    /* the slices at which flows have started */
    struct flow *early_ends; /* those that came before their start */
    size_t early_end_count;
};

#define PUT(out, literal) ((char *)mempcpy(out, literal, sizeof(literal) - 1))

static char *put_digits(char *out, uint64_t value)
{
    char digits[20], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    return mempcpy(out, first, (size_t)(digits + sizeof digits - first));
}

/* Microseconds. Perfetto multiplies by 1000 and truncates, which would make 1.001 into 1000 ns, so
 * such a time gets a tenth of a nanosecond more. */
static char *put_time(char *out, uint64_t ns)
{
    out = put_digits(out, ns / 1000);
    *out++ = '.';
    for (unsigned unit = 100; unit; unit /= 10)
        *out++ = (char)('0' + ns % 1000 / unit % 10);
    if ((double)ns / 1000 * 1000 < (double)ns)
        *out++ = '1';
    return out;
}

static char *room(struct chrome *trace, size_t bytes)
{
    return (char *)bytes_room(&trace->stream.pending, bytes);
}

static void keep_until(struct chrome *trace, const char *end)
{
    trace->stream.pending.length = (size_t)(end - (char *)trace->stream.pending.data);
}

static void add(struct chrome *trace, const char *string)
{
    bytes_add_string(&trace->stream.pending, string);
}

static void add_number(struct chrome *trace, uint64_t value)
{
    keep_until(trace, put_digits(room(trace, EVENT_ROOM), value));
}

/* Printable text leaves only two characters for JSON to escape. */
static void add_quoted(struct chrome *trace, struct text text)
{
    trace->scratch.length = 0;
    bytes_add_printable(&trace->scratch, text);
    char *out = PUT(room(trace, 2 * trace->scratch.length + 2), "\"");
    for (size_t i = 0; i < trace->scratch.length; i++) {
        char byte = (char)trace->scratch.data[i];
        if (byte == '"' || byte == '\\')
            *out++ = '\\';
        *out++ = byte;
    }
    keep_until(trace, PUT(out, "\""));
}

static void add_real(struct chrome *trace, double value)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", value);
    if (strtod(digits, NULL) != value)
        snprintf(digits, sizeof digits, "%.17g", value);
    add(trace, digits);
}

/* One event a line. The caller closes its brace. */
static void open_event(struct chrome *trace, char phase, uint64_t track, uint64_t time)
{
    if (trace->stream.pending.length >= STREAM_FLUSH_BYTES)
        stream_flush(&trace->stream);
    char *out = room(trace, EVENT_ROOM);
    if (trace->events++)
        *out++ = ',';
    out = PUT(out, "\n{\"ph\":\"");
    *out++ = phase;
    out = put_time(PUT(out, "\",\"ts\":"), time);
    out = put_digits(PUT(out, ",\"pid\":"), trace->tracks[track - 1].pid);
    keep_until(trace, put_digits(PUT(out, ",\"tid\":"), trace->tracks[track - 1].tid));
}

static void name_track(struct chrome *trace, uint64_t track, const char *what, struct text name)
{
    open_event(trace, 'M', track, 0);
    add(trace, ",\"name\":\"");
    add(trace, what);
    add(trace, "_name\",\"args\":{\"name\":");
    add_quoted(trace, name);
    add(trace, "}}");
}

static void put_track(struct writer *writer, uint64_t id, const struct track *track)
{
    struct chrome *trace = (struct chrome *)writer;
    bool is_process = track->kind == TRACK_OF_PROCESS;
    struct chrome_track *new = APPEND(trace->tracks, trace->track_count);
    new->pid = is_process      ? track->pid
               : track->parent ? trace->tracks[track->parent - 1].pid
                               : NOTES_PID;
    if (track->kind == TRACK_OF_COUNTER) {
        new->name = names_add(&trace->counter_names, track->name);
        new->is_namesake = map_get(&trace->counters, map_pair(new->pid, new->name));
        map_set(&trace->counters, map_pair(new->pid, new->name), 1);
        return;
    }
    if (!track->parent)
        name_track(trace, id, "process", track->name);
    if (is_process)
        return;
    bool keeps_tid = track->kind == TRACK_OF_THREAD && track->tid < FIRST_SPARE_ID;
    new->tid = keeps_tid ? track->tid : FIRST_SPARE_ID + trace->spare_tids++;
    name_track(trace, id, "thread", track->name);
}

static void add_value(struct chrome *trace, const struct detail *detail)
{
    bool is_negative = detail->type == DETAIL_SIGNED && detail->integer < 0;
    if (is_negative)
        add(trace, "-");
    if (detail->type == DETAIL_FLAG)
        add(trace, "true");
    else if (detail->type == DETAIL_DOUBLE)
        add_real(trace, detail->real);
    else if (detail->type == DETAIL_TEXT)
        add_quoted(trace, detail->text);
    else if (detail->type == DETAIL_STRING)
        add_quoted(trace, profile_string(trace->stream.writer.profile, detail->number));
    else
        add_number(trace, is_negative ? -detail->number : detail->number);
}

static void add_arguments(struct chrome *trace, struct text rest)
{
    bool has_any = false;
    for (struct detail detail; details_next(&rest, &detail);) {
        if (detail_is_flow(&detail))
            continue;
        add(trace, has_any ? "," : ",\"args\":{");
        has_any = true;
        uint32_t key = detail_key_number(&trace->keys, detail.key, trace->events);
        add_quoted(trace, names_text(&trace->keys.names, key));
        add(trace, ":");
        add_value(trace, &detail);
    }
    if (has_any)
        add(trace, "}");
}

/* It binds to the innermost slice of its track at its time. An id is a string, because a double
 * cannot hold all its bits. */
static void add_flow(struct chrome *trace, struct flow flow, bool is_its_end, const char *name)
{
    char rest[96];
    snprintf(rest, sizeof rest, "%s,\"cat\":\"flow\",\"name\":\"%s\",\"id\":\"0x%llx\"}",
             is_its_end ? ",\"bp\":\"e\"" : "", name, (unsigned long long)flow.id);
    open_event(trace, is_its_end ? 'f' : 's', flow.track, flow.time);
    add(trace, rest);
}

static bool has_started(const struct chrome *trace, struct flow flow)
{
    return map_get(&trace->launchers, flow.id / FLOWS_PER_SLICE);
}

/* A viewer takes an end without a start for an error. A message has both or neither, but what
 * launched a kernel may come later, or have been dropped or left out. */
static void add_flows(struct chrome *trace, const struct event *event)
{
    struct text rest = event->details;
    for (struct detail detail; details_next(&rest, &detail);) {
        if (!detail_is_flow(&detail))
            continue;
        const struct flow flow = {detail.number, event->track, event->time};
        const bool is_its_end = detail.type == DETAIL_FLOW_END;
        if (event->category == CATEGORY_MESSAGE) {
            add_flow(trace, flow, is_its_end, "message");
        } else if (is_its_end && !has_started(trace, flow)) {
            *APPEND(trace->early_ends, trace->early_end_count) = flow;
        } else {
            map_set(&trace->launchers, flow.id / FLOWS_PER_SLICE, 1);
            add_flow(trace, flow, is_its_end, "launch");
        }
    }
}

static void end_part(struct writer *writer)
{
    struct chrome *trace = (struct chrome *)writer;
    for (size_t i = 0; i < trace->early_end_count; i++)
        if (has_started(trace, trace->early_ends[i]))
            add_flow(trace, trace->early_ends[i], true, "launch");
    free(trace->early_ends);
    trace->early_ends = NULL;
    trace->early_end_count = 0;
    map_free(&trace->launchers);
}

static void put_event(struct writer *writer, const struct event *event)
{
    static const char phases[] = {[EVENT_BEGIN] = 'B', [EVENT_END] = 'E', [EVENT_INSTANT] = 'i'};
    struct chrome *trace = (struct chrome *)writer;
    open_event(trace, phases[event->type], event->track, event->time);
    if (event->type == EVENT_INSTANT)
        add(trace, ",\"s\":\"t\"");
    if (event->type != EVENT_END) {
        add(trace, ",\"cat\":\"");
        add(trace, event_category_name(event->category));
        add(trace, "\",\"name\":");
        add_quoted(trace, event_name(writer, event));
    }
    if (event->details.length)
        add_arguments(trace, event->details);
    add(trace, "}");
    if (event->details.length)
        add_flows(trace, event);
}

static void put_counter(struct writer *writer, uint64_t track, uint64_t time, double value)
{
    struct chrome *trace = (struct chrome *)writer;
    open_event(trace, 'C', track, time);
    if (trace->tracks[track - 1].is_namesake) {
        add(trace, ",\"id\":\"");
        add_number(trace, track);
        add(trace, "\"");
    }
    add(trace, ",\"name\":");
    add_quoted(trace, names_text(&trace->counter_names, trace->tracks[track - 1].name));
    add(trace, ",\"args\":{\"value\":");
    add_real(trace, value);
    add(trace, "}}");
}

int chrome_write(struct trace_plan *plan, FILE *file)
{
    static const struct format_calls calls = {
        .end_part = end_part, .track = put_track, .event = put_event, .counter = put_counter};
    struct chrome trace = {.stream = {.writer.calls = &calls, .file = file}};
    add(&trace, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    trace_write(plan, &trace.stream.writer);
    add(&trace, "\n]}\n");
    free(trace.tracks);
    free(trace.scratch.data);
    names_free(&trace.counter_names);
    map_free(&trace.counters);
    detail_keys_free(&trace.keys);
    return stream_finish(&trace.stream);
}
