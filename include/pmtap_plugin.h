/* pmtap for backends. A plugin exports one function, which returns its table of callbacks; the
 * host hands over its services in another table, so a plugin never links to the core.
 *
 * A struct that leads with `size` only grows, goes by pointer, and reads as zero past that size.
 * The other structs are frozen. The host copies whatever it is given, except the strings and
 * options of the backend table, and never unloads a plugin. */
#ifndef PMTAP_PLUGIN_H
#define PMTAP_PLUGIN_H

#include "pmtap.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PMTAP_ABI_MAJOR 1u

/* Describing ------------------------------------------------------------------------------- */

/* Free-form facts that the host stores unread. A list ends with a null key. */
typedef struct pmtap_attribute {
    const char *key, *text;
} pmtap_attribute;

/* Option types. The host checks a value against its type before the backend sees it. */
enum { PMTAP_TEXT, PMTAP_SWITCH, PMTAP_COUNT, PMTAP_BYTES, PMTAP_DURATION };

/* A key of the backend's config section, in lower case. A list ends with a null key. */
typedef struct pmtap_option {
    const char *key;
    uint32_t type;
    const char *fallback, *help;
} pmtap_option;

enum { PMTAP_U64, PMTAP_I64, PMTAP_F64 };
enum { PMTAP_CUMULATIVE, PMTAP_DELTA, PMTAP_GAUGE };
enum { PMTAP_OF_THREAD, PMTAP_OF_PROCESS, PMTAP_OF_DEVICE, PMTAP_OF_NODE };

typedef struct pmtap_metric {
    uint32_t size;
    uint32_t type;    /* PMTAP_U64, PMTAP_I64 or PMTAP_F64 */
    uint32_t kind;    /* PMTAP_CUMULATIVE, PMTAP_DELTA or PMTAP_GAUGE */
    uint32_t scope;   /* PMTAP_OF_* */
    const char *name; /* as the user spelt it */
    const char *unit; /* after scaling: "ns", "B", "J", "W", "%"; null for a plain count */
    double scale;     /* units per raw step; 0 means 1 */
    uint32_t bits;    /* where a cumulative value wraps; 0 means 64 */
    int32_t status;   /* PMTAP_OK, PMTAP_ESTIMATED, or the error that makes it absent */
    const char *reason;
    /* For a multiplexed counter, the metrics that hold the time it was wanted and the time it
     * counted. The report scales by their ratio and does not show them. */
    pmtap_id enabled, running;
    const pmtap_attribute *attributes;
} pmtap_metric;

/* Recording -------------------------------------------------------------------------------- */

typedef union pmtap_word {
    uint64_t u;
    int64_t i;
    double f;
} pmtap_word;

typedef struct pmtap_value {
    pmtap_id metric;
    int32_t status; /* negative: this reading failed, and `word` means nothing */
    pmtap_word word;
} pmtap_value;

enum {
    PMTAP_SAMPLE = 1, /* values at end_ns. Emit each track's metric from one thread, in order. */
    PMTAP_ACTIVITY,   /* a kernel, copy or call; any order, may overlap; both times 0: untimed */
    PMTAP_LINK,       /* correlation belongs to token; before or after its activities. With a
                         name and times it is also the call that launched them: emit it on the
                         thread that made the call. */
    PMTAP_VALUES,     /* counters that arrive apart from their activity; see pmtap_record */
    PMTAP_LOSS        /* the vendor lost `count` records; 0: an unknown number */
};

/* What an activity is. */
enum { PMTAP_OTHER_WORK, PMTAP_KERNEL, PMTAP_COPY, PMTAP_FILL, PMTAP_COLLECTIVE };

/* Totals are kept as records arrive, whatever room the timeline has: an activity's time and values
 * by its token's region, its name and its track. PMTAP_VALUES add to the same totals: with a name
 * they are of one activity of that name, on a track or its device; without a name or correlation,
 * of the token's region itself. What only a correlation ties together needs the timeline. */
