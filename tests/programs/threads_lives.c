/* Threads that come and go, and processes that end under them. */
#include <limits.h>
#include <semaphore.h>

#include "life_scenario.h"

enum { AT_ONCE = 64 };

static pthread_barrier_t barrier;
static pthread_t main_thread;
static sem_t started;

static void *work(void *unused)
{
    repeat("work", 2);
    return unused;
}

static void *work_together(void *unused)
{
    pthread_barrier_wait(&barrier);
    PMTAP_BEGIN("together");
    pthread_barrier_wait(&barrier);
    PMTAP_END("together");
    return unused;
}

static void run_at_once(void *(*run)(void *), unsigned count)
{
    pthread_t threads[AT_ONCE];
    pthread_barrier_init(&barrier, NULL, count);
    for (unsigned i = 0; i < count; i++)
        threads[i] = start_thread(run, NULL);
    for (unsigned i = 0; i < count; i++)
        join(threads[i]);
    pthread_barrier_destroy(&barrier);
}

static void in_turn_then_at_once(void)
{
    for (long left = argument_number(); left; left--)
        join(start_thread(work, NULL));
    run_at_once(work_together, AT_ONCE);
    work(NULL);
}

static void race_to_start(void)
{
    run_at_once(work_together, AT_ONCE);
}

static void *work_and_finalize(void *unused)
{
    work(NULL);
    pthread_barrier_wait(&barrier);
    CHECK(pmtap_finalize() == PMTAP_OK);
    call_everything();
    return unused;
}

static void race_to_finalize(void)
{
    run_at_once(work_and_finalize, 8);
}

static void *spin(void *unused)
{
    PMTAP_BEGIN("spin");
    sem_post(&started);
    for (;;) {
        PMTAP_SCOPE("outer");
        repeat("inner", 3);
        pmtap_count("items", 1);
    }
    return unused;
}

static void exit_under_threads(void)
{
    for (int i = 0; i < 3; i++) {
        pthread_detach(start_thread(spin, NULL));
        sem_wait(&started);
    }
    exit(7);
}

static void *leave_open(void *unused)
{
    PMTAP_BEGIN("open");
    pthread_exit(unused);
}

static void exit_inside_region(void)
{
    join(start_thread(leave_open, NULL));
    join(start_thread(work, NULL));
}

static void *record_while_cancelled(void *has_returned)
{
    pthread_cancel(pthread_self());
    call_everything();
    *(bool *)has_returned = true;
    pthread_testcancel();
    return NULL;
}

static void cancel(void)
{
    for (int i = 0; i < 2; i++) {
        bool has_returned = false;
        CHECK(join(start_thread(record_while_cancelled, &has_returned)) == PTHREAD_CANCELED);
        CHECK(has_returned);
    }
}

static void *call_all(void *unused)
{
    call_everything();
    CHECK(pmtap_finalize() == PMTAP_OK);
    return unused;
}

static void call_on_small_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, (size_t)argument_number()) == 0 ||
          pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&thread, &attributes, call_all, NULL) == 0);
    join(thread);
}

static void start_and_call_on_small_stack(void)
{
    pmtap_init(NULL);
    call_on_small_stack();
}

static pthread_key_t key;

static void record_in_every_round(void *value)
{
    repeat("destructor", 1);
    pthread_setspecific(key, value);
}

static void *set_key(void *unused)
{
    pthread_setspecific(key, &key);
    return unused;
}

static void record_only_in_destructors(void)
{
    if (argument_is("key-last"))
        pmtap_init(NULL);
    CHECK(pthread_key_create(&key, record_in_every_round) == 0);
    for (int i = 0; i < 20; i++)
        join(start_thread(set_key, NULL));
}

static void *outlive_main(void *unused)
{
    if (argument_is("thread-first"))
        work(NULL);
    sem_post(&started);
    join(main_thread);
    if (argument_is("wait"))
        wait_for_test();
    repeat("after main", 1);
    return unused;
}

static void say_goodbye(void)
{
    printf("goodbye\n");
}

static void end_main_thread(void)
{
    main_thread = pthread_self();
    atexit(say_goodbye);
    if (!argument_is("thread-first") && !argument_is("thread-only"))
        work(NULL);
    pthread_detach(start_thread(outlive_main, NULL));
    sem_wait(&started);
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"many", in_turn_then_at_once},
                                                {"race-to-start", race_to_start},
                                                {"race-to-finalize", race_to_finalize},
                                                {"exit", exit_under_threads},
                                                {"leave-open", exit_inside_region},
                                                {"cancel", cancel},
                                                {"start-on-stack", call_on_small_stack},
                                                {"call-on-stack", start_and_call_on_small_stack},
                                                {"destructors", record_only_in_destructors},
                                                {"main-exits", end_main_thread}};
    (void)argc;
    sem_init(&started, false, 0);
    return play(argv, scenarios, COUNT_OF(scenarios));
}
