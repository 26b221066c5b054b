/* Takes the walk's tracks and events. What a thread or device did becomes regions, and what is only
 * a remark on the timeline becomes markers, which need no order and add no location. */
#include "export/otf2.h"

#include "export/otf2/messages.h"
#include "export/otf2/metrics.h"

#include <inttypes.h>
#include <stdlib.h>

#define TICKS_PER_SECOND 1000000000

/* libotf2 holds over 4 MB and a file for each location that is open. The edges of a process's
 * further tracks wait in a spool, and are written a track at a time. */
#define OPEN_TRACKS 12

struct open_track {
    OTF2_StringRef name;
    uint32_t slot, stream;
    bool has_threads, has_location;
    size_t location;
    size_t arrival; /* by its first edge, from 1 */
    uint32_t depth, capacity;
    OTF2_RegionRef *stack;
};

/* In the spool, its details follow. */
struct edge {
    uint64_t time;
    OTF2_RegionRef region;
    uint32_t is_end : 1, details_length : 31;
};

struct archive {
    struct writer writer;
    OTF2_Archive *handle;
    struct definitions definitions;
    struct system_tree tree;
    struct metrics metrics;
    struct exchanges exchanges;
    OTF2_MarkerWriter *markers;
    struct event marker; /* a begin that waits for its end, if it has a category */
    struct bytes marker_text;

    /* Of the current part. */
    struct open_track *tracks;
    size_t track_count;
    uint64_t first_track;
    bool has_main_thread;
    size_t *arrivals, arrival_count; /* positions in `tracks` */
    struct spool waiting;            /* a bin for each arrival after OPEN_TRACKS */
    struct bytes scratch;
};

static bool is_region(enum category category)
{
    return category == CATEGORY_REGION || category == CATEGORY_SPAN ||
           category == CATEGORY_ACTIVITY || category == CATEGORY_LAUNCH;
}

static void put_track(struct writer *writer, uint64_t id, const struct track *track)
{
    struct archive *archive = (struct archive *)writer;
    struct open_track *new = APPEND(archive->tracks, archive->track_count);
    *new = (struct open_track){define_string(&archive->definitions, track->name), track->slot,
                               track->stream, .has_threads = track->has_threads};
    if (track->kind == TRACK_OF_PROCESS) {
        definitions_begin_process(&archive->definitions, writer->profile);
        tree_begin_process(&archive->tree, writer->recording, track->name);
        exchanges_begin_process(&archive->exchanges, writer->recording);
    } else if (track->kind == TRACK_OF_COUNTER) {
        metrics_describe(&archive->metrics, id, track);
    } else if (track->kind == TRACK_OF_THREAD && !archive->has_main_thread &&
               track->tid == writer->recording->process.pid) {
        archive->has_main_thread = new->has_location = true;
        new->location = archive->tree.main;
        archive->tree.locations[new->location].name = new->name;
    }
}

static struct location *location_of(struct archive *archive, struct open_track *track)
{
    struct system_tree *tree = &archive->tree;
    if (!track->has_location) {
        track->has_location = true;
        track->location =
            track->stream
                ? tree_add_location(tree, track->name, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM,
                                    tree_device(tree, archive->writer.profile, track->stream))
                : tree_add_location(tree, track->name, OTF2_LOCATION_TYPE_CPU_THREAD,
                                    tree->process);
    }
    return &tree->locations[track->location];
}

static void write_edge(struct archive *archive, struct open_track *track, struct edge edge,
                       const char *details)
{
    struct location *location = location_of(archive, track);
    location_open(&archive->tree, location);
    if (track->has_threads && archive->exchanges.count)
        exchanges_write(&archive->exchanges, location, track->slot, edge.time, edge.is_end);
    otf2_check((edge.is_end ? libotf2.EvtWriter_Leave : libotf2.EvtWriter_Enter)(
        location->writer,
        define_attributes(&archive->definitions, &archive->writer,
                          (struct text){details, edge.details_length}),
        location_time(location, edge.time), edge.region));
}

