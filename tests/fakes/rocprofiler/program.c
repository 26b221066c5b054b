/* Runs its arguments, each a command:
 *
 *   hip                              starts the runtime
 *   kernel NAME NS AMOUNT            also: untimed, running, dropped, unannounced
 *   copy DIRECTION NS BYTES [PEER]   1: within the host, 2: to the device, 3: from it, 4: to PEER
 *   device N, queue N
 *   begin NAME, end NAME, step, flush
 *   repeat N, threads N              the rest, up to `done`
 *   fork                             the child runs the rest and exits; then the parent does
 *   samples N                        waits for N samples since the last launch
 *   print VARIABLE, nap, kill */
#include "fake.h"

#include <pmtap.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct command {
    char text[4096];
    const char *verb, *word;
    uint64_t numbers[4]; /* of each word after the verb */
};

static struct command commands[64];
static _Thread_local unsigned device, queue;

static bool is(const struct command *command, const char *verb)
{
    return strcmp(command->verb, verb) == 0;
}

static void parse(struct command *command, const char *text)
{
    char *rest = command->text;
    snprintf(command->text, sizeof command->text, "%s", text);
    command->verb = strsep(&rest, " ");
    command->word = rest;
    for (size_t i = 0; rest && i < 4; i++)
        command->numbers[i] = strtoull(strsep(&rest, " "), NULL, 10);
}

static bool submit(const struct command *command)
{
    static const char *const fates[] = {"kernel", "untimed", "running", "dropped", "unannounced"};
    struct work work = {.direction = (int)command->numbers[0],
                        .device = device,
                        .peer = (unsigned)command->numbers[3],
                        .queue = queue,
                        .ns = command->numbers[1],
                        .amount = command->numbers[2]};
    for (enum fate fate = COMPLETES; fate <= UNANNOUNCED; fate++) {
        if (is(command, fates[fate]))
            work.kernel = command->word, work.fate = fate;
    }
    if (!work.kernel && !is(command, "copy"))
        return false;
    hip_submit(&work);
    return true;
}

static void wait_for_child(void)
{
    int status = 0;
    pid_t child = fork();
    if (child && (waitpid(child, &status, 0) != child || status))
        abort();
}

static void perform(const struct command *command)
{
    const char *value;
    if (is(command, "hip"))
        hip_start();
    else if (is(command, "device"))
        device = (unsigned)command->numbers[0];
    else if (is(command, "queue"))
        queue = (unsigned)command->numbers[0];
#ifndef UNMODIFIED
    else if (is(command, "begin"))
        pmtap_begin(command->word);
    else if (is(command, "end"))
        pmtap_end(command->word);
    else if (is(command, "step"))
        pmtap_step();
    else if (is(command, "flush"))
        pmtap_flush();
#endif
    else if (is(command, "fork"))
        wait_for_child();
    else if (is(command, "samples"))
        hip_await_samples((unsigned)command->numbers[0]);
    else if (is(command, "print"))
        puts((value = getenv(command->word)) ? value : "unset");
    else if (is(command, "nap"))
        usleep(1000);
    else if (is(command, "kill"))
        raise(SIGKILL);
    else if (!submit(command))
        abort();
}

static struct command *end_of_block(struct command *command)
{
    while (command->verb && !is(command, "done"))
        command++;
    return command;
}

static void *run_block(void *first)
{
    for (struct command *command = first, *end = end_of_block(first); command < end; command++)
        perform(command);
    return NULL;
}

static void run_on_threads(struct command *first, uint64_t count)
{
    pthread_t threads[16];
    for (uint64_t i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run_block, first);
    for (uint64_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++)
        parse(&commands[i - 1], arguments[i]);
    for (struct command *command = commands; command->verb; command++) {
        for (uint64_t i = 0; is(command, "repeat") && i < command->numbers[0]; i++)
            run_block(command + 1);
        if (is(command, "threads"))
            run_on_threads(command + 1, command->numbers[0]);
        if (is(command, "repeat") || is(command, "threads"))
            command = end_of_block(command);
        else
            perform(command);
    }
    return 0;
}
