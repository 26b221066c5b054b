/* pmtap for applications: mark regions, and add counts, tags and steps to them.
 *
 *     cc app.c -Iinclude build/lib/libpmtap.a -pthread -ldl
 *
 * Nothing is recorded until `pmtap run` starts the program, PMTAP_CONFIG or PMTAP_OUTPUT is set,
 * or the program calls pmtap_init. Any thread may call any function. None changes errno or the
 * floating-point flags, or sets off a floating-point trap.
 * With -DPMTAP_DISABLE every call compiles to nothing and no library is needed. */
#ifndef PMTAP_H
#define PMTAP_H

#include <stddef.h>
#include <stdint.h>

/* Within a major version, all that these headers declare only grows. */
#define PMTAP_VERSION "1.0.0"
#define PMTAP_VERSION_MAJOR 1
#define PMTAP_VERSION_MINOR 0
#define PMTAP_VERSION_PATCH 0
#define PMTAP_VERSION_NUMBER \
    (PMTAP_VERSION_MAJOR * 1000000 + PMTAP_VERSION_MINOR * 1000 + PMTAP_VERSION_PATCH)

/* A name or text may hold any bytes. A longer one is cut to this length, and the report says so. */
#define PMTAP_NAME_MAX 4096

/* One list of declarations serves both builds: PMTAP_IF_DISABLED_ gives the disabled build's body.
 */
#ifdef PMTAP_DISABLE
#define PMTAP_API static inline __attribute__((unused))
#define PMTAP_IF_DISABLED_(...) \
    {                           \
        __VA_ARGS__             \
    }                           \
    struct pmtap_site
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#else
#define PMTAP_API __attribute__((visibility("default")))
#define PMTAP_IF_DISABLED_(...)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Results of calls, and the standing of measured values. Failures are negative. */
enum {
    PMTAP_OK = 0,
    PMTAP_ESTIMATED = 1,      /* there is a value, but it is scaled or incomplete */
    PMTAP_E_FAILED = -1,      /* for no reason below */
    PMTAP_E_ABSENT = -2,      /* no such device, event, region or library */
    PMTAP_E_DENIED = -3,      /* not permitted */
    PMTAP_E_BUSY = -4,        /* in use, or already started */
    PMTAP_E_UNSUPPORTED = -5, /* present, but not in a version or mode that works */
    PMTAP_E_CONFIG = -6,      /* a setting or an argument is wrong */
    PMTAP_E_FULL = -7,        /* out of buffer or table space */
    PMTAP_E_GONE = -8         /* not recording, or no longer */
};

/* Regions ------------------------------------------------------------------------------------
 * Regions nest on each thread. An end that names a region further down the stack closes those
 * above it as unfinished; one that names no open region is counted and ignored.
 * PMTAP_BEGIN, PMTAP_END and PMTAP_SCOPE, at the end of this file, are the fast forms. */

/* The name is copied. The _n forms take a length and need no terminator. */
PMTAP_API void pmtap_begin(const char *name) PMTAP_IF_DISABLED_();
PMTAP_API void pmtap_end(const char *name) PMTAP_IF_DISABLED_();
PMTAP_API void pmtap_begin_n(const char *name, size_t length) PMTAP_IF_DISABLED_();
PMTAP_API void pmtap_end_n(const char *name, size_t length) PMTAP_IF_DISABLED_();

/* A name looked up once. It may be made before recording starts, and stays valid across fork. */
typedef uint32_t pmtap_id;
PMTAP_API pmtap_id pmtap_region(const char *name) PMTAP_IF_DISABLED_(return 0;);
PMTAP_API pmtap_id pmtap_region_n(const char *name, size_t length) PMTAP_IF_DISABLED_(return 0;);
PMTAP_API void pmtap_enter(pmtap_id region) PMTAP_IF_DISABLED_();
PMTAP_API void pmtap_leave(pmtap_id region) PMTAP_IF_DISABLED_();

/* Puts a worker thread's region under its master's call path: the master takes pmtap_context(),
 * and each worker begins with it and ends as usual. */
