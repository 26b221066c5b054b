#include "import/writer.h"

#include "chunk.h"
#include "emit.h"
#include "encode.h"
#include "output.h"
#include "plugin.h"
#include "profile.h"
#include "reader/memory.h"
#include "tree.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { NAMES = 1 << 18, PATHS = PMTAP_NODE_LIMIT / 2, BLOCK_SIZE = PMTAP_BLOCK_SIZE_MAX };
enum { RECORD_BYTES = 256, VALUE_BYTES = 24 }; /* at most, in a block */

/* The timeline of a killed process may use ids and slots that its last profile lacks. */
enum { SPARE_IDS = 4096, STREAM = PMTAP_THREAD_LIMIT - 1 };

static struct {
    struct pmtap_plugin plugin;
    struct pmtap_output output;
    const struct profile *base;
    uint32_t first_id, first_node;
    uint32_t ending;
    uint8_t *chunk;
    int error;
} writer;

static bool is_definition(uint64_t kind)
{
    return kind >= PMTAP_PROFILE_STRING && kind <= PMTAP_PROFILE_COLUMN;
}

static void pass_over(const struct profile *base)
{
    for (struct cursor in = cursor_over(base->payload, base->length); cursor_left(&in);) {
        uint64_t kind = cursor_number(&in);
        struct cursor fields = cursor_fields(&in);
        uint64_t next = cursor_number(&fields) + 1;
        if (is_definition(kind))
            writer.first_id = (uint32_t)larger(writer.first_id, next + SPARE_IDS);
        else if (kind == PMTAP_PROFILE_REGION || kind == PMTAP_PROFILE_TALLY)
            writer.first_node = (uint32_t)larger(writer.first_node, next);
    }
}

/* Stand-ins, so that the core accepts the base's devices and regions, and numbers past them. */
static void stand_in_for(const struct profile *base)
{
    for (pmtap_id id = pmtap_catalog_end(); id < writer.first_id; id++)
        pmtap_catalog_add(PMTAP_PROFILE_OBJECT, &id, sizeof id, false);
    for (size_t i = 0; i < base->region_count; i++) {
        struct pmtap_node *node = pmtap_node_at(&pmtap_recorder.arena, base->regions[i].node);
        node->kind = PMTAP_NODE_REGION;
        node->begin_word = (uint64_t)base->regions[i].node << 32;
    }
}

/* Only the pages that are used take memory. */
static bool make_arena(void)
{
    struct pmtap_arena *arena = &pmtap_recorder.arena;
    struct pmtap_sizes sizes = {.names = writer.first_id + NAMES,
                                .threads = 1,
                                .paths = PATHS,
                                .blocks = 1,
                                .block_size = BLOCK_SIZE};
    if (writer.first_node > PATHS || !pmtap_arena_lay_out(arena, &sizes, NULL))
        return false;
    void *memory = mmap(NULL, arena->size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED || !pmtap_catalog_renew(&sizes.names) ||
        !pmtap_tree_reserve(arena->node_limit))
        return false;
    pmtap_arena_lay_out(arena, &sizes, memory);
    pmtap_catalog_mirror(&arena->shelf);
    arena->header->nodes_used = arena->header->paths_used = writer.first_node;
    return true;
}

static void describe(const struct profile_process *process)
{
    struct pmtap_arena_header *header = pmtap_recorder.arena.header;
    memcpy(header->recording, process->recording, sizeof header->recording);
    header->pid = process->pid;
    header->rank = (uint64_t)process->size << 32 | (uint32_t)((int64_t)process->rank + 1);
    header->start = (struct pmtap_clock_pair){process->start.ticks, process->start.ns};
    header->latest[0] = (struct pmtap_clock_pair){process->latest.ticks, process->latest.ns};
    header->end_ticks = process->end_ticks;
    header->start_realtime_ns = process->start_realtime_ns;
    header->flush_interval_ns = process->flush_interval_ns;
    header->has_timeline = process->has_timeline;
    header->checkpoints = writer.base ? writer.base->sequence : 0;
    writer.ending = process->ending;
    writer.output.recording = header->recording;
}

static void empty_block(void)
{
    pmtap_local.thread->cursor = pmtap_block_data(&pmtap_recorder.arena, 0);
    pmtap_local.thread->room = BLOCK_SIZE - PMTAP_END_BYTES;
}

static void take_slot(void)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    pmtap_local.thread = arena->threads;
    pmtap_tree_plant(pmtap_local.thread);
    pmtap_local.thread->is_showing = true;
    arena->header->threads_used = 1;
    arena->blocks->slot = STREAM;
    empty_block();
    pmtap_gate.admits_backends = true;
}

