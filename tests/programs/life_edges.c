/* Records at the very start and end of a process. With the argument "finalize" it also ends the
 * recording in main, twice. */
#include "life_scenario.h"

static void *record_late(void *key)
{
    repeat("thread", 1);
    CHECK(pthread_setspecific(*(pthread_key_t *)key, key) == 0);
    return NULL;
}

static void in_tls_destructor(void *unused)
{
    (void)unused;
    repeat("TLS destructor", 1);
}

static void in_early_exit_handler(void)
{
    repeat("early exit handler", 1);
}

static void in_late_exit_handler(void)
{
    repeat("late exit handler", 1);
    call_everything();
}

__attribute__((constructor(101))) static void in_constructor(void)
{
    CHECK(atexit(in_early_exit_handler) == 0);
    repeat("constructor", 1);
}

__attribute__((destructor(102))) static void in_destructor(void)
{
    repeat("destructor", 1);
}

int main(int argc, char **argv)
{
    pthread_key_t key;
    CHECK(pthread_key_create(&key, in_tls_destructor) == 0);
    CHECK(atexit(in_late_exit_handler) == 0);
    repeat("main", 1);
    if (argc > 1 && strcmp(argv[1], "finalize") == 0) {
        CHECK(pmtap_finalize() == PMTAP_OK);
        CHECK(pmtap_finalize() == PMTAP_OK);
        CHECK(pmtap_init(NULL) == PMTAP_E_GONE);
    }
    join(start_thread(record_late, &key));
    return 0;
}