static void put_edge(struct archive *archive, struct open_track *track, const struct event *event)
{
    bool is_end = event->type == EVENT_END;
    if (!is_end && track->depth == track->capacity) {
        track->capacity = 2 * track->capacity + 1;
        track->stack = reallocate(track->stack, track->capacity, sizeof *track->stack);
    }
    if (!is_end)
        track->stack[track->depth++] =
            define_region(&archive->definitions, &archive->writer, event, track->stream);
    struct edge edge = {event->time, track->stack[track->depth - 1], is_end,
                        event->details.length & INT32_MAX};
    track->depth -= is_end;
    if (!track->arrival) {
        *APPEND(archive->arrivals, archive->arrival_count) = (size_t)(track - archive->tracks);
        track->arrival = archive->arrival_count;
        if (track->arrival > OPEN_TRACKS)
            spool_add_bin(&archive->waiting);
    }
    if (track->arrival <= OPEN_TRACKS) {
        write_edge(archive, track, edge, event->details.bytes);
        return;
    }
    archive->scratch.length = 0;
    bytes_add(&archive->scratch, &edge, sizeof edge);
    bytes_add(&archive->scratch, event->details.bytes, edge.details_length);
    spool_put(&archive->waiting, track->arrival - OPEN_TRACKS - 1, archive->scratch.data,
              archive->scratch.length);
}

/* In the order of arrival, because threads that had one slot in turn take its messages in turn. */
static void write_waiting_edges(struct archive *archive)
{
    for (size_t bin = 0; bin < archive->waiting.bin_count; bin++) {
        struct open_track *track = &archive->tracks[archive->arrivals[OPEN_TRACKS + bin]];
        struct parcel piece;
        for (size_t i = 0; spool_read_piece(&archive->waiting, bin, i, &piece); i++) {
            for (struct edge edge; parcel_take(&piece, &edge, sizeof edge);
                 piece.taken += edge.details_length)
                write_edge(archive, track, edge, (const char *)piece.bytes + piece.taken);
            parcel_free(&piece);
        }
        parcel_free(&piece);
        location_close(&archive->tree, location_of(archive, track));
    }
}

static void begin_part(struct writer *writer)
{
    struct archive *archive = (struct archive *)writer;
    archive->first_track = writer->tracks + 1;
    archive->has_main_thread = false;
    spool_init(&archive->waiting, 0);
}

static void end_part(struct writer *writer)
{
    struct archive *archive = (struct archive *)writer;
    if (writer->recording) {
        write_waiting_edges(archive);
        metrics_end_process(&archive->metrics);
        exchanges_end_process(&archive->exchanges);
        tree_end_process(&archive->tree);
    }
    while (archive->track_count)
        free(archive->tracks[--archive->track_count].stack);
    free(archive->tracks);
    free(archive->arrivals);
    spool_free(&archive->waiting);
    archive->tracks = NULL;
    archive->arrivals = NULL;
    archive->arrival_count = 0;
}

/* Such as "start, host=n1, pid=12". */
static void describe_marker(struct bytes *text, const struct event *event)
{
    text->length = 0;
    bytes_add_printable(text, event->name);
    struct text rest = event->details;
    for (struct detail detail; details_next(&rest, &detail);) {
        char number[24] = "";
        if (detail.type == DETAIL_SIGNED)
            snprintf(number, sizeof number, "%" PRId64, detail.integer);
        else if (detail.type == DETAIL_UNSIGNED)
            snprintf(number, sizeof number, "%" PRIu64, detail.number);
        bytes_add_string(text, ", ");
        bytes_add_printable(text, detail.key);
        bytes_add_string(text, detail.type == DETAIL_FLAG ? "" : "=");
        bytes_add_printable(text, detail.type == DETAIL_TEXT ? detail.text : text_of(number));
    }
    bytes_add(text, "", 1);
}

