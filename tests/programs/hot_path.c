/* Makes every kind of call on several threads, and prints how often anything in the process,
 * pmtap's own threads included, used the allocator after start-up. With "sealed", the recording
 * thread may make no system call but the futex that wakes the drain. With "control", it allocates
 * once. */
#include "heap_watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pmtap_hook.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 20000, FLUSH_EVERY = 5000 };

static pthread_barrier_t barrier;

static void call_everything(int round)
{
    char name[] = {'n', (char)('a' + round % 26), (char)('a' + round / 26 % 26), '\0'};
    PMTAP_SCOPE("round");
    pmtap_begin(name);
    pmtap_count("flops", 2);
    pmtap_tag_int("round", round);
    pmtap_tag_str("name", name);
    pmtap_gauge("level", round);
    pmtap_mark(name);
    pmtap_enter_in(pmtap_context(), pmtap_region("inner"));
    pmtap_span_end(pmtap_span_begin("span"));
    pmtap_hook_call call = {sizeof call,
                            pmtap_region("send"),
                            pmtap_region("net"),
                            1,
                            &(pmtap_message){.kind = PMTAP_MESSAGE_SEND},
                            8,
                            0};
    pmtap_hook_tally(&call, pmtap_hook_ticks());
    pmtap_hook_enter(call.region, 0);
    pmtap_hook_leave(&call);
    pmtap_end("stray");
    pmtap_end(name);
}

static void *work(void *argument)
{
    pthread_barrier_wait(&barrier);
    for (int round = 0; round < ROUNDS; round++) {
        call_everything(round);
        if (round % FLUSH_EVERY == 0) {
            pmtap_totals totals;
            pmtap_step();
            pmtap_pause();
            pmtap_resume();
            pmtap_read("round", "flops", &totals);
            pmtap_flush();
        }
    }
    return argument;
}

static int count_allocations(int is_control)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    __atomic_store_n(&is_counting, 1, __ATOMIC_RELAXED);
    work(NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    if (is_control)
        fclose(fopen("/dev/null", "r"));
    pmtap_finalize();
    __atomic_store_n(&is_counting, 0, __ATOMIC_RELAXED);
    printf("%d\n", allocations);
    return 0;
}

static int allow_only_waking(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getrusage, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

/* Exits with the number of page faults, which only code and stack not yet used can cause. */
static int run_sealed(int is_control)
{
    struct rusage before, after;
    PMTAP_BEGIN("first");
    if (allow_only_waking())
        return 77;
    getrusage(RUSAGE_THREAD, &before);
    for (int round = 0; round < 5 * ROUNDS; round++) {
        call_everything(round);
        pmtap_step();
    }
    if (is_control)
        getppid();
    getrusage(RUSAGE_THREAD, &after);
    long faults = after.ru_minflt - before.ru_minflt;
    _exit(faults < 50 ? (int)faults : 50);
}

int main(int argc, char **argv)
{
    int is_control = strcmp(argv[argc - 1], "control") == 0;
    if (pmtap_init(NULL) != PMTAP_OK)
        return 99;
    return argc > 1 && strcmp(argv[1], "sealed") == 0 ? run_sealed(is_control)
                                                      : count_allocations(is_control);
}
