#include "profile.h"

#include "encode.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* A record's fields are written this far ahead, then moved back to meet its length. */
enum { LEAD = 4, READ_ATTEMPTS = 1000 };
enum { UNFINISHED, THREADS, LONGEST, RETIRED_EDGES, RETIRED_TOTAL };
enum { LEAST, MOST, LAST, FIRST_TIME, LAST_TIME };
_Static_assert(offsetof(struct pmtap_node, region.retired_total) ==
                       offsetof(struct pmtap_node, region) + RETIRED_TOTAL * sizeof(uint64_t) &&
                   offsetof(struct pmtap_node, tally.last_time) ==
                       offsetof(struct pmtap_node, tally) + LAST_TIME * sizeof(uint64_t),
               "a reading copies these as an array");

size_t pmtap_profile_bound(const struct pmtap_arena *arena)
{
    size_t fields = 64 + 3 * PMTAP_LOSS_KINDS + PMTAP_STEP_SAMPLES +
                    (size_t)arena->sizes.threads * (13 + PMTAP_WINDOW_EDGES) +
                    (size_t)arena->node_limit * (16 + arena->sizes.columns) + arena->shelf.id_limit;
    return fields * PMTAP_FIELD_MAX + arena->shelf.text_size + 2 * (size_t)arena->sizes.file_bytes;
}

static uint8_t *put_all(uint8_t *out, const uint64_t *numbers, size_t count)
{
    while (count--)
        out = pmtap_put(out, pmtap_acquire(numbers++));
    return out;
}