typedef struct pmtap_record {
    uint32_t size, kind;
    pmtap_id track;            /* a "track" or "device" from define; 0: the process */
    pmtap_id name;             /* from intern */
    uint64_t begin_ns, end_ns; /* on the clock of now_ns */
    uint64_t token;            /* one call of a region, from the host */
    uint64_t correlation;      /* the vendor's id, private to this backend */
    uint64_t count;
    const pmtap_value *values;
    uint32_t value_count;
    uint32_t category; /* of an activity: PMTAP_KERNEL and so on */
} pmtap_record;

/* The host --------------------------------------------------------------------------------- */

enum {
    PMTAP_CHOSEN_BY_AUTO = 1 /* nobody named this backend: keep to harmless modes */
};

/* One per backend, valid until the process dies. Any thread may call, except that [open] works
 * only during open. [hot] takes no heap, lock or system call from a thread's second call on.
 * An id of 0 means that a table is full; it is safe to pass on. */
typedef struct pmtap_host pmtap_host;
struct pmtap_host {
    uint32_t size, abi_major, flags;

    /* [hot] CLOCK_MONOTONIC. */
    uint64_t (*now_ns)(void);

    /* A key's value or fallback; null for a key that the backend does not list. The number is
     * 0 or 1, a count, bytes or nanoseconds. */
    const char *(*option)(const pmtap_host *host, const char *key);
    uint64_t (*option_number)(const pmtap_host *host, const char *key);

    /* Reports a bad setting, with the file and line it came from. If `word` is given, the
     * message reads "REASON 'WORD'" and suggests the nearest name that `list` offers for `key`. */
    void (*reject)(const pmtap_host *host, const char *key, const char *reason, const char *word);

    /* Keeps one line in the recording, once. With a negative status it also goes to stderr. */
    void (*log)(const pmtap_host *host, int status, const char *text);

    /* [open] Zeroed memory, aligned to 64 bytes and never freed; null if there is none. */
    void *(*reserve)(const pmtap_host *host, size_t bytes);

    /* [hot] The id of a name. */
    pmtap_id (*intern)(const pmtap_host *host, const char *text, size_t length);

    /* Describes a "device", "track", "formula", "module" or "file". A track's parent is its device.
     * Processes of one host that give a device the same "uuid" attribute share it. */
    pmtap_id (*define)(const pmtap_host *host, const char *type, const char *name, pmtap_id parent,
                       const pmtap_attribute *attributes);

    /* Describes a metric. Describe one that was asked for and cannot count too, with a reason. */
    pmtap_id (*add_metric)(const pmtap_host *host, const pmtap_metric *metric);

    /* [open] Makes a cumulative, 64-bit PMTAP_U64 metric a thread counter. Returns its index in
     * thread_read's slots, counting from 0, or an error. */
    int (*add_slot)(const pmtap_host *host, pmtap_id metric);

    /* [hot] Names the innermost open region's call on a thread (0: the caller's). A token is never
     * reused; 0 means that no region is open. */
    uint64_t (*token)(const pmtap_host *host, uint32_t tid);

    /* [hot] From the first `phase` call until close, but not in thread_read. Totals are always
     * updated; PMTAP_E_FULL means that the timeline had no room, and the loss has been counted. */
    int (*emit)(const pmtap_host *host, const pmtap_record *record);

    /* [hot] Bytes that pmtap itself has written, so that I/O figures can leave them out;
     * UINT64_MAX while a write is under way. */
    uint64_t (*own_bytes_written)(const pmtap_host *host);

    /* The sum of all backends' bytes_read. */
    uint64_t (*own_bytes_read)(const pmtap_host *host);

    /* [hot] The number of the step that is under way. */
    uint64_t (*step)(const pmtap_host *host);
};

/* The backend ------------------------------------------------------------------------------ */

enum { PMTAP_IDLE = 1, PMTAP_WARMUP, PMTAP_ACTIVE };

typedef struct pmtap_phase {
    uint32_t size, state;
    uint64_t step;
} pmtap_phase;

/* Takes one name on offer, with a line about it or null. */
typedef void (*pmtap_offer)(void *listener, const char *name, const char *help);

