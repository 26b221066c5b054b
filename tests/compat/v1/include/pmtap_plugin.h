/* pmtap for backends: the specification. docs/plugins.md walks through an example, and
 * `pmtap check-plugin` tests a plugin against these rules.
 *
 * A plugin exports one function, which returns its table of callbacks; the host hands over its
 * services in another table, so a plugin never links to the core. It is never unloaded.
 *
 *     the command       check, list, diagnose, launch
 *     application       open -> phase ----------------> phase ...
 *     backend's thread            `-> start -> poll -> poll ... -> poll -> flush -> close
 *     measured thread             `-> thread_open -> thread_read ... -> thread_close
 *     child of fork     forked, and then open again if PMTAP_BACKEND_FORK_REOPEN
 *
 * Growth. A struct that leads with `size` only grows and goes by pointer. Its writer sets `size` to
 * its sizeof; its reader takes what lies past that as zero, unread. The other structs are frozen.
 * Every host has all of version 1.0; a later member will name the version that brought it. Lists of
 * constants grow too: ignore a flag or a phase that you do not know.
 *
 * Waiting. open, phase, forked and the callbacks on a measured thread run on the application's own
 * threads, where pmtap cannot interrupt them: ONE THAT HANGS, HANGS THE APPLICATION. There, wait
 * for a device or another process only up to patience_ns, or leave it to start.
 *
 * Ownership. The host copies what it is given before the call returns, except the strings and
 * options of the backend table, which must last. What it passes lasts for the call, unless stated.
 *
 * Manners. A plugin never exits, aborts, handles a signal, writes to stdout, or changes the locale
 * or an application thread's affinity or signal mask. It opens descriptors close-on-exec. It may
 * change errno. These rules and "no heap" bind its own code, with what that asks of the C library,
 * and not a vendor's library. */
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
enum {
    PMTAP_OPTION_TEXT,
    PMTAP_OPTION_SWITCH,
    PMTAP_OPTION_COUNT,
    PMTAP_OPTION_BYTES,
    PMTAP_OPTION_DURATION
};

/* A key of the backend's config section, [a-z][a-z0-9_]*. A list ends with a null key. */
typedef struct pmtap_option {
    const char *key;
    uint32_t type;
    const char *fallback, *help;
} pmtap_option;

enum { PMTAP_U64, PMTAP_I64, PMTAP_F64 };
/* A running total, which falls only where it wraps; an amount to add; a level. */
enum { PMTAP_METRIC_CUMULATIVE, PMTAP_METRIC_DELTA, PMTAP_METRIC_GAUGE };
enum { PMTAP_OF_THREAD, PMTAP_OF_PROCESS, PMTAP_OF_DEVICE, PMTAP_OF_NODE };

typedef struct pmtap_metric {
    uint32_t size;
    uint32_t type;      /* PMTAP_U64, PMTAP_I64 or PMTAP_F64 */
    uint32_t kind;      /* PMTAP_METRIC_CUMULATIVE, PMTAP_METRIC_DELTA or PMTAP_METRIC_GAUGE */
    uint32_t scope;     /* PMTAP_OF_* */
    const char *name;   /* as the user spelt it */
    const char *unit;   /* after scaling: "ns", "B", "J", "W", "%"; null for a plain count */
    double scale;       /* units per raw step; 0 means 1 */
    uint32_t bits;      /* where a cumulative value wraps; 0 means 64 */
    int32_t status;     /* PMTAP_OK, PMTAP_ESTIMATED, or the error that makes it absent */
    const char *reason; /* required if it is absent */
    /* For a multiplexed counter, the metrics that hold the time it was wanted and the time it
     * counted. The report scales by their ratio and does not show them. */
    pmtap_id enabled, running;
    /* {"by_region", "time"} on a cumulative metric of the node has the report count it once for
     * each node, and divide it among the processes that describe it and their regions. Only one of
     * them need sample it. */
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
    /* Values at end_ns, or since begin_ns. Emit each track's metric from one thread, in order. */
    PMTAP_RECORD_SAMPLE = 1,
    /* A kernel, copy or call. They may come in any order, and overlap. Both times 0: untimed. */
    PMTAP_RECORD_ACTIVITY,
    /* `correlation` belongs to `token`; before or after its activities. With a name and times it is
     * also the call that launched them: emit it on the thread that made the call. */
    PMTAP_RECORD_LINK,
    /* Counters that arrive apart from their activity; see pmtap_record. */
    PMTAP_RECORD_VALUES,
    /* The vendor lost `count` records; 0: an unknown number. */
    PMTAP_RECORD_LOSS,
    /* Where the thread whose tid is `correlation` was at begin_ns. It stands for `count` ns, and is
     * only on the timeline. Each value is a frame, innermost first: `metric` is a "module" from
     * define, and `word` an address in that file's own terms; or 0, and an address in the process.
     * A caller's address lies within its call. */
    PMTAP_RECORD_STACK
};