#define PUT(out, ...) \
    put_all(out, (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

static uint8_t *close_record(uint8_t *record, enum pmtap_profile_record kind, const uint8_t *end)
{
    size_t length = (size_t)(end - (record + LEAD));
    *record = (uint8_t)kind;
    uint8_t *fields = pmtap_put(record + 1, length);
    memmove(fields, record + LEAD, length);
    return fields + length;
}

static uint8_t *put_process(uint8_t *record, const struct pmtap_arena_header *header,
                            const struct pmtap_profile_facts *facts)
{
    uint64_t rank = pmtap_load(&header->rank);
    struct pmtap_clock_pair latest = header->latest[header->latest_number & 1];
    uint8_t *out = pmtap_put(record + LEAD, facts->ending);
    out = pmtap_put_text(out, header->recording, sizeof header->recording);
    out = PUT(out, header->pid, (uint32_t)rank, rank >> 32, header->start.ticks, header->start.ns,
              latest.ticks, latest.ns, facts->end_ticks, header->start_realtime_ns,
              header->flush_interval_ns, facts->file_length, pmtap_load(&header->has_timeline));
    return close_record(record, PMTAP_PROFILE_PROCESS, out);
}

static uint8_t *put_catalog(uint8_t *record, const struct pmtap_shelf *shelf)
{
    size_t text_left = shelf->text_size; /* a damaged shelf could repeat one entry */
    for (pmtap_id id = 0; id < shelf->id_limit; id++) {
        const struct pmtap_entry *entry = pmtap_shelf_entry(shelf, id);
        if (!entry || entry->kind < PMTAP_PROFILE_STRING || entry->kind > PMTAP_PROFILE_COLUMN)
            continue;
        size_t skipped =
            entry->kind == PMTAP_PROFILE_METRIC ? sizeof(struct pmtap_metric_facts) : 0;
        if (entry->length < skipped || entry->length > text_left)
            continue;
        text_left -= entry->length;
        uint8_t *out = pmtap_put(record + LEAD, id);
        out = pmtap_put_raw(out, entry->bytes + skipped, entry->length - skipped);
        record = close_record(record, entry->kind, out);
    }
    return record;
}

static uint8_t *put_thread(uint8_t *record, const struct pmtap_arena *arena, uint32_t slot)
{
    const struct pmtap_thread *thread = &arena->threads[slot];
    char name[sizeof thread->name];
    for (size_t i = 0; i < sizeof name; i++)
        name[i] = pmtap_load(&thread->name[i]);
    uint8_t *out = PUT(record + LEAD, slot, pmtap_load(&thread->tid));
    out = pmtap_put_text(out, name, strnlen(name, sizeof name));

    uint64_t seen = pmtap_load(&thread->window_edges);
    uint64_t edges = pmtap_acquire(&arena->header->window_edges);
    uint64_t unseen =
        pmtap_load(&thread->is_taken) && edges > seen ? pmtap_edges_kept(edges - seen) : 0;
    out = PUT(out, pmtap_load(&thread->users), pmtap_load(&thread->window_start), unseen);
    for (; unseen; unseen--)
        out = pmtap_put(
            out, pmtap_load(&arena->header->window_ticks[(edges - unseen) % PMTAP_WINDOW_EDGES]));
    out = PUT(out, pmtap_load(&thread->unnoted_drops), pmtap_load(&thread->first_drop),
              pmtap_load(&thread->last_drop));
    return close_record(record, PMTAP_PROFILE_THREAD, out);
}

void pmtap_node_read(const struct pmtap_arena *arena, const struct pmtap_node *node,
                     struct pmtap_node_reading *reading)
{
    const uint64_t *details = (const void *)&node->region;
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        /* Each acquire pairs with the owner's release, so a change shows in `edges` afterwards. */
        reading->edges = pmtap_acquire(&node->edges);
        reading->total = pmtap_acquire(&node->total);
        reading->origin = pmtap_acquire(&node->origin);
        reading->showing = pmtap_acquire(&node->showing);
        for (size_t i = 0; i < COUNT_OF(reading->details); i++)
            reading->details[i] = pmtap_acquire(&details[i]);
        for (uint32_t i = 0; i < arena->sizes.columns; i++)
            reading->columns[i] = pmtap_acquire(&pmtap_node_columns(node)[i]);
        if (pmtap_load(&node->edges) == reading->edges &&
            (node->kind == PMTAP_NODE_REGION || reading->edges % 2 == 0))
            return;
    }
}

static uint8_t *put_region(uint8_t *out, const struct pmtap_node *node,
                           const struct pmtap_node_reading *reading, uint64_t end_ticks)
{
    const uint64_t *details = reading->details;
    bool is_open = reading->edges % 2;
    uint64_t start = is_open ? reading->origin + reading->total : 0;
    uint64_t ticks =
        pmtap_elapsed(0, reading->total) + (is_open ? pmtap_elapsed(start, end_ticks) : 0);
    return PUT(out, node->name, node->detail, reading->edges / 2 + is_open,
               details[UNFINISHED] + is_open, ticks,
               details[THREADS] + (reading->edges != details[RETIRED_EDGES]),
               pmtap_max(details[LONGEST], pmtap_elapsed(details[RETIRED_TOTAL], ticks)), start,
               is_open ? reading->showing : 0);
}

static uint8_t *put_tally(uint8_t *out, const struct pmtap_node *node,
                          const struct pmtap_node_reading *reading)
{
    out = PUT(out, node->kind, node->name, node->detail, reading->edges / 2);
    out = pmtap_put_raw(out, &reading->total, sizeof(double));
    out = pmtap_put_raw(out, &reading->details[LEAST], 3 * sizeof(double));
    return pmtap_put(put_all(out, &reading->details[FIRST_TIME], 2), reading->showing);
}

static uint8_t *put_node(uint8_t *record, const struct pmtap_arena *arena, uint32_t index,
                         const struct pmtap_profile_facts *facts)
{
    const struct pmtap_node *node = pmtap_node_at(arena, index);
    /* Pairs with the release that completes a new node. */
    uint8_t kind = pmtap_acquire(&node->kind);
    if (kind < PMTAP_NODE_REGION)
        return record;
    struct pmtap_node_reading reading;
    pmtap_node_read(arena, node, &reading);
    uint8_t *out = PUT(record + LEAD, index, node->slot, node->up_index);
    /* An activity may have values before it has a time. */
    if (kind != PMTAP_NODE_REGION)
        return reading.edges < 2 && kind != PMTAP_NODE_ACTIVITY
                   ? record
                   : close_record(record, PMTAP_PROFILE_TALLY, put_tally(out, node, &reading));
    /* At a checkpoint the threads go on, so an open call ends when it is read. */
    uint64_t end_ticks =
        facts->ending == PMTAP_ENDING_CHECKPOINT ? pmtap_ticks() : facts->end_ticks;
    out = put_region(out, node, &reading, end_ticks);
    out = put_all(pmtap_put(out, arena->sizes.columns), reading.columns, arena->sizes.columns);
    out =
        PUT(out, node->made_ticks, reading.edges % 2 ? end_ticks : reading.origin + reading.total);
    return close_record(record, PMTAP_PROFILE_REGION, out);
}

static uint8_t *put_files(uint8_t *record, const uint8_t *next, const uint8_t *end)
{
    while (end - next > (ptrdiff_t)sizeof(pmtap_file)) {
        const pmtap_file *file = (const void *)next;
        uint64_t length = pmtap_load(&file->path_length);
        if (!length || length > PMTAP_NAME_MAX)
            break;
        next += sizeof *file + pmtap_round_up(length, sizeof length);
        if (next > end)
            break;
        uint8_t *out = put_all(record + LEAD, (const void *)file,
                               offsetof(pmtap_file, path_length) / sizeof length);
        record = close_record(record, PMTAP_PROFILE_FILE, pmtap_put_text(out, file + 1, length));
    }
    return record;
}

static uint8_t *put_losses(uint8_t *record, const struct pmtap_arena *arena)
{
    for (unsigned kind = 0; kind < PMTAP_LOSS_KINDS; kind++) {
        uint64_t count = pmtap_loss_total(arena, kind);
        if (count)
            record = close_record(record, PMTAP_PROFILE_LOSS, PUT(record + LEAD, kind, count));
    }
    return record;
}

static uint8_t *put_steps(uint8_t *record, const struct pmtap_steps *steps)
{
    uint64_t count = pmtap_acquire(&steps->count);
    if (!count)
        return record;
    uint64_t kept = pmtap_min(count, PMTAP_STEP_SAMPLES);
    uint8_t *out = PUT(record + LEAD, count, pmtap_load(&steps->total), pmtap_load(&steps->first),
                       pmtap_load(&steps->slowest), pmtap_load(&steps->slowest_ticks), kept);
    for (uint64_t i = 0; i < kept; i++)
        out = pmtap_put(out, pmtap_load(&steps->samples[i]));
    return close_record(record, PMTAP_PROFILE_STEPS, out);
}

size_t pmtap_profile_encode(const struct pmtap_arena *arena,
                            const struct pmtap_profile_facts *facts, uint8_t *out)
{
    struct pmtap_arena_header *header = arena->header;
    struct pmtap_chunk_header chunk = {.type = PMTAP_CHUNK_PROFILE,
                                       .sequence = ++header->checkpoints};
    uint8_t *payload = out + sizeof chunk;
    uint8_t *record = put_process(payload, header, facts);
    /* Whatever a record refers to is read after it, and so is sure to be there: children before
     * their parents, which also keeps a child's time within its parent's; then threads and names.
     */
    for (uint32_t index = pmtap_node_end(arena); index-- > 1;)
        record = put_node(record, arena, index, facts);
    for (uint32_t slot = 0, end = pmtap_thread_end(arena); slot < end; slot++)
        record = put_thread(record, arena, slot);
    record = put_catalog(record, &arena->shelf);
    record = put_files(record, arena->files, arena->files + arena->sizes.file_bytes);
    record = put_losses(record, arena);
    record = put_steps(record, &header->steps);
    record = close_record(record, PMTAP_PROFILE_COST,
                          PUT(record + LEAD, header->pair_ticks, pmtap_load(&header->read_ticks),
                              pmtap_load(&header->startup_ticks), header->own_cpu_ns));
    chunk.length = (uint32_t)(record - payload);
    pmtap_chunk_seal(&chunk, payload);
    memcpy(out, &chunk, sizeof chunk);
    return (size_t)(record - out);
}
