#include "call.h"

#include <errno.h>

/* A buffered call that takes this long has waited for the file, and belongs on the timeline. */
enum { SLOW_NS = 20000, LARGE_BYTES = 4096 };

static pmtap_id library;
static atomic_uint unseen_ways;
static THREAD_LOCAL uint64_t last_end;

void call_name_library(void)
{
    library = pmtap_region("io");
    call_note_unseen(0);
}

static inline bool begin(struct call *call, struct function *function, pmtap_file *file)
{
    bool is_early = process.phase != RECORDING;
    *call = (struct call){.function = function, .file = file, .is_early = is_early};
    call->time = is_early ? process_now_ns() : pmtap_hook_ticks();
    return call->time;
}

static inline pmtap_file *file_of(int descriptor)
{
    pmtap_file *file = descriptor_peek(descriptor);
    return file && !files_hold(&process.early_files, file) ? file : descriptor_look_up(descriptor);
}

bool call_begin(struct call *call, struct function *function)
{
    return process_admits() && begin(call, function, IGNORED);
}

bool call_begin_on_file(struct call *call, struct function *function, int descriptor)
{
    pmtap_file *file = process_admits() ? file_of(descriptor) : IGNORED;
    return file != IGNORED && begin(call, function, file);
}

bool call_begin_copy(struct call *call, struct function *function, int from, int to)
{
    if (!process_admits())
        return false;
    pmtap_file *source = file_of(from), *target = file_of(to);
    if ((source == IGNORED && target == IGNORED) || !begin(call, function, target))
        return false;
    call->source = source;
    return true;
}

/* Programs close thousands of descriptors that they never had, so an unknown one is left so. */
bool call_begin_close(struct call *call, struct function *function, int descriptor)
{
    bool is_recorded = descriptor_peek(descriptor) && call_begin_on(call, function, descriptor);
    descriptor_forget(descriptor);
    return is_recorded;
}

static inline void add(uint64_t *total, uint64_t amount)
{
    /* Pairs with the checkpoint's acquire: whoever sees a total sees the path. */
    __atomic_fetch_add(total, amount, __ATOMIC_RELEASE);
}

static inline void add_to_file(pmtap_file *file, unsigned traits, uint64_t bytes, uint64_t ticks)
{
    if (file == IGNORED || file == NAMELESS)
        return;
    if (traits & (READS | WRITES)) {
        pmtap_transfers *transfers = traits & READS ? &file->read : &file->written;
        unsigned class = bytes ? (unsigned)(63 - __builtin_clzll(bytes)) / 2 + 1 : 0;
        add(&transfers->calls[class < PMTAP_SIZE_CLASSES ? class : PMTAP_SIZE_CLASSES - 1], 1);
        add(&transfers->bytes, bytes);
        add(&transfers->ticks, ticks);
        return;
    }
    add(&file->other_calls, 1);
    add(&file->other_ticks, ticks);
    if (traits & UNSEEN)
        __atomic_fetch_or(&file->unseen, traits & UNSEEN, __ATOMIC_RELEASE);
}

static COLD void add_copy(const struct call *call, uint64_t ticks)
{
    uint64_t reading = call->file == IGNORED ? ticks : call->source == IGNORED ? 0 : ticks / 2;
    add_to_file(call->source, READS, call->bytes, reading);
    add_to_file(call->file, WRITES, call->bytes, ticks - reading);
}

static COLD pmtap_id name(struct function *function)
{
    pmtap_id region = pmtap_region(function->name);
    function->region = region;
    return region;
}

static inline uint64_t elapsed(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

static inline void record(const struct call *call, uint64_t since, bool is_shown)
{
    struct function *function = call->function;
    unsigned traits = function->traits;
    if (call->source)
        traits = (call->source == IGNORED ? 0 : READS) | (call->file == IGNORED ? 0 : WRITES);
    pmtap_id region = function->region;
    pmtap_hook_call ended = {.size = sizeof ended,
                             .region = region ? region : name(function),
                             .library = library,
                             .bytes_out = traits & WRITES ? call->bytes : 0,
                             .bytes_in = traits & READS ? call->bytes : 0};
    uint64_t end;
    if (is_shown)
        end = pmtap_hook_enter(ended.region, since) ? pmtap_hook_leave(&ended) : 0;
    else
        end = since + pmtap_hook_tally(&ended, since);
    /* A thread past max_threads has no regions, but its files have totals. */
    last_end = end > since ? end : pmtap_hook_ticks();
    if (call->source)
        add_copy(call, elapsed(since, last_end));
    else
        add_to_file(call->file, traits, call->bytes, elapsed(since, last_end));
}

void call_end(struct call *call, int64_t bytes)
{
    call->bytes = bytes > 0 ? (uint64_t)bytes : 0;
    if (call->is_early) {
        process_keep(call);
        return;
    }
    /* A signal handler may have forked, or recorded calls that this one must not overlap. */
    if (process.phase != RECORDING)
        return;
    uint64_t since = call->time > last_end ? call->time : last_end;
    record(call, since,
           !(call->function->traits & BUFFERED) || call->bytes >= LARGE_BYTES ||
               (double)elapsed(since, pmtap_hook_ticks()) >= SLOW_NS * process.ticks_per_ns);
}

void call_end_open(struct call *call, int descriptor, int directory, const char *path)
{
    if (descriptor < 0) {
        call_end_named(call, true, directory, path);
        return;
    }
    call->file = descriptor_opened(descriptor, directory, path);
    if (call->file != IGNORED)
        call_end(call, 0);
}

void call_end_named(struct call *call, bool has_failed, int directory, const char *path)
{
    /* The kernel has read the path, unless it says otherwise or may not have come that far. */
    if (!path || (has_failed && (errno == EFAULT || errno == EINVAL || errno == ENAMETOOLONG)))
        return;
    call->file = file_named(directory, path);
    call->is_by_name = true;
    if (call->file != IGNORED)
        call_end(call, 0);
}

COLD void call_record_past(struct call *call)
{
    call->file = file_carried_over(call->file, !call->is_by_name);
    if (call->source)
        call->source = file_carried_over(call->source, true);
    uint64_t now = pmtap_hook_ticks(),
             ticks = (uint64_t)((double)call->time * process.ticks_per_ns);
    if (now > ticks && (call->file != IGNORED || (call->source && call->source != IGNORED)))
        record(call, now - ticks, false);
}

/* A child inherits its parent's rings, and so its notes. */
COLD void call_note_unseen(unsigned way)
{
    unsigned ways = atomic_fetch_or(&unseen_ways, way) | way;
    if (ways && process.files.memory)
        __atomic_fetch_or(&files_add_note(&process.files, "(process)")->unseen, ways,
                          __ATOMIC_RELEASE);
}