/* A stack's category: whether its outer frames are missing. */
enum { PMTAP_STACK_WHOLE, PMTAP_STACK_CUT };
enum { PMTAP_STACK_MAX = 128 }; /* frames */

/* What an activity is. */
enum {
    PMTAP_WORK_OTHER,
    PMTAP_WORK_KERNEL,
    PMTAP_WORK_COPY,
    PMTAP_WORK_FILL,
    PMTAP_WORK_COLLECTIVE
};

/* Totals are kept as records arrive, whatever room the timeline has: an activity's time and values
 * by its token's region, its name and its track. PMTAP_RECORD_VALUES add to the same totals: with a
 * name they are of one activity of that name, on a track or its device; without a name or
 * correlation, one measurement of the token's region itself. So that a lost one shows, announce it
 * at its start with no values, and set `count` in the record that brings them. What only a
 * correlation ties together needs the timeline. */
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
    uint32_t category; /* of an activity: PMTAP_WORK_KERNEL and so on */
} pmtap_record;

/* The host --------------------------------------------------------------------------------- */

enum {
    PMTAP_HOST_CHOSEN_BY_AUTO = 1, /* nobody named this backend: keep to harmless modes */
    PMTAP_HOST_NO_TIMELINE = 2     /* from open on: this process records only totals */
};

/* One per backend, valid until the process dies. Any thread may call a service, in any callback or
 * outside them, except as stated; [open] works only inside open. None uses the heap, but for
 * reject's call of `list`. [hot] also takes no lock or system call from a thread's second call on.
 * An id of 0 means that a table is full; it is safe to pass on. Ids last until close. */
typedef struct pmtap_host pmtap_host;
struct pmtap_host {
    uint32_t size, abi_major, flags;

    /* [hot] CLOCK_MONOTONIC. */
    uint64_t (*now_ns)(void);

    /* A key's value, else its fallback, else ""; null for a key that the backend does not list.
     * The text stays valid. The number is 0 or 1, a count, bytes or nanoseconds. */
    const char *(*option)(const pmtap_host *host, const char *key);
    uint64_t (*option_number)(const pmtap_host *host, const char *key);

    /* In check and open. Reports a bad setting, with the file and line it came from. If `word` is
     * given, the message reads "REASON 'WORD'" and suggests the nearest name that `list`, which it
     * calls, offers for `key`. */
    void (*reject)(const pmtap_host *host, const char *key, const char *reason, const char *word);

    /* Keeps one line in the recording, once; a process keeps 100. With a negative status it also
     * goes to stderr, unless another rank or the parent would say the same. */
    void (*log)(const pmtap_host *host, int status, const char *text);

    /* [open] Zeroed memory, aligned to 64 bytes and never freed; null if there is none. */
    void *(*reserve)(const pmtap_host *host, size_t bytes);

    /* [hot] The id of a name, which needs no terminator; that of "(other)" if there is no room. */
    pmtap_id (*intern)(const pmtap_host *host, const char *text, size_t length);

    /* Describes a "device", "track", "formula", "module" or "file". A track's parent is its device.
     * Processes of one host that give a device the same "uuid" attribute share it. */
    pmtap_id (*define)(const pmtap_host *host, const char *type, const char *name, pmtap_id parent,
                       const pmtap_attribute *attributes);

    /* Describes a metric. Describe one that was asked for and cannot count too, with a reason. */
    pmtap_id (*add_metric)(const pmtap_host *host, const pmtap_metric *metric);

    /* [open] Makes a cumulative, 64-bit PMTAP_U64 metric a thread counter. Returns its index in
     * thread_read's slots, counting from 0; PMTAP_E_FULL if there is no room or the id is 0;
     * PMTAP_E_CONFIG for another kind of metric, or a backend without thread_read. */
    int (*add_slot)(const pmtap_host *host, pmtap_id metric);

    /* [hot] Names the innermost open region's call on a thread (0: the caller's). A token is never
     * reused; 0 means that no region is open. */
    uint64_t (*token)(const pmtap_host *host, uint32_t tid);

