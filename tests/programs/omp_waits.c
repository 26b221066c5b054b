/* Two threads, of which each in turn keeps the other waiting for a nap. Plain OpenMP, but for its
 * named regions. */
#include <omp.h>
#include <pmtap.h>
#include <stdatomic.h>
#include <unistd.h>

enum { NAP_US = 20000, ROUNDS = 3 };

static void meet(void)
{
#pragma omp parallel num_threads(2)
    {
        PMTAP_SCOPE("work");
#pragma omp for
        for (int i = 0; i < 2; i++)
            usleep(100);
#pragma omp barrier
    }
}

static void queue(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0)
            omp_set_lock(&lock);
#pragma omp barrier
        if (omp_get_thread_num() == 0)
            usleep(NAP_US);
        else
            omp_set_lock(&lock);
        omp_unset_lock(&lock);
        if (omp_get_thread_num() == 0)
            usleep(NAP_US);
    }
    omp_destroy_lock(&lock);
}

/* The worker can only take the task at the last barrier. */
static void hand_over(void)
{
    static atomic_int is_done;
#pragma omp parallel num_threads(2)
#pragma omp master
    {
#pragma omp task
        {
            PMTAP_SCOPE("chore");
            is_done = 1;
        }
        while (!is_done)
            usleep(100);
    }
}

int main(void)
{
    static void (*const volatile parts[])(void) = {meet, queue, hand_over}; /* not inlined */
    static const char *const names[] = {"meet", "queue", "hand_over"};
    for (int part = 0; part < 3; part++) {
        pmtap_begin(names[part]);
        for (int round = 0; round < (part ? 1 : ROUNDS); round++)
            parts[part]();
        pmtap_end(names[part]);
        usleep(NAP_US);
    }
    return 0;
}
