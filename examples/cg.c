/* Conjugate gradients with OpenMP, marked up for pmtap.
 *
 *     cc -O2 -fopenmp cg.c -I../include ../build/lib/libpmtap.a -pthread -ldl -lm -o cg
 *     pmtap run -o runs/cg -- ./cg [SIDE]
 *     pmtap ceilings -o runs/cg/node.ceilings
 *     pmtap report runs/cg
 *
 * It solves one implicit step of heat flow in a cube of SIDE^3 points, with a 27-point stencil and
 * a known solution, and fails unless it finds that solution. With -DPMTAP_DISABLE it needs no
 * libpmtap.a. */
#include <math.h>
#include <omp.h>
#include <pmtap.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SIDE = 80, LARGEST_SIDE = 400, STENCIL_POINTS = 27, MOST_ITERATIONS = 200 };
static const double wanted_residual = 1e-10, allowed_error = 1e-6;

/* Compressed sparse rows. */
struct matrix {
    int rows;
    int *row_starts, *columns;
    double *values;
};

/* The rows that one thread works on. */
struct share {
    int first, end;
};

/* What the threads of a solve have in common. */
struct solver {
    const struct matrix *a;
    double *x, *residual, *direction, *image;
    double *squares, *curvatures; /* each thread's part of the two dot products */
};

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) {
        perror("cg");
        exit(1);
    }
    return memory;
}

/* The report turns these sums into rates, and with `pmtap ceilings` into a roofline. */
static void count_work(double flops, double bytes)
{
    pmtap_count("flops", flops);
    pmtap_count("bytes", bytes);
}

static struct matrix assemble(int side)
{
    PMTAP_SCOPE("assemble");
    const int rows = side * side * side;
    const size_t most_entries = (size_t)rows * STENCIL_POINTS;
    struct matrix a = {rows, allocate((size_t)rows + 1, sizeof(int)),
                       allocate(most_entries, sizeof(int)), allocate(most_entries, sizeof(double))};
    int entries = 0;
    for (int row = 0; row < rows; row++) {
        const int x = row % side, y = row / side % side, z = row / side / side;
        for (int point = 0; point < STENCIL_POINTS; point++) {
            const int i = x + point % 3 - 1, j = y + point / 3 % 3 - 1, k = z + point / 9 - 1;
            if (i < 0 || j < 0 || k < 0 || i == side || j == side || k == side)
                continue;
            a.columns[entries] = (k * side + j) * side + i;
            a.values[entries++] = point == STENCIL_POINTS / 2 ? STENCIL_POINTS : -1;
        }
        a.row_starts[row + 1] = entries;
    }
    return a;
}

/* y = A x */
static void multiply(struct share mine, const struct matrix *a, const double *x, double *y)
{
    PMTAP_SCOPE("multiply");
    for (int row = mine.first; row < mine.end; row++) {
        double sum = 0;
        for (int entry = a->row_starts[row]; entry < a->row_starts[row + 1]; entry++)
            sum += a->values[entry] * x[a->columns[entry]];
        y[row] = sum;
    }
    const double entries = a->row_starts[mine.end] - a->row_starts[mine.first];
    count_work(2 * entries, 12 * entries + 20.0 * (mine.end - mine.first));
}

/* y = a x + b y */
static void update(struct share mine, double a, const double *x, double b, double *y)
{
    PMTAP_SCOPE("update");
    for (int i = mine.first; i < mine.end; i++)
        y[i] = a * x[i] + b * y[i];
    count_work(3.0 * (mine.end - mine.first), 24.0 * (mine.end - mine.first));
}

static double dot(struct share mine, const double *x, const double *y)
{
    PMTAP_SCOPE("dot");
    double sum = 0;
    for (int i = mine.first; i < mine.end; i++)
        sum += x[i] * y[i];
    count_work(2.0 * (mine.end - mine.first), (x == y ? 8.0 : 16.0) * (mine.end - mine.first));
    return sum;
}

/* A region of its own keeps waiting out of the kernels' times and rates. It grows when the threads
 * have unequal work, or share their cores with other programs. */
static void wait_for_team(void)
{
    PMTAP_SCOPE("barrier");
#pragma omp barrier
}

