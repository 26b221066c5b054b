/* For programs that hold several scenarios: `PROGRAM SCENARIO [ARGUMENT]`. */
#ifndef LIFE_SCENARIO_H
#define LIFE_SCENARIO_H

#include <errno.h>
#include <pmtap.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

struct scenario {
    const char *name;
    void (*play)(void);
};

static const char *argument __attribute__((unused)) = "";

static inline void check(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    dprintf(STDERR_FILENO, "line %d: %s is false (errno %d)\n", line, condition, errno);
    _exit(99);
}

static inline bool argument_is(const char *word)
{
    return strcmp(argument, word) == 0;
}

static inline long argument_number(void)
{
    return strtol(argument, NULL, 10);
}

static inline void repeat(const char *region, long calls)
{
    pmtap_id handle = pmtap_region(region);
    while (calls--) {
        pmtap_enter(handle);
        pmtap_leave(handle);
    }
}

static inline void call_everything(void)
{
    PMTAP_BEGIN("everything");
    pmtap_begin_in(pmtap_context(), "inner");
    pmtap_count("items", 1);
    pmtap_tag_int("number", 1);
    pmtap_tag_str("text", "a");
    pmtap_gauge("level", 1);
    pmtap_mark("mark");
    pmtap_span_end(pmtap_span_begin("span"));
    pmtap_end("inner");
    PMTAP_END("everything");
    pmtap_step();
    pmtap_pause();
    pmtap_resume();
    pmtap_read("everything", NULL, &(pmtap_totals){0, 0, 0});
    pmtap_flush();
}

static inline pthread_t start_thread(void *(*run)(void *), void *data)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, data) == 0);
    return thread;
}

static inline void *join(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

static inline void expect_success(pid_t child)
{
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

/* Prints a line, and waits for one or for the end of the input. */
static inline void wait_for_test(void)
{
    CHECK(dprintf(STDOUT_FILENO, "ready\n") > 0);
    for (char letter = 0; letter != '\n' && read(STDIN_FILENO, &letter, 1) == 1;)
        continue;
}

static inline int play(char **argv, const struct scenario *scenarios, size_t count)
{
    for (size_t i = 0; argv[1] && i < count; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            argument = argv[2] ? argv[2] : "";
            scenarios[i].play();
            return 0;
        }
    }
    fprintf(stderr, "%s: no such scenario\n", argv[0]);
    return 2;
}

#endif
