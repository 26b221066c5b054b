#include "writer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "drain.h"
#include "memory.h"
#include "message.h"
#include "settings.h"
#include "thread.h"
#include "worker.h"

/* How stale the last known time of a killed process can be. */
#define HEARTBEAT_NS (100 * PMTAP_MILLISECOND)
#define WRITE_BACK_NS (5 * PMTAP_SECOND)

static struct {
    struct pmtap_drain drain;
    struct pmtap_worker worker;
    const char *arena_path;
    uint64_t checkpoint_ns, interval_ns, write_back_ns;
    uint32_t checkpoint_nodes;
    int status;
    bool has_warned;
} writer;

bool pmtap_writer_reserve(const struct pmtap_arena *measured)
{
    memset(&writer, 0, sizeof writer);
    writer.drain.scratch = pmtap_memory_take(pmtap_drain_scratch_size(measured), false);
    return writer.drain.scratch;
}

static const char *output_name(void)
{
    return writer.drain.output.write ? "the sink" : pmtap_recorder.arena.header->output;
}

static void warn_once(int error, const char *consequence)
{
    if (!writer.has_warned)
        pmtap_warn(PMTAP_E_FAILED, "cannot write to %.500s (%s); %s", output_name(),
                   pmtap_error_text(error), consequence);
    writer.has_warned = true;
}

static int write_profile(enum pmtap_ending ending, uint64_t end_ticks)
{
    pmtap_recorder.arena.header->own_cpu_ns = pmtap_worker_cpu_ns();
    return pmtap_drain_profile(&writer.drain, ending, end_ticks);
}

static void warn_of_profile(int error)
{
    warn_once(error, *writer.arena_path
                         ? "what is missing there at the end, `pmtap recover` can fetch"
                         : "the recording may be incomplete");
}

static void warn_of_timeline(void)
{
    const struct pmtap_drain *drain = &writer.drain;
    uint64_t limit = pmtap_settings.max_file_size;
    if (drain->timeline_error == EFBIG && limit && limit <= pmtap_file_size_limit())
        pmtap_warn(PMTAP_E_FULL, "the recording has reached max_file_size, so its timeline ends "
                                 "here; the totals go on");
    else if (!drain->output.length)
        warn_of_profile(drain->timeline_error);
    else
        warn_once(drain->timeline_error, "the timeline ends here, and the totals go on");
}

/* A limit on the file's size must leave room for the totals to grow. */
static uint64_t timeline_limit(void)
{
    uint64_t limit = writer.drain.output.write ? UINT64_MAX : pmtap_file_size_limit();
    if (pmtap_settings.max_file_size)
        limit = pmtap_min(limit, pmtap_settings.max_file_size);
    return limit - pmtap_min(limit / 4, 4 * pmtap_profile_bound(writer.drain.arena));
}

/* Blocks that cannot be written stay for recovery until their room is needed. */
static void write_timeline(unsigned flags)
{
    const struct pmtap_arena_header *header = pmtap_recorder.arena.header;
    pmtap_drain_timeline(&writer.drain, flags);
    if (!writer.drain.timeline_error)
        return;
    warn_of_timeline();
    if (pmtap_load(&header->sealed_blocks) >= pmtap_load(&header->free_blocks))
        pmtap_drain_timeline(&writer.drain, PMTAP_DRAIN_DISCARD);
}

/* The first ones come sooner, so that a short or a new job has something to show. */
static void checkpoint(struct pmtap_clock_pair now)
{
    int error = write_profile(PMTAP_ENDING_CHECKPOINT, now.ticks);
    if (error)
        warn_of_profile(error);
    pmtap_store(&writer.status, error ? PMTAP_E_FAILED : PMTAP_OK);
    writer.interval_ns =
        pmtap_min(pmtap_max(2 * writer.interval_ns, HEARTBEAT_NS), pmtap_settings.flush_interval);
    writer.checkpoint_ns = pmtap_now_ns() + writer.interval_ns;
    writer.checkpoint_nodes = pmtap_node_end(writer.drain.arena);
    if (now.ns >= writer.write_back_ns) {
        pmtap_output_write_back(&writer.drain.output);
        writer.write_back_ns = now.ns + WRITE_BACK_NS;
    }
}

