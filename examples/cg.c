/* Conjugate gradients with OpenMP, marked up for pmtap.
 *
 *     cc -O2 -fopenmp cg.c -I../include ../build/lib/libpmtap.a -pthread -ldl -lm -o cg
 *     pmtap run -o runs/cg -- ./cg [SIDE]
 *     pmtap report runs/cg
 *
 * It solves Poisson's equation on a SIDE x SIDE grid for a known solution, and fails unless it
 * finds that solution. With -DPMTAP_DISABLE it needs no libpmtap.a. */
#include <math.h>
#include <pmtap.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SIDE = 600, LARGEST_SIDE = 20000, STENCIL_POINTS = 5 };
static const double wanted_residual = 1e-10, allowed_error = 1e-4;

/* Compressed sparse rows. */
struct matrix {
    int rows;
    int *row_starts, *columns;
    double *values;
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

/* The report turns these sums into rates. */
static void count_work(double flops, double bytes)
{
    pmtap_count("flops", flops);
    pmtap_count("bytes", bytes);
}

static struct matrix assemble(int side)
{
    PMTAP_SCOPE("assemble");
    const int rows = side * side;
    const size_t most_entries = (size_t)rows * STENCIL_POINTS;
    struct matrix a = {rows, allocate((size_t)rows + 1, sizeof(int)),
                       allocate(most_entries, sizeof(int)), allocate(most_entries, sizeof(double))};
    int entries = 0;
    for (int row = 0; row < rows; row++) {
        const int x = row % side, y = row / side;
        const int columns[STENCIL_POINTS] = {row - side, row - 1, row, row + 1, row + side};
        const bool inside[STENCIL_POINTS] = {y > 0, x > 0, true, x < side - 1, y < side - 1};
        for (int point = 0; point < STENCIL_POINTS; point++) {
            if (inside[point]) {
                a.columns[entries] = columns[point];
                a.values[entries++] = point == STENCIL_POINTS / 2 ? 4 : -1;
            }
        }
        a.row_starts[row + 1] = entries;
    }
    return a;
}

/* y = A x. Each thread's share is a region under the caller's path, so the report shows the
 * workers' counters, and any imbalance, where they belong. */
static void multiply(const struct matrix *a, const double *x, double *y)
{
    PMTAP_SCOPE("multiply");
    const pmtap_path caller = pmtap_context();
#pragma omp parallel
    {
        pmtap_begin_in(caller, "rows");
#pragma omp for nowait
        for (int row = 0; row < a->rows; row++) {
            double sum = 0;
            for (int entry = a->row_starts[row]; entry < a->row_starts[row + 1]; entry++)
                sum += a->values[entry] * x[a->columns[entry]];
            y[row] = sum;
        }
        pmtap_end("rows");
    }
    const double entries = a->row_starts[a->rows];
    count_work(2 * entries, 12 * entries + 20.0 * a->rows);
}

static double dot(int n, const double *x, const double *y)
{
    PMTAP_SCOPE("dot");
    const pmtap_path caller = pmtap_context();
    double sum = 0;
#pragma omp parallel
    {
        pmtap_begin_in(caller, "products");
#pragma omp for nowait reduction(+ : sum)
        for (int i = 0; i < n; i++)
            sum += x[i] * y[i];
        pmtap_end("products");
    }
    count_work(2.0 * n, (x == y ? 8.0 : 16.0) * n);
    return sum;
}

/* y = a x + b y */
static void update(int n, double a, const double *x, double b, double *y)
{
    PMTAP_SCOPE("update");
    const pmtap_path caller = pmtap_context();
#pragma omp parallel
    {
        pmtap_begin_in(caller, "elements");
#pragma omp for nowait
        for (int i = 0; i < n; i++)
            y[i] = a * x[i] + b * y[i];
        pmtap_end("elements");
    }
    count_work(3.0 * n, 24.0 * n);
}

/* Solves A x = b from x = 0. `residual` holds b at first. Returns the number of iterations. */
static int solve(const struct matrix *a, double *residual, double *x, int most_iterations)
{
    PMTAP_SCOPE("solve");
    const int n = a->rows;
    double *direction = allocate((size_t)n, sizeof(double));
    double *image = allocate((size_t)n, sizeof(double));
    const double first_square = dot(n, residual, residual);
    double square = first_square, beta = 0;
    int iterations = 0;
    while (sqrt(square / first_square) > wanted_residual && iterations < most_iterations) {
        update(n, 1, residual, beta, direction);
        multiply(a, direction, image);
        const double alpha = square / dot(n, direction, image), last_square = square;
        update(n, alpha, direction, 1, x);
        update(n, -alpha, image, 1, residual);
        square = dot(n, residual, residual);
        beta = square / last_square;
        iterations++;
        pmtap_gauge("residual", sqrt(square / first_square));
        pmtap_step();
    }
    free(direction);
    free(image);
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

static bool solve_poisson(int side)
{
    PMTAP_BEGIN("setup");
    pmtap_tag_int("side", side);
    const struct matrix a = assemble(side);
    double *solution = allocate((size_t)a.rows, sizeof(double));
    double *b = allocate((size_t)a.rows, sizeof(double));
    double *x = allocate((size_t)a.rows, sizeof(double));
    for (int i = 0; i < a.rows; i++)
        solution[i] = 1 + sin(i);
    multiply(&a, solution, b);
    PMTAP_END("setup");

    const int iterations = solve(&a, b, x, 10 * side);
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
    return solve_poisson((int)side) ? 0 : 1;
}