static double sum_over_team(double *parts, double part)
{
    parts[omp_get_thread_num()] = part;
    wait_for_team();
    double sum = 0;
    for (int thread = 0; thread < omp_get_num_threads(); thread++)
        sum += parts[thread];
    return sum;
}

/* Every thread of the team runs this. Returns the number of iterations. */
static int iterate(const struct solver *s)
{
    const long long rows = s->a->rows, thread = omp_get_thread_num(), team = omp_get_num_threads();
    const struct share mine = {(int)(rows * thread / team), (int)(rows * (thread + 1) / team)};
    const double first_square = sum_over_team(s->squares, dot(mine, s->residual, s->residual));
    double square = first_square, beta = 0;
    int iterations = 0;
    while (sqrt(square / first_square) > wanted_residual && iterations < MOST_ITERATIONS) {
        update(mine, 1, s->residual, beta, s->direction);
        wait_for_team();
        multiply(mine, s->a, s->direction, s->image);
        const double curvature = sum_over_team(s->curvatures, dot(mine, s->direction, s->image));
        update(mine, square / curvature, s->direction, 1, s->x);
        update(mine, -square / curvature, s->image, 1, s->residual);
        const double last_square = square;
        square = sum_over_team(s->squares, dot(mine, s->residual, s->residual));
        beta = square / last_square;
        iterations++;
        if (thread == 0) {
            pmtap_gauge("residual", sqrt(square / first_square));
            pmtap_step();
        }
    }
    return iterations;
}

/* Solves A x = b from x = 0, and overwrites b. Returns the number of iterations. */
static int solve(const struct matrix *a, double *b, double *x)
{
    PMTAP_SCOPE("solve");
    const size_t rows = (size_t)a->rows, team = (size_t)omp_get_max_threads();
    const struct solver s = {.a = a,
                             .x = x,
                             .residual = b,
                             .direction = allocate(rows, sizeof(double)),
                             .image = allocate(rows, sizeof(double)),
                             .squares = allocate(team, sizeof(double)),
                             .curvatures = allocate(team, sizeof(double))};
    int iterations = 0;
    /* With the caller's context, the other threads' regions appear under "solve" too. */
    const pmtap_path caller = pmtap_context();
#pragma omp parallel reduction(max : iterations)
    {
        pmtap_begin_in(caller, "iterate");
        iterations = iterate(&s);
        pmtap_end("iterate");
    }
    free(s.direction), free(s.image), free(s.squares), free(s.curvatures);
    return iterations;
}

static double largest_difference(int n, const double *x, const double *y)
{
    PMTAP_SCOPE("check");
    double largest = 0;
    for (int i = 0; i < n; i++)
        largest = isnan(x[i]) ? INFINITY : fmax(largest, fabs(x[i] - y[i]));
    return largest;
}

static bool solve_known_problem(int side)
{
    PMTAP_BEGIN("setup");
    pmtap_tag_int("side", side);
    const struct matrix a = assemble(side);
    double *solution = allocate((size_t)a.rows, sizeof(double));
    double *b = allocate((size_t)a.rows, sizeof(double));
    double *x = allocate((size_t)a.rows, sizeof(double));
    for (int i = 0; i < a.rows; i++)
        solution[i] = 1 + sin(i);
    multiply((struct share){0, a.rows}, &a, solution, b);
    PMTAP_END("setup");

    const int iterations = solve(&a, b, x);
    const double error = largest_difference(a.rows, x, solution);
    printf("%d unknowns: %s after %d iterations, largest error %.1e\n", a.rows,
           error <= allowed_error ? "converged" : "FAILED", iterations, error);

    free(x), free(b), free(solution);
    free(a.values), free(a.columns), free(a.row_starts);
    return error <= allowed_error;
}

int main(int argc, char **argv)
{
    char *rest = "";
    const long side = argc > 1 ? strtol(argv[1], &rest, 10) : DEFAULT_SIDE;
    if (argc > 2 || *rest || side < 1 || side > LARGEST_SIDE) {
        fprintf(stderr, "usage: cg [SIDE], where SIDE is from 1 to %d\n", LARGEST_SIDE);
        return 2;
    }
    return solve_known_problem((int)side) ? 0 : 1;
}