/* The arena goes only once the totals are safe elsewhere. */
static void finish(void)
{
    uint64_t end_ticks = pmtap_recorder.arena.header->end_ticks;
    int error = 0;
    if (writer.drain.timeline_error && !(error = write_profile(PMTAP_ENDING_CHECKPOINT, end_ticks)))
        pmtap_drain_timeline(&writer.drain, PMTAP_DRAIN_OPEN_BLOCKS | PMTAP_DRAIN_DISCARD);
    error = error ? error : write_profile(PMTAP_ENDING_CLEAN, end_ticks);
    int close_error = pmtap_output_close(&writer.drain.output);
    error = error ? error : close_error;
    if (error)
        warn_of_profile(error);
    else if (*writer.arena_path)
        unlink(writer.arena_path);
    pmtap_store(&writer.status, error ? PMTAP_E_FAILED : PMTAP_OK);
}

/* Two pairs take turns, so that a kill leaves one whole. */
static struct pmtap_clock_pair beat(struct pmtap_arena_header *header)
{
    struct pmtap_clock_pair now = pmtap_clock_pair();
    header->latest[(header->latest_number + 1) & 1] = now;
    pmtap_bump(&header->latest_number, 1);
    return now;
}

static uint64_t work(void *unused_owner, enum pmtap_job job)
{
    (void)unused_owner;
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    if (writer.worker.has_thread)
        pmtap_thread_make_own();
    pmtap_exchange(&arena->header->needs_drain, false);
    struct pmtap_clock_pair now = beat(arena->header);
    writer.drain.timeline_limit = timeline_limit();
    /* The totals claim their disk space before the timeline can fill it. */
    if (!writer.drain.output.write &&
        (!writer.checkpoint_ns || pmtap_node_end(arena) > 2 * writer.checkpoint_nodes + 64))
        checkpoint(now);
    bool is_due =
        job != PMTAP_JOB_TEND || (writer.worker.has_thread && now.ns >= writer.checkpoint_ns);
    write_timeline(is_due ? PMTAP_DRAIN_OPEN_BLOCKS : 0);
    if (job == PMTAP_JOB_CLOSE)
        finish();
    else if (is_due)
        checkpoint(now);
    return pmtap_min(writer.checkpoint_ns, now.ns + HEARTBEAT_NS);
}

void pmtap_writer_start(const pmtap_setup *setup, const char *arena_path)
{
    const struct pmtap_arena_header *header = pmtap_recorder.arena.header;
    writer.arena_path = arena_path;
    writer.write_back_ns = header->start.ns + WRITE_BACK_NS;
    writer.drain.arena = &pmtap_recorder.arena;
    writer.drain.output = (struct pmtap_output){.write = setup->write,
                                                .sink = setup->sink,
                                                .directory = setup->write ? NULL : header->output,
                                                .file_name = header->file_name,
                                                .descriptor = -1,
                                                .recording = header->recording};
    writer.worker = (struct pmtap_worker){
        .work = work, .name = PMTAP_DRAIN_THREAD_NAME, .wants_own_descriptors = true};
    int error = pmtap_recorder.has_threads ? pmtap_worker_start(&writer.worker) : 0;
    /* A spawned child looks for the name, and on a busy machine the thread may not have run. Not
     * for later threads: this writes to /proc, which would count as the program's I/O. */
    if (writer.worker.has_thread && !pmtap_acquire(&writer.worker.is_named))
        pthread_setname_np(writer.worker.thread, PMTAP_DRAIN_THREAD_NAME);
    if (error)
        pmtap_warn(PMTAP_E_FAILED,
                   "cannot start a thread (%s), so the recording is written only "
                   "at each flush and at exit",
                   pmtap_error_text(error));
}

void pmtap_writer_nudge(void)
{
    if (writer.worker.has_thread)
        pmtap_worker_nudge(&writer.worker);
}

void pmtap_writer_make_space(uint64_t deadline_ns)
{
    if (writer.worker.has_thread)
        pmtap_worker_nudge(&writer.worker);
    else
        pmtap_worker_ask(&writer.worker, PMTAP_JOB_TEND, deadline_ns);
}

static int request(enum pmtap_job job, uint64_t deadline_ns)
{
    uint32_t ticket = pmtap_worker_ask(&writer.worker, job, deadline_ns);
    if (pmtap_worker_await(&writer.worker, ticket, deadline_ns))
        return pmtap_load(&writer.status);
    pmtap_warn(PMTAP_E_BUSY, "gave up on %.500s after io_timeout%s", output_name(),
               *writer.arena_path ? "; what is missing there at the end, `pmtap recover` can fetch"
                                  : "");
    return PMTAP_E_BUSY;
}

int pmtap_writer_flush(uint64_t deadline_ns)
{
    return request(PMTAP_JOB_FLUSH, deadline_ns);
}

int pmtap_writer_close(uint64_t deadline_ns)
{
    return request(PMTAP_JOB_CLOSE, deadline_ns);
}
