/* One run of a profiled program: the kernels in its files, one after another, with their counters.
 */
#ifndef PMTAP_IMPORT_PASS_H
#define PMTAP_IMPORT_PASS_H

#include "import/source.h"
#include "import/table.h"

#define PASS_NO_NUMBER UINT64_MAX

/* Counters are numbered from 1, in each pass. */
struct pass_counter {
    char *name;
    const char *unit;
    bool is_level, has_values;
};

struct dispatch {
    uint32_t name; /* in the pass's kernel_names */
    uint32_t category, device, pid;
    uint64_t id, queue; /* or PASS_NO_NUMBER */
    uint64_t begin_ns, end_ns;
    bool is_timed;
    double *values; /* by counter - 1; NAN where there is none */
    size_t value_count;
};

/* What a format makes of a file's columns. */
struct layout {
    size_t name, type, core, device, queue, id, pid, begin, end, duration;
    size_t counter_name, counter_value;
    struct counter_column {
        size_t column;
        uint32_t counter;
        int shift;
        bool may_be_text; /* it may be a column of the user's own */
        size_t only_with; /* it means something only where this column, if any, is not 0 */
    } * counters;
    size_t counter_count;
};

struct pass {
    struct lines paths;
    const struct source_options *options;
    struct names *kernel_names; /* shared with the other passes */
    const struct format *format;
    struct pass_counter *counters;
    struct names counter_keys;
    bool may_lack_times;

    /* Doubts about the files, as messages, or null. */
    char *rounded_value, *first_untimed, *unended_row;

    /* The reading under way. */
    struct table table;
    struct layout layout;
    struct dispatch dispatch;
    size_t next_path;
    bool holds_row;
    struct map seen;
};

struct format {
    const char *backend, *name, *device_noun, *queue_noun;
    enum source_clock clock;
    bool (*recognises)(const struct table *table);
    void (*read_header)(struct pass *pass);

    /* From the row at hand. To read on, it sets holds_row if it ends at another dispatch's row. */
    void (*read_dispatch)(struct pass *pass);

    /* After the first reading; may be null. */
    void (*name_counters)(struct pass *pass);
};

extern const struct format rocprof_wide, rocprof_long, ascend_summary;

/* Reads into pass->dispatch. False at the end or an error. */
bool pass_next(struct pass *pass);

/* Ends a reading, so that another can begin, and returns its error or null. */
char *pass_rewind(struct pass *pass);
void pass_free(struct pass *pass);

/* 0 if there is no such counter, or it has no value in any row. */
uint32_t pass_find_counter(const struct pass *pass, const char *name);

/* For formats. */
uint32_t pass_add_counter(struct pass *pass, const char *name, const char *unit, bool is_level);
void pass_rename_counter(struct pass *pass, uint32_t counter, const char *name);
void pass_read_value(struct pass *pass, const struct counter_column *column, double *value);
double *pass_value(struct pass *pass, uint32_t counter);

/* The number at the end of a cell such as "Agent 2", or PASS_NO_NUMBER. */
uint64_t pass_read_id(struct pass *pass, size_t column, uint64_t limit);

#endif
