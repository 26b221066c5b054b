/* The arena: one mapping with all that a recording needs, so that it outlives a killed process.
 * Pointers in it serve the hot path. The drain, which may be given a dead process's arena, checks
 * all it uses.
 *
 * A program keeps the copy of pmtap that it was linked with, so the command meets the arenas of
 * every release. Prefer the header's spare words to a new layout. A new one needs a new
 * PMTAP_ARENA_VERSION, and recovery must still take the old: tests/captures has one of each. */
#ifndef PMTAP_ARENA_H
#define PMTAP_ARENA_H

#include "catalog.h"
#include "clock.h"
#include "pmtap_hook.h"
#include "system.h"

#define PMTAP_ARENA_MAGIC UINT64_C(0x414e455241544d50) /* "PMTARENA" */
#define PMTAP_ARENA_VERSION 2u                         /* the first that was released */
#define PMTAP_ARENA_PREFIX "pmtap-"
#define PMTAP_ARENA_SUFFIX ".arena"

#define PMTAP_BLOCK_SIZE_MAX 65536u
#define PMTAP_WINDOW_EDGES 64u
#define PMTAP_FILE_BYTES 416u /* for the totals and a usual path */
#define PMTAP_FOLDED_NAMES 16u
#define PMTAP_NO_MATCH UINT32_MAX

/* A region or a tally in one thread's tree. Only that thread writes it. */
struct pmtap_node {
    /* Twice the calls, less one while a call is open or a tally is changing. It is stored after
     * the fields that it vouches for, which makes it both commit mark and sequence lock. */
    uint64_t edges;
    uint64_t total;  /* ticks of the finished calls */
    uint64_t origin; /* the last begin minus `total` then, so that an end only subtracts */
    struct pmtap_node **links; /* indexed by name, gives a guess at the child */
    struct pmtap_node *up;
    uint64_t begin_word;             /* this node's index in the high half */
    pmtap_id begin_match, end_match; /* the name, or PMTAP_NO_MATCH to keep off the fast path */
    pmtap_id name;
    uint8_t kind, showing, depth; /* an activity's `showing` is its category */
    uint8_t readers; /* a bit for each backend that read its counters at this call's begin */

    uint32_t detail; /* a region's context, or a tally's track */
    uint16_t slot;
    uint8_t moves; /* how often `links` has moved to get clear of another node's */
    bool is_call;  /* a hook has begun this region */
    uint32_t up_index;
    uint32_t older; /* the slot's previous region */
    union {
        struct {
            uint64_t unfinished;
            /* Of the threads that had the slot before. */
            uint64_t threads, longest, retired_edges, retired_total;
        } region;
        struct {
            /* The bits of doubles, as is the sum in `total`. `origin` is the last raw sample. */
            uint64_t least, most, last;
            uint64_t first_time, last_time;
        } tally;
    };
    uint64_t made_ticks;
    /* Then each column's sum, and each column's value at the begin. */
};
_Static_assert(sizeof(struct pmtap_node) == 128, "two cache lines, the first of them hot");

/* A slot, used by one thread at a time. */
struct pmtap_thread {
    _Alignas(64) struct pmtap_node *current;
    uint64_t *cursor; /* where the next record goes; the records before it are whole */
    int64_t room;     /* bytes after the cursor that no open region's end has claimed */
    bool is_showing;  /* in a window of the timeline */
    bool has_opened_backends;
    uint8_t readers; /* a bit for each backend that measures this thread */
    uint32_t folded; /* open calls that have no node of their own */
    uint64_t window_edges, window_start, step;

    uint32_t index, tid, is_taken, users, newest_region;
    uint32_t block; /* index + 1; once that is sealed for good, the cursor is null */
    uint64_t blocks_begun;
    uint64_t unnoted_drops, first_drop, last_drop, unnoted_stall;
    char name[16];

    bool has_other; /* the outermost folded call is open as the node (other) */
    uint64_t other_token;
    pmtap_id folded_names[PMTAP_FOLDED_NAMES];

    /* Once that node has that many edges, so many regions have been dropped. */
    struct {
        uint64_t node, edges, drops;
    } redo;
    uint64_t losses[PMTAP_LOSS_KINDS];
    struct pmtap_node root;

    /* The drain's. */
    _Alignas(64) uint64_t blocks_drained;
    uint64_t drained_ticks, drain_mark;
};

/* Records in a block, in words. An end is one word, ticks << 3 | flags << 1 | 1. Any other is a
 * head of node << 32 | payload bytes << 8 | event << 1, then ticks, then the payload as the file
 * has it. Event 0 is a plain begin. */
enum { PMTAP_RAW_END = 1, PMTAP_RAW_CLIPPED_END = 3, PMTAP_RAW_UNFINISHED_END = 5 };
enum { PMTAP_END_BYTES = 8, PMTAP_HEAD_BYTES = 16, PMTAP_PAIR_BYTES = 24 };

static inline size_t pmtap_payload_bytes(uint64_t head)
{
    return head >> 8 & 0xffffff;
}

static inline size_t pmtap_record_words(uint64_t head)
{
    return head & PMTAP_RAW_END ? 1 : 2 + (pmtap_payload_bytes(head) + 7) / 8;
}

enum pmtap_block_state { PMTAP_BLOCK_FREE, PMTAP_BLOCK_OPEN, PMTAP_BLOCK_SEALED };

