#include "launch/probe.h"

#include "clock.h"
#include "reader/memory.h"
#include "settings.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RETURNED = 100 }; /* not what a library's exit would give */
enum { PART_SIZE = 1 << 16, OUTPUT_MAX = 1 << 16, NOTES_MAX = 64 << 20, TEXT_COUNT = 3 };

/* A child's end has no descriptor to wait on. Its pipes close just before, unless it left them to
 * a child of its own. */
#define PAUSE (50 * PMTAP_MILLISECOND)
#define PAUSE_WHEN_ENDING (PMTAP_MILLISECOND / 10)

struct header {
    int kind, number;
    size_t lengths[TEXT_COUNT];
};

static FILE *to_parent;

void probe_send(int kind, int number, const char *name, const char *detail, const char *advice)
{
    const char *texts[TEXT_COUNT] = {name, detail, advice};
    struct header header = {kind, number, {0}};
    for (int i = 0; i < TEXT_COUNT; i++)
        header.lengths[i] = texts[i] ? strlen(texts[i]) : 0;
    flockfile(to_parent);
    fwrite(&header, sizeof header, 1, to_parent);
    for (int i = 0; i < TEXT_COUNT; i++)
        fputs(texts[i] ? texts[i] : "", to_parent);
    fflush(to_parent);
    funlockfile(to_parent);
}

void probe_begin(const char *stage)
{
    probe_send(PROBE_STAGE, 0, stage, NULL, NULL);
}

/* Initialising a device's driver can take several seconds. */
static uint64_t patience_ns(void)
{
    return pmtap_max(3 * pmtap_settings.io_timeout, PMTAP_SECOND);
}

static void become_probe(pid_t parent, int notes, int output)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    close(output);
    close(STDIN_FILENO);
    open("/dev/null", O_RDONLY);
    pmtap_remember_stderr();
    to_parent = fdopen(notes, "w");
    if (!to_parent)
        _exit(EXIT_FAILURE);
}

static void close_pipe(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

bool probe_start(struct probe *probe, void (*task)(void *argument), void *argument)
{
    int notes[2] = {-1, -1}, output[2] = {-1, -1};
    pid_t parent = getpid();
    fflush(stdout);
    pid_t child = pipe2(notes, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0 ? fork() : -1;
    int error = errno;
    if (child == 0) {
        close(notes[0]);
        close(output[0]);
        become_probe(parent, notes[1], output[1]);
        task(argument);
        fflush(stdout);
        _exit(RETURNED);
    }
    close_pipe(&notes[1]);
    close_pipe(&output[1]);
    *probe = (struct probe){.output = string_format("%s", ""),
                            .stage = "",
                            .pid = child > 0 ? child : 0,
                            .note_pipe = notes[0],
                            .output_pipe = output[0],
                            .deadline_ns = pmtap_now_ns() + patience_ns()};
    if (child < 0) {
        close_pipe(&probe->note_pipe);
        close_pipe(&probe->output_pipe);
        probe->failure = string_format("could not be given a process (%s)", strerror(error));
        return false;
    }
    fcntl(notes[0], F_SETFL, O_NONBLOCK);
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    return true;
}

/* Returns the bytes that it took: none unless a whole note is there. */
static size_t take_note(struct probe *probe, const char *bytes, size_t length)
{
    struct header header;
    if (length < sizeof header)
        return 0;
    memcpy(&header, bytes, sizeof header);
    size_t starts[TEXT_COUNT], end = sizeof header;
    for (int i = 0; i < TEXT_COUNT; end += header.lengths[i++]) {
        if (header.lengths[i] > length - end)
            return 0;
        starts[i] = end;
    }
    char *texts[TEXT_COUNT];
    for (int i = 0; i < TEXT_COUNT; i++)
        texts[i] = string_format("%.*s", (int)header.lengths[i], bytes + starts[i]);
    *APPEND(probe->notes, probe->note_count) =
        (struct probe_note){header.kind, header.number, texts[0], texts[1], texts[2]};
    if (header.kind == PROBE_STAGE) {
        probe->stage = texts[0];
        probe->deadline_ns = pmtap_now_ns() + patience_ns();
    }
    return end;
}

/* Takes all that a pipe can hold. */
static size_t read_part(int *descriptor, char *part)
{
    ssize_t length = *descriptor < 0 ? 0 : read(*descriptor, part, PART_SIZE);
    if (length == 0)
        close_pipe(descriptor);
    return length > 0 ? (size_t)length : 0;
}

static bool read_notes(struct probe *probe)
{
    probe->unread = reallocate(probe->unread, probe->unread_length + PART_SIZE, 1);
    size_t length = read_part(&probe->note_pipe, probe->unread + probe->unread_length), start = 0;
    probe->received += length;
    probe->unread_length += length;
    for (size_t taken = 1; taken; start += taken)
        taken = take_note(probe, probe->unread + start, probe->unread_length - start);
    probe->unread_length -= start;
    memmove(probe->unread, probe->unread + start, probe->unread_length);
    return length && probe->received < NOTES_MAX;
}

static void read_output(struct probe *probe)
{
    static char part[PART_SIZE];
    size_t length = read_part(&probe->output_pipe, part);
    if (length && strlen(probe->output) < OUTPUT_MAX)
        string_append(&probe->output, "%.*s", (int)length, part);
}

/* A process that hangs in a driver may not even die, so nothing waits for it. */
static void give_up(struct probe *probe)
{
    kill(probe->pid, SIGKILL);
    probe->has_hung = true;
    probe->failure =
        probe->received >= NOTES_MAX
            ? string_format("gave answers without end")
            : string_format("did not answer within %.3g s", (double)patience_ns() / PMTAP_SECOND);
}

static void tend(struct probe *probe)
{
    int status = 0;
    bool has_ended = waitpid(probe->pid, &status, WNOHANG) != 0;
    while (read_notes(probe) && has_ended)
        continue;
    read_output(probe);
    if (!has_ended && pmtap_now_ns() < probe->deadline_ns && probe->received < NOTES_MAX)
        return;
    if (!has_ended)
        give_up(probe);
    else if (WIFSIGNALED(status))
        probe->failure = string_format("crashed (%s)", strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != RETURNED)
        probe->failure = string_format("exited with status %d", WEXITSTATUS(status));
    close_pipe(&probe->note_pipe);
    close_pipe(&probe->output_pipe);
    probe->pid = 0;
}

void probes_wait(struct probe *probes, size_t count)
{
    struct pollfd *pipes = allocate(2 * count, sizeof *pipes);
    for (;;) {
        struct timespec pause = {0, PAUSE};
        nfds_t watched = 0;
        for (const struct probe *probe = probes; probe < probes + count; probe++) {
            if (!probe->pid)
                continue;
            pipes[watched++] = (struct pollfd){probe->note_pipe, POLLIN, 0};
            pipes[watched++] = (struct pollfd){probe->output_pipe, POLLIN, 0};
            if (probe->note_pipe < 0)
                pause.tv_nsec = PAUSE_WHEN_ENDING;
        }
        if (!watched)
            break;
        ppoll(pipes, watched, &pause, NULL);
        for (size_t i = 0; i < count; i++)
            if (probes[i].pid)
                tend(&probes[i]);
    }
    free(pipes);
}

void probe_free(struct probe *probe)
{
    for (size_t i = 0; i < probe->note_count; i++) {
        free(probe->notes[i].name);
        free(probe->notes[i].detail);
        free(probe->notes[i].advice);
    }
    free(probe->notes);
    free(probe->output);
    free(probe->failure);
    free(probe->unread);
}
