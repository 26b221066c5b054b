/* What the hook knows of its process, and when that starts to record. Until then its calls are
 * kept here, with their files in a small table of their own. */
#ifndef PMTAP_IO_PROCESS_H
#define PMTAP_IO_PROCESS_H

#include "files.h"
#include "function.h"

enum { DESCRIPTOR_LIMIT = 1 << 16, KEPT_CALLS = 256, EARLY_FILES = 64, LARGEST_PAGE = 1 << 16 };

/* Stand in for a file: calls on it are not recorded, or are recorded for their region alone. */
#define IGNORED ((pmtap_file *)1)
#define NAMELESS ((pmtap_file *)2)

enum phase { UNBORN, BEING_BORN, EARLY, ADOPTING, RECORDING, REFUSED };

struct call {
    struct function *function;
    pmtap_file *file;
    pmtap_file *source; /* of a copy, whose target is `file`; otherwise null */
    uint64_t bytes;
    uint64_t time;   /* its begin, or once it is kept its length */
    bool is_early;   /* and so timed in nanoseconds, and not in ticks */
    bool is_by_name; /* it alone earns a file no totals */
};

/* The kernel zeroes this in every kind of forked child. */
struct process {
    _Alignas(LARGEST_PAGE) _Atomic enum phase phase;
    const pmtap_files *room;
    struct files files, early_files;
    bool starts_late;
    uint64_t birth_ns;
    double ticks_per_ns;
    _Atomic uint64_t kept_count, kept_bytes;
    _Atomic uint32_t early_index[2 * EARLY_FILES], descriptor_end;
    struct {
        struct call call;
        atomic_bool is_whole;
    } kept[KEPT_CALLS];
    _Alignas(pmtap_file) char early_memory[EARLY_FILES * 512];
    pmtap_file *_Atomic descriptors[DESCRIPTOR_LIMIT]; /* null: not looked at yet */
};

extern __attribute__((visibility("hidden"))) struct process process;

/* While this thread may be the child of vfork, its parent's pid. */
extern __attribute__((visibility("hidden"))) THREAD_LOCAL int process_vforked_by;

/* Whether this is the child of vfork, which shares its parent's memory and must leave it alone. */
bool process_confirm_vfork(void);

static inline bool process_is_borrowed(void)
{
    return process_vforked_by && process_confirm_vfork();
}

bool process_catch_up(const pmtap_files *room);

/* Whether a call from here is to be recorded or kept. None of these functions changes errno. */
static inline bool process_admits(void)
{
    const pmtap_files *room = process_is_borrowed() ? NULL : pmtap_hook_files();
    return room && (process.phase == RECORDING || process_catch_up(room));
}

uint64_t process_now_ns(void);

/* Keeps a call that began early and has just ended, and starts to record if it is time. */
void process_keep(struct call *call);

/* Before an exit or an exec: starts to record if the kept calls are worth it. */
void process_settle(void);

#endif
