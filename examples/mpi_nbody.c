/* Gravity among many bodies with MPI, marked up for pmtap. Its load is uneven.
 *
 *     mpicc -O2 mpi_nbody.c -I../include ../build/lib/libpmtap.a -pthread -ldl -lm -o mpi_nbody
 *     mpirun -n 2 pmtap run --hook mpi -o runs/nbody -- ./mpi_nbody [--interleave] [BODIES [STEPS]]
 *
 * Each pair is computed once, by the rank that has the first of its two bodies. So with the bodies
 * dealt out in blocks, the first rank has most of the pairs. --interleave deals them out in turn.
 * docs/mpi.md finds the fault and predicts what the fix gains. */
#include <math.h>
#include <mpi.h>
#include <pmtap.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { AXES = 3, DEFAULT_BODIES = 2000, DEFAULT_STEPS = 200, LARGEST_NUMBER = 1000000 };
static const double time_step = 1e-3, softening = 1e-2;

/* Every rank has all the bodies, which share a mass of 1. */
struct bodies {
    int count;
    double (*position)[AXES], (*velocity)[AXES], (*force)[AXES];
};

/* The bodies whose pairs a rank computes. */
struct share {
    int first, end, stride;
};

static void *allocate(int count)
{
    void *memory = calloc((size_t)count, sizeof(double[AXES]));
    if (!memory) {
        perror("mpi_nbody");
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
    return memory;
}

/* At rest, spread evenly over a cube. */
static struct bodies make_bodies(int count)
{
    struct bodies bodies = {count, allocate(count), allocate(count), allocate(count)};
    const double strides[AXES] = {sqrt(2), sqrt(3), sqrt(5)};
    for (int i = 0; i < count; i++)
        for (int axis = 0; axis < AXES; axis++)
            bodies.position[i][axis] = fmod(i * strides[axis], 1);
    return bodies;
}

static struct share deal_out(int count, int rank, int ranks, bool interleaves)
{
    if (interleaves)
        return (struct share){rank, count, ranks};
    return (struct share){(int)((long long)count * rank / ranks),
                          (int)((long long)count * (rank + 1) / ranks), 1};
}

static void attract_later_bodies(const struct bodies *bodies, int i)
{
    double x = bodies->position[i][0], y = bodies->position[i][1], z = bodies->position[i][2];
    double sum_x = 0, sum_y = 0, sum_z = 0;
    for (int j = i + 1; j < bodies->count; j++) {
        const double *other = bodies->position[j];
        double dx = other[0] - x, dy = other[1] - y, dz = other[2] - z;
        double square = dx * dx + dy * dy + dz * dz + softening;
        double strength = 1 / (bodies->count * square * sqrt(square));
        sum_x += strength * dx;
        sum_y += strength * dy;
        sum_z += strength * dz;
        bodies->force[j][0] -= strength * dx;
        bodies->force[j][1] -= strength * dy;
        bodies->force[j][2] -= strength * dz;
    }
    bodies->force[i][0] += sum_x;
    bodies->force[i][1] += sum_y;
    bodies->force[i][2] += sum_z;
}

static void advance(const struct bodies *bodies, struct share share)
{
    PMTAP_BEGIN("forces");
    memset(bodies->force, 0, (size_t)bodies->count * sizeof *bodies->force);
    for (int i = share.first; i < share.end; i += share.stride)
        attract_later_bodies(bodies, i);
    PMTAP_END("forces");

    PMTAP_BEGIN("sum");
    MPI_Allreduce(MPI_IN_PLACE, bodies->force, AXES * bodies->count, MPI_DOUBLE, MPI_SUM,
                  MPI_COMM_WORLD);
    PMTAP_END("sum");

    PMTAP_BEGIN("move");
    for (int i = 0; i < bodies->count; i++) {
        for (int axis = 0; axis < AXES; axis++) {
            bodies->velocity[i][axis] += time_step * bodies->force[i][axis];
            bodies->position[i][axis] += time_step * bodies->velocity[i][axis];
        }
    }
    PMTAP_END("move");
}

static double kinetic_energy(const struct bodies *bodies)
{
    double sum = 0;
    for (int i = 0; i < bodies->count; i++)
        for (int axis = 0; axis < AXES; axis++)
            sum += bodies->velocity[i][axis] * bodies->velocity[i][axis];
    return sum / (2 * bodies->count);
}

/* 0 if it is no number in range. */
static int number_in(const char *word)
{
    char *end;
    long number = strtol(word, &end, 10);
    return *end || number < 1 || number > LARGEST_NUMBER ? 0 : (int)number;
}

int main(int argc, char **argv)
{
    bool interleaves = argc > 1 && strcmp(argv[1], "--interleave") == 0;
    int first = 1 + interleaves;
    int count = argc > first ? number_in(argv[first]) : DEFAULT_BODIES;
    int steps = argc > first + 1 ? number_in(argv[first + 1]) : DEFAULT_STEPS;
    if (!count || !steps || argc > first + 2) {
        fprintf(stderr, "usage: mpi_nbody [--interleave] [BODIES [STEPS]], each from 1 to %d\n",
                LARGEST_NUMBER);
        return 2;
    }
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    struct bodies bodies = make_bodies(count);
    for (int step = 0; step < steps; step++) {
        advance(&bodies, deal_out(count, rank, ranks, interleaves));
        pmtap_step();
    }
    if (rank == 0)
        printf("kinetic energy after %d steps: %.6g\n", steps, kinetic_energy(&bodies));
    free(bodies.position);
    free(bodies.velocity);
    free(bodies.force);
    MPI_Finalize();
    return 0;
}
