/* What the fake SDK's files share. */
#ifndef FAKE_ROCM_INSIDE_H
#define FAKE_ROCM_INSIDE_H

#include "fake.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MUST(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "fake SDK: not so: %s\n", #condition), abort()))
#define PUT(type, bytes, offset, value) \
    memcpy((char *)(bytes) + (offset), &(type){value}, sizeof(type))
#define MAY_FAIL()                            \
    do {                                      \
        int forced = forced_status(__func__); \
        if (forced)                           \
            return forced;                    \
    } while (0)

enum { LOCKED = 16, NO_HSA = 22, NO_ROOM = 29, BOTH_COUNTINGS = 31, OVER_HW_LIMIT = 38 };
enum { CONTEXT_LIMIT = 32, CHIP_LIMIT = 8, CPU_AGENT = 900, FIRST_GPU_AGENT = 1000 };

/* Structs of 64 and 168 bytes that callbacks take by value. */
struct callback_record {
    uint64_t words[8];
};
struct counted_dispatch {
    uint64_t words[21];
};

struct context {
    atomic_bool is_active;
    bool traces[2]; /* copies, kernels */
    void (*on_code_object)(struct callback_record, uint64_t *, void *);
    int (*on_id)(uint64_t, uint64_t, int, int, uint64_t, uint64_t *, void *);
    void (*on_dispatch)(struct counted_dispatch, uint64_t *, uint64_t *, void *);
    void (*on_counts)(struct counted_dispatch, void *, size_t, uint64_t, void *);
    void (*on_start)(uint64_t, uint64_t, int (*)(uint64_t, uint64_t), void *);
    void *start_data;
    uint64_t agent, config;
};

extern struct context contexts[CONTEXT_LIMIT];
extern atomic_bool is_configuring, has_runtime, is_torn_down;

int forced_status(const char *function);
const char *chip_of(uint64_t agent);
uint64_t sdk_now(void);
void submit(const struct work *work);

/* Writes the records of a configuration, of 40 bytes each, and returns their number. */
enum { MOST_RECORDS = 256 };
size_t write_counts(uint64_t config, uint64_t agent, uint64_t amount, void *records);
void add_to_device(unsigned device, uint64_t amount);
int start_device_counting(uint64_t context);
unsigned count_samples(void);

#endif
