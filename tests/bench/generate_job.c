/* generate_job DIR RANKS RANKS_PER_HOST STEPS
 *
 * Writes the recordings of a simulated solver. In each step every rank sends to four neighbours and
 * joins one allreduce. The middle rank is slow in "forces", and each host has a clock of its own.
 */
#include "forged_file.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { NEIGHBOURS = 4, HALO_BYTES = 32768, CHANNEL = 1 };
enum { CALL_NS = 1000, LATENCY_NS = 3000, PHASE_NS = 400000, SETUP_NS = 5000000 };

static const char *const setup[] = {"read_input", "partition", "allocate", "build_lists"};
static const char *const forces[] = {"pairs", "bonds", "angles", "long_range"};
static const char *const update[] = {"integrate", "constrain", "thermostat", "observe"};
enum { PARTS = 4 };

static struct {
    uint32_t ranks, per_host, steps;
    uint64_t *step_begins; /* in true time; one more than there are steps */
} job;

struct rank {
    struct forged_file file;
    uint32_t number;
    int64_t drift_ppm;
    uint64_t now; /* true time */
};

static uint64_t scatter(uint64_t seed, uint64_t range)
{
    seed = (seed + 1) * 0x9e3779b97f4a7c15u;
    return ((seed ^ seed >> 29) * 0xbf58476d1ce4e5b9u >> 32) % range;
}

/* Directions come in opposite pairs. */
static uint32_t neighbour(uint32_t rank, uint32_t direction)
{
    uint32_t distance = direction < 2 || job.per_host >= job.ranks ? 1 : job.per_host;
    return (rank + (direction % 2 ? job.ranks - distance : distance)) % job.ranks;
}

static uint64_t force_part_ns(uint32_t rank, uint32_t step)
{
    uint64_t ns = PHASE_NS + scatter((uint64_t)rank << 32 | step, PHASE_NS / 20);
    return rank == job.ranks / 2 ? ns + PHASE_NS / 2 : ns;
}

/* These three count from the start of the step. */
static uint64_t all_sent(uint32_t rank, uint32_t step)
{
    return PARTS * force_part_ns(rank, step) + 2UL * NEIGHBOURS * CALL_NS;
}

static uint64_t all_received(uint32_t rank, uint32_t step)
{
    uint64_t latest = all_sent(rank, step);
    for (uint32_t direction = 0; direction < NEIGHBOURS; direction++) {
        uint64_t sent = all_sent(neighbour(rank, direction), step);
        latest = sent > latest ? sent : latest;
    }
    return latest + LATENCY_NS;
}

static uint64_t all_reduced(uint32_t step)
{
    uint64_t latest = 0;
    for (uint32_t rank = 0; rank < job.ranks; rank++) {
        uint64_t received = all_received(rank, step);
        latest = received > latest ? received : latest;
    }
    return latest + PHASE_NS + 10UL * LATENCY_NS;
}

static uint64_t own_ns(const struct rank *rank)
{
    return rank->file.process.start_ns + rank->now +
           (uint64_t)((int64_t)rank->now * rank->drift_ppm / 1000000);
}

static void begin(struct rank *rank, const char *name)
{
    forged_begin(&rank->file, own_ns(rank), name);
}

static void end(struct rank *rank)
{
    forged_end(&rank->file, own_ns(rank));
}

static void compute(struct rank *rank, const char *name, const char *const *parts, uint64_t part_ns)
{
    begin(rank, name);
    for (size_t i = 0; i < PARTS; i++) {
        begin(rank, parts[i]);
        rank->now += part_ns;
        end(rank);
    }
    end(rank);
}

static void call(struct rank *rank, const char *name, uint64_t until, const pmtap_message *messages,
                 size_t count)
{
    begin(rank, name);
    rank->now = until;
    forged_message(&rank->file, own_ns(rank), NULL);
    for (size_t i = 0; i < count; i++)
        forged_message(&rank->file, own_ns(rank), &messages[i]);
    end(rank);
}