/* Takes the state of one feature: what was found or went wrong, and what to do about it or null. */
typedef void (*pmtap_verdict)(void *listener, const char *feature, int status, const char *detail,
                              const char *cure);

enum {
    PMTAP_AUTO = 1,           /* harmless enough for backends = auto */
    PMTAP_FORK_REOPEN = 2,    /* open again in a forked child; otherwise never called there */
    PMTAP_OWN_DESCRIPTORS = 4 /* the backend's thread gets a descriptor table of its own, which
                                 starts empty and which the application cannot close */
};

/* Every callback is optional. One that fails logs its reason first. None is promised at exit,
 * because the process may be killed. */
typedef struct pmtap_backend {
    uint32_t size, abi_major, flags;
    uint32_t thread_bytes; /* state that the host provides, zeroed, for each measured thread */
    const char *name;      /* [a-z][a-z0-9]*: also the config section */
    const char *version;
    const pmtap_option *options;

    /* Without open, also in the pmtap command. May block and allocate, but must leave no trace.
     * check rejects each bad setting; it returns PMTAP_E_CONFIG if there was one, another error if
     * something that was asked for cannot work here. list offers the names that the option `key`
     * takes, if it takes names, or for "devices" those that are here. diagnose tries each feature,
     * whatever the settings. launch offers variables, as name and value, for the program that
     * `pmtap run` starts. */
    int (*check)(const pmtap_host *host);
    int (*list)(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener);
    void (*diagnose)(const pmtap_host *host, pmtap_verdict tell, void *listener);
    void (*launch)(const pmtap_host *host, pmtap_offer set, void *listener);

    /* On the application thread that starts recording, without a check before it. May allocate,
     * but the application waits: leave to start whatever waits for a device. Failure disables this
     * backend alone. */
    int (*open)(const pmtap_host *host, void **self);

    /* On an application thread, one at a time, possibly beside poll and flush: once when
     * recording starts, then whenever the state changes. Trace devices only while ACTIVE. */
    void (*phase)(void *self, const pmtap_phase *phase);

    /* On the backend's own thread, so they may block; where pmtap has no threads, on the one that
     * flushes. start runs once, first, and may allocate. No heap in poll. It runs after start, at
     * each deadline that it returns (0: never again) and before each flush. flush emits what the
     * vendor still holds. Measured threads may outlive close: free nothing that they use. */
    void (*start)(void *self);
    uint64_t (*poll)(void *self, uint64_t now_ns);
    void (*flush)(void *self);
    void (*close)(void *self);

    /* In the child of fork, and async-signal-safe: let go of inherited descriptors. */
    void (*forked)(void *self);

    /* On the measured thread, possibly inside a signal handler: no heap, no lock and no
     * cancellation point.
     * thread_open runs at its first region; if it fails, that thread goes unmeasured.
     * thread_step runs at its first region edge after a step, to rotate events.
     * thread_read runs at every edge and fills each slot with a raw, cumulative value; the host
     * only subtracts and adds, and counts the call as unmeasured if this fails.
     * region_edge comes in pairs; `name` is terminated and stays valid. */
    int (*thread_open)(void *self, void *thread, uint32_t tid);
    void (*thread_step)(void *self, void *thread, const pmtap_phase *phase);
    int (*thread_read)(void *self, void *thread, uint64_t *slots);
    void (*region_edge)(void *self, void *thread, int is_begin, uint64_t token, const char *name);
    void (*thread_close)(void *self, void *thread);

    /* On any thread: the bytes that this backend has taken with read(), for own_bytes_read. */
    uint64_t (*bytes_read)(void *self);
} pmtap_backend;

/* To link several plugins into a program, build each with -DPMTAP_PLUGIN_ENTRY=pmtap_plugin_NAME
 * and list those functions in pmtap_setup. */
#ifndef PMTAP_PLUGIN_ENTRY
#define PMTAP_PLUGIN_ENTRY pmtap_plugin_entry
#endif

/* Has no side effects. Returning null declines. */
__attribute__((visibility("default"))) const pmtap_backend *
PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major);

#ifdef __cplusplus
}
#endif
#endif
