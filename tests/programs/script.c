/* Makes the calls that stdin lists, one to a line: a command, and up to two words in which %XX
 * stands for a byte. "on N" hands the following lines to thread N, and "join N" ends that thread.
 * Only one thread runs at a time. */
#include "quiet_fork.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <pmtap.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 16, WORD_SIZE = 16384 };

static struct {
    char command[32], first[WORD_SIZE], second[WORD_SIZE];
    size_t first_length;
} line;

static struct worker {
    pthread_t thread;
    sem_t turn;
    int is_started;
} workers[THREADS];

static sem_t done;
static pmtap_path context;
static pmtap_span span;
static pmtap_id handle;

static size_t take_word(char *word, char **rest)
{
    size_t length = 0;
    const char *text = strsep(rest, " \n");
    for (; text && *text && length < WORD_SIZE - 1; text++) {
        if (*text == '%' && text[1] && text[2]) {
            word[length++] = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        } else {
            word[length++] = *text;
        }
    }
    word[length] = '\0';
    return length;
}

static int is(const char *command)
{
    return strcmp(line.command, command) == 0;
}

static uint64_t number(const char *word)
{
    return strtoull(word, NULL, 10);
}

static uint64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static int64_t tell_mock(const char *command, uint64_t value)
{
    int64_t (*call)(const char *, uint64_t);
    *(void **)&call = dlsym(dlopen(getenv("MOCK"), RTLD_NOW), "mock_command");
    return call(command, value);
}

#define SITE(letter)                                 \
    if (strcmp(line.first, letter) == 0 && is_begin) \
        PMTAP_BEGIN(letter);                         \
    else if (strcmp(line.first, letter) == 0)        \
    PMTAP_END(letter)

static void at_site(int is_begin)
{
    SITE("a");
    SITE("b");
    SITE("c");
    SITE("d");
    SITE("e");
}

static void pairs(uint64_t count)
{
    errno = EILSEQ;
    while (count--) {
        PMTAP_SCOPE("pair");
    }
    if (errno != EILSEQ)
        abort();
}

static void pairs_in_child(uint64_t count)
{
    pid_t child = quiet_fork();
    if (child == 0) {
        pairs(count);
        _exit(pmtap_finalize());
    }
    waitpid(child, NULL, 0);
}

static void distinct_names(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "step_%" PRIu64, i);
        pmtap_begin(name);
        pmtap_end(name);
    }
}

static void pass_nulls(void)
{
    pmtap_begin(NULL);
    pmtap_end(NULL);
    pmtap_enter(pmtap_region(NULL));
    pmtap_leave(UINT32_MAX);
    pmtap_enter(UINT32_MAX - 1);
    pmtap_count(NULL, 1);
    pmtap_gauge(NULL, 1);
    pmtap_tag_int(NULL, 1);
    pmtap_tag_str("key", NULL);
    pmtap_mark(NULL);
    pmtap_span_end(pmtap_span_begin(NULL));
    pmtap_span_end((pmtap_span){{UINT64_MAX, 1}});
}

static int do_region_command(void)
{
    if (is("begin"))
        pmtap_begin(line.first);
    else if (is("end"))
        pmtap_end(line.first);
    else if (is("begin_n"))
        pmtap_begin_n(line.first, line.first_length);
    else if (is("end_n"))
        pmtap_end_n(line.first, line.first_length);
    else if (is("BEGIN") || is("END"))
        at_site(is("BEGIN"));
    else if (is("region"))
        handle = pmtap_region(line.first);
    else if (is("enter"))
        pmtap_enter(*line.first ? pmtap_region(line.first) : handle);
    else if (is("leave"))
        pmtap_leave(*line.first ? pmtap_region(line.first) : handle);
    else if (is("context"))
        context = *line.first ? number(line.first) : pmtap_context();
    else if (is("begin_in"))
        pmtap_begin_in(context, line.first);
    else if (is("pairs"))
        pairs(number(line.first));
    else if (is("names"))
        distinct_names(number(line.first));
    else
        return 0;
    return 1;
}