    /* [hot] From the first `phase` call until close returns, but not in thread_read. Never retry:
     *   PMTAP_E_FULL    the loss has been counted. The timeline had no room, which costs no total,
     *                   or the thread is one more than max_threads;
     *   PMTAP_E_CONFIG  the record is malformed, and has been counted as such;
     *   PMTAP_E_GONE    nothing is being recorded. */
    int (*emit)(const pmtap_host *host, const pmtap_record *record);

    /* pmtap's share of the I/O that the kernel counts for the process, for a backend that measures
     * the application's. [hot] What the host has written; UINT64_MAX while a write is under way. */
    uint64_t (*own_bytes_written)(const pmtap_host *host);

    /* The same for reads: the sum of all open backends' bytes_read. */
    uint64_t (*own_bytes_read)(const pmtap_host *host);

    /* [hot] The number of the step that is under way, from 0. */
    uint64_t (*step)(const pmtap_host *host);

    /* How long a backend may keep the application waiting: half of io_timeout. */
    uint64_t patience_ns;

    /* From open on, and otherwise null and 0: the run_id setting, else the launcher's id for the
     * job step, else ""; and the number of ranks, or 0 if that is unknown. */
    const char *run_id;
    uint64_t rank_count;

    /* From open on, and otherwise null: the absolute path of the output directory, for files that
     * a vendor's library writes. It may not exist yet. The text stays valid. */
    const char *output;
};

/* The backend ------------------------------------------------------------------------------ */

enum { PMTAP_PHASE_IDLE = 1, PMTAP_PHASE_WARMUP, PMTAP_PHASE_ACTIVE };

typedef struct pmtap_phase {
    uint32_t size, state;
    uint64_t step;
} pmtap_phase;

/* Takes one name on offer, with a line about it or null. Call this and pmtap_verdict only inside
 * the callback that got them, on its thread, with its `listener`. */
typedef void (*pmtap_offer)(void *listener, const char *name, const char *help);

/* Takes the state of one feature: what was found or went wrong, and what to do about it or null. */
typedef void (*pmtap_verdict)(void *listener, const char *feature, int status, const char *detail,
                              const char *cure);

enum {
    PMTAP_BACKEND_AUTO = 1,        /* harmless enough for backends = auto */
    PMTAP_BACKEND_FORK_REOPEN = 2, /* open again in a forked child; otherwise never called there */
    /* The backend's thread gets a descriptor table of its own, which the application cannot close,
     * and which has nothing from open. Where the system denies that, poll is not called. */
    PMTAP_BACKEND_OWN_DESCRIPTORS = 4
};

/* Results of open that spare the program a cost. */
enum {
    PMTAP_OPEN_NO_THREAD = 2, /* there is no thread, and no start, poll, flush or close */
    PMTAP_OPEN_NO_EDGES = 4 /* thread_step and region_edge, which slow every edge, are not called */
};

/* Every callback is optional. One that returns int gives PMTAP_OK or an error, and says why, with
 * log or reject, before it fails. None is promised at exit, because the process may be killed. */