/* The core dates each record with the time of its arrival, which is no time of this recording. */
static void write_block(void)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    uint64_t *first = pmtap_block_data(arena, 0), *end = pmtap_local.thread->cursor;
    uint64_t ticks = arena->header->start.ticks;
    for (uint64_t *record = first; record < end; record += pmtap_record_words(*record))
        record[1] = ticks;
    struct pmtap_chunk_summary chunk =
        pmtap_chunk_encode(arena, 0, (uint32_t)(end - first), true, &ticks, writer.chunk);
    if (!writer.error && arena->header->has_timeline)
        writer.error = pmtap_output_append(&writer.output, writer.chunk, chunk.length);
    arena->blocks->number++;
    empty_block();
}

int import_emit(const pmtap_host *host, const pmtap_record *record)
{
    int64_t bytes = RECORD_BYTES + (int64_t)record->value_count * VALUE_BYTES;
    if (pmtap_local.thread->room < bytes)
        write_block();
    if (pmtap_local.thread->room < bytes)
        writer.error = EMSGSIZE;
    return writer.error ? PMTAP_E_GONE : pmtap_emit(host, record);
}

char *import_start(int descriptor, const struct profile_process *process,
                   const struct profile *base)
{
    writer.output.descriptor = descriptor;
    writer.base = base;
    writer.first_id = writer.first_node = 1;
    if (base)
        pass_over(base);
    if (!make_arena())
        return string_format("%s", "there is no room for its names and kernels");
    if (base)
        stand_in_for(base);
    describe(process);
    take_slot();
    writer.chunk = allocate(pmtap_chunk_bound(BLOCK_SIZE), 1);
    writer.error = pmtap_output_open(&writer.output);
    pmtap_remember_stderr();
    pmtap_host_init(&writer.plugin.host, 0);
    return NULL;
}

const pmtap_host *import_host(const char *backend, import_emitter *emit)
{
    writer.plugin.host.emit = emit;
    writer.plugin.table.name = backend;
    writer.plugin.name = pmtap_catalog_name(backend, strlen(backend));
    return &writer.plugin.host;
}

void import_property(const char *key, struct text value)
{
    pmtap_add_property("", key, value.bytes, value.length);
}

/* Not the stand-ins, nor the thread and the cost of this command. */
static bool is_imported(uint64_t kind, struct cursor fields)
{
    if (is_definition(kind))
        return cursor_number(&fields) >= writer.first_id;
    return kind == PMTAP_PROFILE_PROCESS || kind == PMTAP_PROFILE_TALLY ||
           kind == PMTAP_PROFILE_LOSS;
}

static bool is_inherited(uint64_t kind, struct cursor fields)
{
    (void)fields;
    return kind != PMTAP_PROFILE_PROCESS;
}

static uint8_t *copy_records(uint8_t *out, struct cursor in,
                             bool (*is_wanted)(uint64_t, struct cursor))
{
    while (cursor_left(&in)) {
        const uint8_t *record = in.next;
        uint64_t kind = cursor_number(&in);
        if (is_wanted(kind, cursor_fields(&in)))
            out = pmtap_put_raw(out, record, (size_t)(in.next - record));
    }
    return out;
}

static int write_profile(void)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    const struct profile *base = writer.base;
    struct pmtap_chunk_header header;
    struct pmtap_profile_facts facts = {writer.ending, arena->header->end_ticks,
                                        writer.output.length};
    uint8_t *own = allocate(pmtap_profile_bound(arena), 1);
    size_t length = pmtap_profile_encode(arena, &facts, own);
    memcpy(&header, own, sizeof header);

    uint8_t *chunk = allocate(length + (base ? base->length : 0) + sizeof header, 1);
    uint8_t *payload = chunk + sizeof header, *end = payload;
    if (base)
        end = copy_records(end, cursor_over(base->payload, base->length), is_inherited);
    end = copy_records(end, cursor_over(own + sizeof header, header.length), is_imported);
    header.length = (uint32_t)(end - payload);
    pmtap_chunk_seal(&header, payload);
    memcpy(chunk, &header, sizeof header);
    int error = pmtap_output_profile(&writer.output, chunk, (size_t)(end - chunk), true);
    free(chunk);
    free(own);
    return error;
}

char *import_finish(void)
{
    const uint64_t *losses = pmtap_local.thread->losses;
    write_block();
    free(writer.chunk);
    if (losses[PMTAP_LOSS_NAMES] || losses[PMTAP_LOSS_TALLIES] ||
        losses[PMTAP_LOSS_FOLDED_ACTIVITIES])
        return string_format("%s", "there are more distinct kernels and counters than a recording "
                                   "holds");
    if (writer.error == EMSGSIZE)
        return string_format("%s", "a row has more counters than a recording holds");
    int error = writer.error ? writer.error : write_profile();
    return error ? string_format("%s", strerror(error)) : NULL;
}