static int do_annotation_command(void)
{
    if (is("count"))
        pmtap_count(line.first, strtod(line.second, NULL));
    else if (is("gauge"))
        pmtap_gauge(line.first, strtod(line.second, NULL));
    else if (is("tag_int"))
        pmtap_tag_int(line.first, strtoll(line.second, NULL, 10));
    else if (is("tag_str"))
        pmtap_tag_str(line.first, line.second);
    else if (is("mark"))
        pmtap_mark(line.first);
    else if (is("span_begin"))
        span = pmtap_span_begin(line.first);
    else if (is("span_end"))
        pmtap_span_end(span);
    else if (is("nulls"))
        pass_nulls();
    else
        return 0;
    return 1;
}

static void print_totals(void)
{
    pmtap_totals totals;
    int status = pmtap_read(line.first, *line.second ? line.second : NULL, &totals);
    printf("%d %" PRIu64 " %" PRIu64 " %.17g\n", status, totals.calls, totals.time_ns,
           totals.value);
}

static int do_control_command(void)
{
    if (is("step"))
        pmtap_step();
    else if (is("pause"))
        pmtap_pause();
    else if (is("resume"))
        pmtap_resume();
    else if (is("rank"))
        pmtap_set_rank((int)number(line.first), (int)number(line.second));
    else if (is("flush"))
        printf("%d\n", pmtap_flush());
    else if (is("init"))
        printf("%d\n", pmtap_init(*line.first ? line.first : NULL));
    else if (is("finalize"))
        printf("%d\n", pmtap_finalize());
    else if (is("read"))
        print_totals();
    else
        return 0;
    return 1;
}

static int do_test_command(void)
{
    if (is("mock")) {
        tell_mock(line.first, number(line.second));
    } else if (is("ask")) {
        printf("%" PRId64 "\n", tell_mock(line.first, *line.second == 'p' ? (uint64_t)getpid()
                                                                          : number(line.second)));
    } else if (is("await_polls")) {
        while (tell_mock("polls", 0) < (int64_t)number(line.first))
            usleep(100);
    } else if (is("setenv")) {
        setenv(line.first, line.second, 1);
    } else if (is("spin")) {
        for (uint64_t end = now_us() + number(line.first); now_us() <= end;)
            continue;
    } else if (is("say")) {
        puts(line.first);
        fflush(stdout);
    } else if (is("fork_pairs")) {
        pairs_in_child(number(line.first));
    } else if (is("kill")) {
        raise(SIGKILL);
    } else {
        return 0;
    }
    return 1;
}

static void do_command(void)
{
    if (!do_region_command() && !do_annotation_command() && !do_control_command() &&
        !do_test_command()) {
        fprintf(stderr, "unknown command '%s'\n", line.command);
        abort();
    }
}

static void *serve(void *argument)
{
    struct worker *worker = argument;
    for (sem_wait(&worker->turn); !is("join"); sem_wait(&worker->turn)) {
        do_command();
        sem_post(&done);
    }
    return NULL;
}

static void hand_to(struct worker *worker)
{
    if (!worker->is_started) {
        sem_init(&worker->turn, 0, 0);
        pthread_create(&worker->thread, NULL, serve, worker);
    }
    worker->is_started = !is("join");
    sem_post(&worker->turn);
    if (worker->is_started)
        sem_wait(&done);
    else
        pthread_join(worker->thread, NULL);
}

int main(void)
{
    static char text[4 * WORD_SIZE];
    uint64_t current = 0;
    sem_init(&done, 0, 0);
    for (char *rest; (rest = fgets(text, sizeof text, stdin));) {
        snprintf(line.command, sizeof line.command, "%s", strsep(&rest, " \n"));
        line.first_length = take_word(line.first, &rest);
        take_word(line.second, &rest);
        if (is("on"))
            current = number(line.first) % THREADS;
        else if (is("join"))
            hand_to(&workers[number(line.first) % THREADS]);
        else if (current)
            hand_to(&workers[current]);
        else
            do_command();
    }
    return 0;
}