static void exchange_halos(struct rank *rank, uint32_t step)
{
    pmtap_message ends[2 * NEIGHBOURS];
    begin(rank, "halo");
    for (uint32_t i = 0; i < 2 * NEIGHBOURS; i++) {
        bool is_send = i >= NEIGHBOURS;
        uint32_t direction = i % NEIGHBOURS;
        ends[i] = (pmtap_message){.kind = is_send ? PMTAP_MESSAGE_SEND : PMTAP_MESSAGE_RECEIVE,
                                  .flags = PMTAP_MESSAGE_IS_PENDING,
                                  .channel = CHANNEL,
                                  .peer = neighbour(rank->number, direction),
                                  .tag = is_send ? direction : direction ^ 1,
                                  .sequence = step + 1,
                                  .bytes = HALO_BYTES};
        uint64_t started = own_ns(rank) + 1;
        call(rank, is_send ? "MPI_Isend" : "MPI_Irecv", rank->now + CALL_NS, &ends[i], is_send);
        ends[i].flags = 0;
        ends[i].started = started;
    }
    call(rank, "MPI_Waitall", job.step_begins[step] + all_received(rank->number, step), ends,
         2UL * NEIGHBOURS);
    end(rank);
}

static void take_step(struct rank *rank, uint32_t step)
{
    begin(rank, "step");
    compute(rank, "forces", forces, force_part_ns(rank->number, step));
    exchange_halos(rank, step);
    compute(rank, "update", update, PHASE_NS / PARTS);
    const pmtap_message reduction = {.kind = PMTAP_MESSAGE_ALL_TO_ALL,
                                     .channel = CHANNEL,
                                     .tag = rank->number,
                                     .sequence = step + 1,
                                     .bytes = 8,
                                     .members = job.ranks};
    call(rank, "MPI_Allreduce", job.step_begins[step + 1], &reduction, 1);
    end(rank);
}

static bool write_rank(const char *directory, uint32_t number)
{
    static struct rank rank;
    uint32_t host = number / job.per_host;
    char path[PATH_MAX], host_name[32];
    snprintf(host_name, sizeof host_name, "node%04u", host);
    snprintf(path, sizeof path, "%s/%s-rank%u.pmtap", directory, host_name, number);
    rank = (struct rank){.number = number, .drift_ppm = (int64_t)scatter(host, 41) - 20};
    const struct forged_process process = {host_name,
                                           "job",
                                           number,
                                           job.ranks,
                                           .start_ns = 1000000 * (1 + scatter(host, 1000000)),
                                           .start_realtime_ns =
                                               1700000000000000000 + scatter(host, 2000000)};
    bool is_written = forged_open(&rank.file, path, process);
    if (is_written) {
        compute(&rank, "setup", setup, SETUP_NS / PARTS);
        begin(&rank, "solve");
        for (uint32_t step = 0; step < job.steps; step++)
            take_step(&rank, step);
        end(&rank);
        is_written = forged_close(&rank.file);
    }
    if (!is_written)
        perror(path);
    return is_written;
}

int main(int argc, char **argv)
{
    uint32_t *const numbers[] = {&job.ranks, &job.per_host, &job.steps};
    for (int i = 0; argc == 5 && i < 3; i++)
        *numbers[i] = (uint32_t)strtoul(argv[2 + i], NULL, 10);
    if (job.ranks < 2 || !job.per_host || !job.steps) {
        fputs("Usage: generate_job DIR RANKS RANKS_PER_HOST STEPS\n", stderr);
        return 2;
    }
    job.step_begins = calloc((size_t)job.steps + 1, sizeof *job.step_begins);
    if (!job.step_begins)
        return 1;
    job.step_begins[0] = SETUP_NS;
    for (uint32_t step = 0; step < job.steps; step++)
        job.step_begins[step + 1] = job.step_begins[step] + all_reduced(step);
    mkdir(argv[1], 0777);
    for (uint32_t rank = 0; rank < job.ranks; rank++)
        if (!write_rank(argv[1], rank))
            return 1;
    return 0;
}