/* Its data starts with a begin for each of `depth` regions that were open already. */
struct pmtap_block {
    uint64_t number; /* within its slot */
    uint32_t state, slot, tid, depth;
    uint32_t used;      /* words, once sealed */
    uint32_t drained;   /* words that are in the file */
    uint32_t successor; /* a hint: the slot's next block, + 1 */
    uint32_t next_free; /* + 1 */
};

struct pmtap_steps {
    uint64_t count, total, first, slowest, slowest_ticks, last_end;
    uint64_t samples[PMTAP_STEP_SAMPLES];
};

struct pmtap_sizes {
    uint32_t names, threads, paths, columns, blocks, block_size, file_bytes;
};

struct pmtap_arena_header {
    /* Frozen up to `sizes`, so that any version can tell whose arena this is. */
    uint64_t magic;
    uint32_t version;
    uint32_t is_locked; /* an flock lasts as long as the process */
    uint8_t recording[PMTAP_RECORDING_ID_SIZE];
    uint64_t pid, process_start; /* as in /proc/PID/stat */
    uint64_t machine;            /* a hash of boot and pid namespace */
    char output[PMTAP_PATH_SIZE];
    char file_name[128];
    char tree[64];
    char release[16]; /* PMTAP_VERSION */

    struct pmtap_sizes sizes;
    uint64_t address; /* of this header in its process */
    struct pmtap_clock_pair start, latest[2];
    uint64_t latest_number; /* its low bit picks from `latest` */
    uint64_t start_realtime_ns, flush_interval_ns;
    uint64_t rank; /* + 1 in the low half, the size in the high one */
    uint64_t pair_ticks, read_ticks, startup_ticks, own_cpu_ns;
    uint64_t end_ticks; /* once finalised */
    uint64_t checkpoints, regions_written;
    uint32_t has_timeline;

    _Alignas(64) uint64_t window_edges; /* odd while a window is open */
    uint64_t window_ticks[PMTAP_WINDOW_EDGES];

    _Alignas(64) uint32_t nodes_used;
    uint32_t paths_used, others_used, threads_used;
    uint64_t losses[PMTAP_LOSS_KINDS]; /* of the drain, and of calls without a slot */

    _Alignas(64) uint64_t free_list; /* a change count in the high half, index + 1 in the low one */
    uint32_t free_blocks, sealed_blocks, needs_drain;
    uint32_t releases, waiters; /* for when_full = wait */

    _Alignas(64) struct pmtap_steps steps;
    uint64_t spare[32]; /* zeros */
};
_Static_assert(PMTAP_ARENA_VERSION == 2 && offsetof(struct pmtap_arena_header, sizes) == 4360 &&
                   sizeof(struct pmtap_arena_header) == 13952 &&
                   sizeof(struct pmtap_thread) == 640 && sizeof(struct pmtap_block) == 40 &&
                   PMTAP_LOSS_KINDS == 24,
               "a new layout needs a new version");

/* Where the parts lie. It follows from the sizes alone, and is never read from the arena. */
struct pmtap_arena {
    struct pmtap_arena_header *header;
    struct pmtap_sizes sizes;
    struct pmtap_shelf shelf;
    struct pmtap_thread *threads;
    uint8_t *nodes;
    uint32_t node_limit, node_size, link_count;
    struct pmtap_node **links;
    struct pmtap_block *blocks;
    uint8_t *files;
    uint8_t *pool;
    size_t totals_size, size; /* up to the pool, and with it */
};

/* False if the sizes pass the format's limits. With null memory, it only measures. */
bool pmtap_arena_lay_out(struct pmtap_arena *arena, const struct pmtap_sizes *sizes, void *memory);

/* Paths beyond max_paths that only (other) may take. */
static inline uint32_t pmtap_other_limit(const struct pmtap_sizes *sizes)
{
    return sizes->paths / 8 + sizes->threads + 8;
}

static inline struct pmtap_node *pmtap_node_at(const struct pmtap_arena *arena, uint32_t index)
{
    return (void *)(arena->nodes + (size_t)index * arena->node_size);
}

static inline uint32_t pmtap_node_index(const struct pmtap_node *node)
{
    return (uint32_t)(node->begin_word >> 32);
}

static inline uint64_t *pmtap_node_columns(const struct pmtap_node *node)
{
    return (uint64_t *)(node + 1);
}

/* The begin of an open call, or else the end of the last one. */
static inline uint64_t pmtap_node_last_edge(const struct pmtap_node *node)
{
    return node->origin + node->total;
}

/* All nodes so far are below this. A node whose kind is 0 is still being made. */
uint32_t pmtap_node_end(const struct pmtap_arena *arena);
uint32_t pmtap_thread_end(const struct pmtap_arena *arena);

static inline uint64_t *pmtap_block_data(const struct pmtap_arena *arena, uint32_t index)
{
    return (void *)(arena->pool + (size_t)index * arena->sizes.block_size);
}

/* How many of the latest window edges are still known. Older windows are left out whole. */
static inline uint64_t pmtap_edges_kept(uint64_t edges)
{
    return edges > PMTAP_WINDOW_EDGES ? PMTAP_WINDOW_EDGES - edges % 2 : edges;
}

/* Over all threads and the drain. */
uint64_t pmtap_loss_total(const struct pmtap_arena *arena, enum pmtap_loss kind);

/* The words of a block that hold whole records; 0 if that cannot be told now. */
uint32_t pmtap_block_words(const struct pmtap_arena *arena, uint32_t index, bool is_sealed);

#endif
