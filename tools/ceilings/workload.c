#include "ceilings/workload.h"

#include <errno.h>
#include <sys/mman.h>

enum { KB = 1024, MB = KB * KB, HUGE_PAGE = 2 * MB };
enum { VECTORS_BYTES = MOST_VECTORS * WIDEST_VECTOR, ROUNDS = 4096 };

/* Of data. Each takes a hundred times as long as reading the clock, or more. */
static const size_t batch_bytes[CEILING_KINDS] = {[CEILING_L1] = 4 * (size_t)MB,
                                                  [CEILING_L2] = 2 * (size_t)MB,
                                                  [CEILING_L3] = MB / 2,
                                                  [CEILING_MEMORY] = MB / 4};

/* Huge pages spare the TLB, and spread the data evenly over a cache's sets. */
int workload_map(struct workload *workload, const struct kernels *kernels, const struct seat *seat)
{
    size_t bytes = 2 * (size_t)HUGE_PAGE + 3 * (size_t)VECTORS_BYTES;
    for (int kind = 0; kind < CEILING_KINDS; kind++)
        bytes += seat->bytes[kind];
    *workload = (struct workload){.kernels = kernels, .seat = seat};
    char *next = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (next == MAP_FAILED)
        return errno;
    madvise(next, bytes, MADV_HUGEPAGE);
    workload->mapping = next;
    workload->mapped_bytes = bytes;
    next += -(uintptr_t)next % HUGE_PAGE;
    for (int kind = 0; kind < CEILING_KINDS; next += seat->bytes[kind++])
        workload->data[kind] = next;
    workload->vectors[CEILING_DOUBLE] = next;
    workload->vectors[CEILING_SINGLE] = next + VECTORS_BYTES;
    workload->sums = next + 2 * (size_t)VECTORS_BYTES;
    return 0;
}

void workload_unmap(struct workload *workload)
{
    if (workload->mapping)
        munmap(workload->mapping, workload->mapped_bytes);
    workload->mapping = NULL;
}

/* Ones never become subnormal. The data is not zero, because some CPUs skip stores of zeros. */
void workload_fill(struct workload *workload)
{
    for (size_t i = 0; i < VECTORS_BYTES / sizeof(double); i++)
        ((double *)workload->vectors[CEILING_DOUBLE])[i] = 1;
    for (size_t i = 0; i < VECTORS_BYTES / sizeof(float); i++)
        ((float *)workload->vectors[CEILING_SINGLE])[i] = 1;
    for (int kind = 0; kind < CEILING_KINDS; kind++)
        for (size_t i = 0; i < workload->seat->bytes[kind] / sizeof(uint64_t); i++)
            ((uint64_t *)workload->data[kind])[i] = i + 1;
}

static uint64_t compute(const struct workload *workload, enum ceiling kind)
{
    const struct kernels *kernels = workload->kernels;
    const size_t size = kind == CEILING_DOUBLE ? sizeof(double) : sizeof(float);
    kernels->arithmetic[kind](workload->vectors[kind], ROUNDS);
    return kernels->vector_bytes / size * kernels->operations * ROUNDS;
}

/* Little data is gone through several times, and much data piece by piece. */
static uint64_t move(struct workload *workload, enum ceiling kind, enum pattern pattern)
{
    static const unsigned accesses[] = {
        [PATTERN_READ] = 1, [PATTERN_UPDATE] = 2, [PATTERN_COMBINE] = 3};
    const size_t arrays = pattern == PATTERN_COMBINE ? 2 : 1;
    const size_t all = workload->seat->bytes[kind], batch = batch_bytes[kind];
    const size_t done = workload->done[kind], piece = all - done < batch ? all - done : batch;
    const struct stream stream = {.a = workload->data[kind] + done / arrays,
                                  .b = workload->data[kind] + (all + done) / 2,
                                  .sums = workload->sums,
                                  .bytes = piece / arrays,
                                  .passes = all < batch ? batch / all : 1};
    workload->kernels->streams[pattern](&stream);
    workload->done[kind] = (done + piece) % all;
    return stream.bytes * stream.passes * accesses[pattern];
}

uint64_t workload_batch(struct workload *workload, enum ceiling kind, enum pattern pattern)
{
    return kind <= CEILING_SINGLE ? compute(workload, kind) : move(workload, kind, pattern);
}