static void write_marker(struct archive *archive, struct open_track *track, uint64_t end)
{
    OTF2_MarkerScope scope = !archive->writer.recording ? OTF2_MARKER_SCOPE_GLOBAL
                             : track->has_threads       ? OTF2_MARKER_SCOPE_LOCATION
                                                        : OTF2_MARKER_SCOPE_LOCATION_GROUP;
    uint64_t owner = scope == OTF2_MARKER_SCOPE_LOCATION         ? location_of(archive, track)->id
                     : scope == OTF2_MARKER_SCOPE_LOCATION_GROUP ? archive->tree.process
                                                                 : 0;
    struct event *marker = &archive->marker;
    OTF2_DO(MarkerWriter_WriteMarker, archive->markers, marker->time, end - marker->time,
            marker->category - 1, scope, owner, (char *)archive->marker_text.data);
    archive->tree.end = larger(archive->tree.end, end);
    *marker = (struct event){0};
}

/* What is not a region lies in a row, where its end follows its begin at once. */
static void put_event(struct writer *writer, const struct event *event)
{
    struct archive *archive = (struct archive *)writer;
    struct open_track *track = &archive->tracks[event->track - archive->first_track];
    if (archive->marker.category) {
        write_marker(archive, track, event->time);
    } else if (event->type == EVENT_END || is_region(event->category)) {
        put_edge(archive, track, event);
        if (event->type == EVENT_INSTANT)
            put_edge(archive, track, &(struct event){.type = EVENT_END, .time = event->time});
    } else {
        archive->marker = (struct event){.category = event->category, .time = event->time};
        describe_marker(&archive->marker_text, event);
        if (event->type == EVENT_INSTANT)
            write_marker(archive, track, event->time);
    }
}

static void put_counter(struct writer *writer, uint64_t track, uint64_t time, double value)
{
    metrics_add(&((struct archive *)writer)->metrics, track, time, value);
}

static void open_archive(struct archive *archive, struct trace_plan *plan, const char *directory)
{
    archive->handle = otf2_open_archive(directory, plan->process_count);
    archive->definitions.writer = OTF2_GET(Archive_GetGlobalDefWriter, archive->handle);
    define_string(&archive->definitions, text_of("")); /* readers expect it first */
    archive->markers = OTF2_GET(Archive_GetMarkerWriter, archive->handle);
    for (uint32_t category = 1; category < CATEGORY_END; category++)
        OTF2_DO(MarkerWriter_WriteDefMarker, archive->markers, category - 1, "pmtap",
                event_category_name(category),
                category == CATEGORY_LOSS ? OTF2_SEVERITY_HIGH : OTF2_SEVERITY_NONE);
    tree_start(&archive->tree, plan);
    archive->tree.archive = archive->handle;
    archive->tree.definitions = &archive->definitions;
    archive->metrics.tree = &archive->tree;
    exchanges_start(&archive->exchanges, &archive->tree, plan->traffic);
}

static void close_archive(struct archive *archive, uint64_t start_realtime_ns)
{
    tree_define(&archive->tree);
    metrics_define(&archive->metrics);
    exchanges_define(&archive->exchanges);
    OTF2_DO(GlobalDefWriter_WriteClockProperties, archive->definitions.writer, TICKS_PER_SECOND, 0,
            archive->tree.end + 1, start_realtime_ns);
    OTF2_DO(Archive_CloseMarkerWriter, archive->handle, archive->markers);
    OTF2_DO(Archive_CloseEvtFiles, archive->handle);
    OTF2_DO(Archive_CloseDefFiles, archive->handle);
    OTF2_DO(Archive_Close, archive->handle);
    tree_free(&archive->tree);
    definitions_free(&archive->definitions);
    free(archive->marker_text.data);
    free(archive->scratch.data);
}

void otf2_write(struct trace_plan *plan, const char *directory, void (*give_up)(const char *reason))
{
    static const struct format_calls calls = {begin_part, end_part, put_track, put_event,
                                              put_counter};
    struct archive archive = {.writer.calls = &calls};
    otf2_catch_errors(give_up);
    open_archive(&archive, plan, directory);
    if (archive.exchanges.left_out)
        lines_add(
            &plan->catalog->warnings,
            "messages and collectives that show only as calls, because part of each is not in "
            "the trace: %" PRIu64,
            archive.exchanges.left_out);
    trace_write(plan, &archive.writer);
    close_archive(&archive, plan->traffic->runs->run.start_realtime_ns);
}