typedef struct pmtap_backend {
    uint32_t size, abi_major, flags;
    uint32_t thread_bytes; /* state for each measured thread: the host's, zeroed, aligned to 64 */
    const char *name;      /* [a-z][a-z0-9]*, at most 32: also the config section */
    const char *version;
    const pmtap_option *options;

    /* These four need no open, and run on one thread of the pmtap command; list also runs inside
     * reject. They may block and allocate, but leave no trace, such as an open descriptor.
     * check rejects each bad setting. It returns PMTAP_E_CONFIG if there was one, and another error
     *   if something that was asked for cannot work here.
     * list offers the names that the option `key` takes, if any; for "devices", those present.
     * diagnose tries each feature, whatever the settings, for `pmtap doctor`.
     * launch offers variables, as name and value, for the program that `pmtap run` starts. It runs
     *   after check, even one that failed: the program may be bound for other nodes. A warning that
     *   it logs is printed. */
    int (*check)(const pmtap_host *host);
    int (*list)(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener);
    void (*diagnose)(const pmtap_host *host, pmtap_verdict tell, void *listener);
    void (*launch)(const pmtap_host *host, pmtap_offer set, void *listener);

    /* On the application thread that starts recording, before pmtap has threads, and without a
     * check before it. May allocate, but the application waits, without a limit: see Waiting,
     * above. *self is the plugin's, and goes to each callback below. Failure disables this backend
     * alone; nothing is called after it, so first release what was taken. Success is PMTAP_OK, or
     * the sum of what these settings do not need: PMTAP_OPEN_NO_THREAD, PMTAP_OPEN_NO_EDGES. */
    int (*open)(const pmtap_host *host, void **self);

    /* On an application thread, which waits without a limit; one at a time, but possibly beside any
     * callback below. Once after open, before all of them, and then whenever the state changes. May
     * allocate. Trace devices only while ACTIVE. */
    void (*phase)(void *self, const pmtap_phase *phase);

    /* One at a time on the backend's own thread, so they may block: that delays no other backend,
     * and a flush or the exit waits only half of io_timeout for each answer. Where pmtap has no
     * threads, they run on the one that starts recording or flushes. All but poll may allocate.
     * start runs once, first, while the thread that starts recording waits as long for all
     *   backends together. Only here is it safe to call getenv or dlopen, or a library that does.
     * poll runs after start, when its deadline comes, and before each flush. It returns the next
     *   deadline, on the clock of now_ns, or 0 for never again. No heap.
     * flush emits what the vendor still holds. It runs at pmtap_flush, as exit begins (ahead of the
     *   exit handlers of libraries that open loaded), and before close.
     * close releases devices and descriptors. Measured threads may outlive it: free nothing that
     *   they use. If pmtap's start-up fails, it comes straight after open, on that thread, and open
     *   may come again. */
    void (*start)(void *self);
    uint64_t (*poll)(void *self, uint64_t now_ns);
    void (*flush)(void *self);
    void (*close)(void *self);

    /* In the child of fork, on its only thread; async-signal-safe, so no heap. Closes the inherited
     * descriptors, those of each measured thread too, and leaves the parent's devices alone. The
     * child gets no close or thread_close for what it inherited. With PMTAP_BACKEND_FORK_REOPEN,
     * open comes at its first event, and must describe everything again. */
    void (*forked)(void *self);

    /* On the measured thread, beside those of other threads, and possibly inside a signal handler:
     * no heap, no lock and no cancellation point. `thread` is its state, of thread_bytes.
     * thread_open runs at its first region. If it fails, the thread gets none of the others;
     *   PMTAP_E_ABSENT declines the thread, and needs no reason.
     * thread_step runs as it ends a step, or at its next region edge, to rotate events.
     * thread_read runs at every edge, if there are slots, and fills each with a raw, cumulative
     *   value. The host only subtracts and adds, and counts the call as unmeasured if this fails.
     * region_edge comes in pairs, outside the region's reads; `name` is terminated and stays valid.
     *   An exception to the rules above: where the user chose counters by region, it may call
     *   a vendor's library, which may lock and block, for a region that launched device work.
     * thread_close runs when the thread ends or finalizes pmtap.
     * A backend that is not PMTAP_BACKEND_AUTO may, if its manual says so, call a library that
     * allocates and locks in thread_open and thread_close. A thread's first region must then not be
     * in a signal handler. */
    int (*thread_open)(void *self, void *thread, uint32_t tid);
    void (*thread_step)(void *self, void *thread, const pmtap_phase *phase);
    int (*thread_read)(void *self, void *thread, uint64_t *slots);
    void (*region_edge)(void *self, void *thread, int is_begin, uint64_t token, const char *name);
    void (*thread_close)(void *self, void *thread);

    /* On any thread, at any time after open; no heap. The bytes that this backend has taken with
     * read(), from counters, /proc or /sys, which would otherwise count as the application's. */
    uint64_t (*bytes_read)(void *self);
} pmtap_backend;

/* To link a plugin into a program, build it with -DPMTAP_PLUGIN_ENTRY=pmtap_plugin_NAME and list
 * that function in pmtap_setup. If it has several source files, make the names that they share
 * local, or they may clash: -fvisibility=hidden, cc -r, objcopy --localize-hidden. Each of pmtap's
 * own backends comes ready to link, as lib/libpmtap-NAME.a with the entry pmtap_plugin_NAME. */
#ifndef PMTAP_PLUGIN_ENTRY
#define PMTAP_PLUGIN_ENTRY pmtap_plugin_entry
#endif

/* Has no side effects, and may be called more than once. Return the table whatever the host's
 * version: a host of another refuses it and names both. The argument serves a plugin that has a
 * table for each of several versions. Null declines, with no reason for the user. */
__attribute__((visibility("default"))) const pmtap_backend *
PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major);

#ifdef __cplusplus
}
#endif
#endif
