/* Makes the calls that its arguments name, such as "begin a" or "kernel MatMul 3". */
#include "../../programs/quiet_fork.h"
#include "fake.h"

#include <pmtap.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct command {
    char verb[32], word[64];
    long number;
};

static bool is(const struct command *command, const char *verb)
{
    return strcmp(command->verb, verb) == 0;
}

static void launch(const struct command *command)
{
    for (long i = 0; i < command->number; i++)
        fake_launch(command->word, 2, 0);
}

#ifdef UNMODIFIED
static bool use_pmtap(const struct command *command)
{
    (void)command;
    return false;
}
#else
static bool use_pmtap(const struct command *command)
{
    if (is(command, "init"))
        pmtap_init(NULL);
    else if (is(command, "begin"))
        pmtap_begin(command->word);
    else if (is(command, "end"))
        pmtap_end(command->word);
    else if (is(command, "step"))
        pmtap_step();
    else if (is(command, "flush"))
        pmtap_flush();
    else if (is(command, "stop"))
        pmtap_finalize();
    else if (is(command, "churn"))
        for (long i = 0; i < command->number; i++) {
            pmtap_begin(command->word);
            pmtap_end(command->word);
        }
    else
        return false;
    return true;
}
#endif

static void mark(const char *verb, struct command command)
{
    stpcpy(command.verb, verb);
    use_pmtap(&command);
}

/* A "worker" launches in a region of the kernel's name, and a "helper" in none. */
static void *work(void *given)
{
    const struct command *command = given;
    aclrtSetDevice(0);
    if (is(command, "worker"))
        mark("begin", *command);
    launch(command);
    if (is(command, "worker"))
        mark("end", *command);
    return NULL;
}

static bool use_device(const struct command *command)
{
    long number = strtol(command->word, NULL, 10);
    if (is(command, "device")) {
        aclInit(NULL);
        aclrtSetDevice((int32_t)number);
    } else if (is(command, "reset")) {
        aclrtResetDevice((int32_t)number);
    } else if (is(command, "force-reset")) {
        aclrtResetDeviceForce((int32_t)number);
    } else if (is(command, "finalize")) {
        aclFinalize();
    } else if (is(command, "sync")) {
        aclrtSynchronizeDeviceWithTimeout(1);
    } else if (is(command, "kernel")) {
        launch(command);
    } else if (is(command, "collective")) {
        fake_launch(command->word, 5, (uint64_t)command->number);
    } else if (is(command, "upload") || is(command, "download")) {
        aclrtMemcpy(NULL, 0, NULL, (size_t)number, is(command, "upload") ? 1 : 2);
    } else if (is(command, "enqueue")) {
        aclrtMemcpyAsync(NULL, 0, NULL, (size_t)number, 1, NULL);
    } else if (is(command, "memset")) {
        aclrtMemset(NULL, 0, 3, (size_t)number);
    } else {
        return false;
    }
    return true;
}

static void say_goodbye(void)
{
    puts("goodbye");
}

/* The alarm ends a child that hangs. */
static void fork_and_exit(void)
{
    int status = -1;
    pid_t child = quiet_fork();
    if (child == 0) {
        alarm(60);
        aclFinalize();
        exit(0);
    }
    fake_require(waitpid(child, &status, 0) == child && status == 0, "a child is unharmed");
}

/* Until each sensor that works has been asked `count` more times. The first call may have begun
 * before, and the last may not have ended. */
static void await_rounds(unsigned count)
{
    unsigned goals[FAKE_SENSOR_COUNT];
    for (int i = 0; i < FAKE_SENSOR_COUNT; i++)
        goals[i] = fake.calls[i] + count;
    while (fake.calls[FAKE_CLOCK] < goals[FAKE_CLOCK])
        usleep(500);
    for (int i = 0; i < FAKE_SENSOR_COUNT; i++) {
        while (fake.has_answered[i] && fake.calls[i] < goals[i] &&
               !(i == FAKE_POWER && fake_has("slow")))
            usleep(500);
    }
}

static void print_calls(void)
{
    for (int i = 0; i < FAKE_SENSOR_COUNT; i++)
        printf("%u\n", fake.calls[i]);
}

static void obey(struct command *command)
{
    pthread_t thread;
    if (use_device(command) || use_pmtap(command))
        return;
    if (is(command, "worker") || is(command, "helper")) {
        fake_require(pthread_create(&thread, NULL, work, command) == 0, "a thread starts");
        pthread_join(thread, NULL);
    } else if (is(command, "rounds")) {
        await_rounds((unsigned)strtol(command->word, NULL, 10));
    } else if (is(command, "second-power")) {
        while (fake.calls[FAKE_POWER] < 2)
            usleep(500);
    } else if (is(command, "calls")) {
        print_calls();
    } else if (is(command, "atexit")) {
        atexit(say_goodbye);
    } else if (is(command, "visible")) {
        setenv("ASCEND_RT_VISIBLE_DEVICES", command->word, true);
    } else if (is(command, "chdir")) {
        fake_require(chdir(command->word) == 0, "the directory exists");
    } else if (is(command, "fork")) {
        fork_and_exit();
    } else {
        fake_require(is(command, "kill"), "a command is known");
        raise(SIGKILL);
    }
}

/* The commands last, for the records point at their words. */
int main(int argc, char **argv)
{
    static struct command commands[256];
    fake.program_thread = getpid();
    fake_require(argc < 256, "there are few commands");
    for (int i = 1; i < argc; i++) {
        char number[32] = "1";
        sscanf(argv[i], "%31s %63s %31s", commands[i].verb, commands[i].word, number);
        commands[i].number = strtol(number, NULL, 10);
        obey(&commands[i]);
    }
    return 0;
}