typedef uint64_t pmtap_path;
PMTAP_API pmtap_path pmtap_context(void) PMTAP_IF_DISABLED_(return 0;);
PMTAP_API void pmtap_begin_in(pmtap_path context, const char *name) PMTAP_IF_DISABLED_();
PMTAP_API void pmtap_enter_in(pmtap_path context, pmtap_id region) PMTAP_IF_DISABLED_();

/* A span need not nest and may end on another thread. It has time but no counters. Zeros are a
 * span whose end does nothing. */
typedef struct pmtap_span {
    uint64_t opaque[2];
} pmtap_span;
PMTAP_API pmtap_span pmtap_span_begin(const char *name)
    PMTAP_IF_DISABLED_(pmtap_span none = {{0, 0}}; return none;);
PMTAP_API void pmtap_span_end(pmtap_span span) PMTAP_IF_DISABLED_();

/* Annotations ------------------------------------------------------------------------------- */

/* Adds to a sum in the innermost open region. The report shows it as a rate. An amount that is not
 * finite, or would make the sum so, is counted as a bad argument and left out. */
PMTAP_API void pmtap_count(const char *name, double amount) PMTAP_IF_DISABLED_();

/* Labels this call of the innermost open region on the timeline. */
PMTAP_API void pmtap_tag_int(const char *key, int64_t value) PMTAP_IF_DISABLED_();
PMTAP_API void pmtap_tag_str(const char *key, const char *value) PMTAP_IF_DISABLED_();

/* A level that changes over time, such as a residual. */
PMTAP_API void pmtap_gauge(const char *name, double value) PMTAP_IF_DISABLED_();

/* An instant on the timeline. */
PMTAP_API void pmtap_mark(const char *text) PMTAP_IF_DISABLED_();

/* Control ----------------------------------------------------------------------------------- */

/* Ends a step and drives the schedule. Step 0 runs from start-up to the first call. */
PMTAP_API void pmtap_step(void) PMTAP_IF_DISABLED_();

/* Stop and restart the timeline and device tracing, for all threads. Totals go on. */
PMTAP_API void pmtap_pause(void) PMTAP_IF_DISABLED_();
PMTAP_API void pmtap_resume(void) PMTAP_IF_DISABLED_();

/* Writes all that is recorded so far, waiting at most io_timeout. */
PMTAP_API int pmtap_flush(void) PMTAP_IF_DISABLED_(return PMTAP_OK;);

/* For launchers that pmtap does not know. A size of 0 means unknown. */
PMTAP_API void pmtap_set_rank(int rank, int size) PMTAP_IF_DISABLED_();

/* Starts recording now. With a null path the settings come from the environment alone.
 * PMTAP_E_CONFIG: a setting was wrong and has been reported on stderr; recording has started
 * without it unless `strict` is on. PMTAP_E_BUSY: already recording. */
PMTAP_API int pmtap_init(const char *config_path) PMTAP_IF_DISABLED_(return PMTAP_OK;);

/* Ends the recording for good; later calls do nothing. A normal exit does the same. */
PMTAP_API int pmtap_finalize(void) PMTAP_IF_DISABLED_(return PMTAP_OK;);

/* Totals of the finished calls of every region of that name, over all threads, with recursion
 * counted once. `metric` names a counter or a pmtap_count for `value`, or is null. A count is
 * summed as it is made, so it includes open calls. PMTAP_ESTIMATED: `value` is scaled or
 * incomplete. PMTAP_E_ABSENT: no such region, or the metric was not measured in it. Not for hot
 * loops. The struct is frozen: a further figure will be a `metric`, which can be absent. */
typedef struct pmtap_totals {
    uint64_t calls, time_ns;
    double value;
} pmtap_totals;
PMTAP_API int pmtap_read(const char *region, const char *metric, pmtap_totals *totals)
    PMTAP_IF_DISABLED_(pmtap_totals none = {0, 0, 0}; if (totals) *totals = none;
                       return PMTAP_E_GONE;);

/* Embedded use ------------------------------------------------------------------------------ */

