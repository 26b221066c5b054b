/* Threads for the topology backend to find. The arguments are a scenario and a number of threads.
 * Work is counted in CPU time, so that other programs on the machine only make it take longer. */
#include <pmtap.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { THREAD_LIMIT = 512, WORK_MS = 100 };

static pthread_t threads[THREAD_LIMIT];
static pthread_barrier_t barrier;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static atomic_int working;
static cpu_set_t allowed;

/* Takes the place of libc's for hwloc, which must move no thread. */
int sched_setaffinity(pid_t pid, size_t cpusetsize, const cpu_set_t *cpuset)
{
    (void)pid, (void)cpusetsize, (void)cpuset;
    abort();
}

static long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void work(long ms)
{
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        continue;
}

static void pin(long place)
{
    cpu_set_t one;
    int cpu = -1;
    for (place %= CPU_COUNT(&allowed); place >= 0; place -= CPU_ISSET(cpu, &allowed) != 0)
        cpu++;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    if (syscall(SYS_sched_setaffinity, 0, sizeof one, &one) != 0)
        abort();
}

/* Enters no region. */
static void *work_together(void *unused)
{
    work(WORK_MS);
    for (working--; working > 0;)
        continue;
    return unused;
}

static void *take_turns(void *unused)
{
    PMTAP_SCOPE("turns");
    pthread_mutex_lock(&turn);
    work(WORK_MS);
    pthread_mutex_unlock(&turn);
    pthread_barrier_wait(&barrier);
    return unused;
}

static void *doze(void *unused)
{
    PMTAP_SCOPE("doze");
    while (working > 0)
        usleep(5000);
    return unused;
}

static void *pin_and_end(void *place)
{
    pin((long)place);
    PMTAP_SCOPE("brief");
    printf("%ld\n", syscall(SYS_gettid));
    return NULL;
}

static void *pin_late(void *place)
{
    PMTAP_SCOPE("late");
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    pin((long)place);
    for (int wait = 0; wait < 2; wait++)
        pthread_barrier_wait(&barrier);
    return NULL;
}

static void start(long count, void *(*run)(void *))
{
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, run, (void *)i) != 0)
            abort();
}

static void join(long count)
{
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* A flush makes the backend look. */
static void pin_all_late(long count)
{
    start(count, pin_late);
    pthread_barrier_wait(&barrier);
    pmtap_flush();
    pthread_barrier_wait(&barrier);
    pin(0);
    pthread_barrier_wait(&barrier);
    pmtap_flush();
}

int main(int argc, char **argv)
{
    if (argc != 3 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 2;
    const char *scenario = argv[1];
    long count = strtol(argv[2], NULL, 10);
    pthread_barrier_init(&barrier, NULL, (unsigned)count + 1);
    working = (int)count;
    PMTAP_BEGIN("main");
    if (strcmp(scenario, "together") == 0) {
        start(count, work_together);
    } else if (strcmp(scenario, "turns") == 0) {
        start(count, take_turns);
        pthread_barrier_wait(&barrier);
    } else if (strcmp(scenario, "helpers") == 0) {
        start(count, doze);
        work(WORK_MS);
        working = 0;
    } else if (strcmp(scenario, "brief") == 0) {
        for (; count; count--) {
            pthread_create(threads, NULL, pin_and_end, (void *)count);
            join(1);
        }
    } else if (strcmp(scenario, "restless") == 0) {
        for (; count; count--) {
            pin(count);
            pmtap_flush();
        }
    } else {
        pin_all_late(count);
        if (strcmp(scenario, "killed") == 0)
            raise(SIGKILL);
        pthread_barrier_wait(&barrier);
    }
    join(count);
    PMTAP_END("main");
    return 0;
}
