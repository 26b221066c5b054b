/* What the trials find out, in memory that they share with the supervisor, so that a crash or a
 * kill loses nothing. It takes no lock and no heap. */
#ifndef PMTAP_CHECK_LEDGER_H
#define PMTAP_CHECK_LEDGER_H

#include <stdbool.h>
#include <stdint.h>

/* Where the plugin's code runs. A region's two edges are timed apart. */
enum callback {
    IN_NOTHING,
    IN_LOADING,
    IN_ENTRY,
    IN_CHECK,
    IN_LIST,
    IN_DIAGNOSE,
    IN_LAUNCH,
    IN_OPEN,
    IN_PHASE,
    IN_START,
    IN_POLL,
    IN_FLUSH,
    IN_CLOSE,
    IN_FORKED,
    IN_THREAD_OPEN,
    IN_THREAD_STEP,
    IN_THREAD_READ,
    IN_REGION_BEGIN,
    IN_REGION_END,
    IN_THREAD_CLOSE,
    IN_BYTES_READ,
    IN_FORK_HANDLERS,
    IN_EXIT,
    CALLBACKS
};

enum level { FAULT, NOTE, UNCHECKED, LEVELS };
enum { FINDING_LIMIT = 256, LANE_LIMIT = 64, TEXT_SIZE = 640 };

struct finding {
    bool is_complete;
    enum level level;
    char subject[48], text[TEXT_SIZE];
};

/* One thread's call in progress. */
struct lane {
    enum callback callback;
    uint64_t since_ns;
};

struct ledger {
    uint32_t finding_count;
    struct finding findings[FINDING_LIMIT];

    /* What earlier trials have learnt, for choosing later ones. */
    char title[128];
    bool is_usable, has_bad_settings, has_opened, has_hung;
    uint32_t flags, option_count, reservations;

    /* The trial in progress. */
    struct progress {
        char circumstance[160];
        bool has_finished, has_died_in_thread;
        enum callback died_in;
        uint32_t lane_count;
        struct lane lanes[LANE_LIMIT];
    } trial;
};

extern struct ledger *ledger;

bool ledger_create(void);

/* Keeps the first breach of each rule in each callback, with the trial's circumstance. */
void breach(enum level level, const char *rule, enum callback callback, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
bool has_breach(enum level level, const char *rule, enum callback callback);

/* Keeps each distinct text. */
void remark(enum level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints the findings and the verdict. True if there is no fault. */
bool ledger_print(void);

#endif