struct pmtap_backend;
typedef const struct pmtap_backend *(*pmtap_entry)(uint32_t host_abi_major);

/* Each field that is set replaces one thing that pmtap would take from the system. With all of
 * them set, it uses no heap, thread or dlopen, and writes no file. Zero the other fields. */
typedef struct pmtap_setup {
    size_t size;             /* sizeof(pmtap_setup), which only grows */
    const char *config_text; /* instead of config files and PMTAP_* variables */
    void *memory;            /* for every table and buffer; it must outlive all threads */
    size_t memory_size;
    /* Appends to the recording and returns 0, or an errno value. pmtap then starts no thread:
     * this is called from flush and finalize, and on a full buffer if when_full = wait. */
    int (*write)(void *sink, const void *bytes, size_t length);
    void *sink;
    const pmtap_entry *plugins; /* linked-in backends, ending with a null */
} pmtap_setup;

/* As pmtap_init. PMTAP_E_FULL: `memory` is too small; stderr says how much another try needs.
 * PMTAP_E_UNSUPPORTED: a field is set that is newer than the copy of pmtap which records for this
 * process, and nothing has started. */
PMTAP_API int pmtap_init_ex(const pmtap_setup *setup) PMTAP_IF_DISABLED_(return PMTAP_OK;);

/* The fast forms ----------------------------------------------------------------------------
 * They take string literals only. PMTAP_SCOPE ends its region when the block is left. */
#ifdef PMTAP_DISABLE

#pragma GCC diagnostic pop
#define PMTAP_BEGIN(name) ((void)sizeof("" name ""))
#define PMTAP_END(name) ((void)sizeof("" name ""))
#define PMTAP_SCOPE(name) ((void)sizeof("" name ""))

#else

#define PMTAP_BEGIN(name) PMTAP_AT_SITE_(pmtap_site_begin_if_on_, name)
#define PMTAP_END(name) PMTAP_AT_SITE_(pmtap_site_end_if_on_, name)
#define PMTAP_SCOPE(name) PMTAP_SCOPE_NUMBERED_(name, __COUNTER__)

/* The rest is what those macros expand to, and not for direct use. Compiled programs hold it, so it
 * is frozen: the site, which pmtap gives its `id` at first use; the flag; and the two functions. */
typedef struct pmtap_site {
    pmtap_id id;
    uint32_t length;
    const char *name;
} pmtap_site;

PMTAP_API extern int pmtap_is_off; /* set only once a call has found that nothing records */
PMTAP_API void pmtap_site_begin(pmtap_site *site);
PMTAP_API void pmtap_site_end(pmtap_site *site);

static inline pmtap_site *pmtap_site_begin_if_on_(pmtap_site *site)
{
    if (!__atomic_load_n(&pmtap_is_off, __ATOMIC_RELAXED))
        pmtap_site_begin(site);
    return site;
}

static inline void pmtap_site_end_if_on_(pmtap_site *site)
{
    if (!__atomic_load_n(&pmtap_is_off, __ATOMIC_RELAXED))
        pmtap_site_end(site);
}

static inline void pmtap_scope_end_(pmtap_site *const *site)
{
    pmtap_site_end_if_on_(*site);
}

#define PMTAP_SITE_(variable, name) \
    static pmtap_site variable = {0, sizeof("" name "") - 1, "" name ""}
#define PMTAP_AT_SITE_(call, name)      \
    do {                                \
        PMTAP_SITE_(pmtap_site_, name); \
        call(&pmtap_site_);             \
    } while (0)
#define PMTAP_SCOPE_NUMBERED_(name, number) PMTAP_SCOPE_(name, number)
#define PMTAP_SCOPE_(name, number)                                                              \
    PMTAP_SITE_(pmtap_site_##number, name);                                                     \
    pmtap_site *const pmtap_scope_##number __attribute__((cleanup(pmtap_scope_end_), unused)) = \
        pmtap_site_begin_if_on_(&pmtap_site_##number)

#endif

#ifdef __cplusplus
}
#endif
#endif
