/* Uses known amounts of CPU time, memory and I/O, while it gives pmtap plenty to write. */
#include <fcntl.h>
#include <pmtap.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BYTES_READ = 3000, BYTES_WRITTEN = 5000, ROUNDS = 10, MEMORY = 64 << 20 };

static char buffer[BYTES_WRITTEN], memory[MEMORY];

static int do_round(int zero, int null)
{
    PMTAP_SCOPE("round");
    for (clock_t start = clock(); clock() < start + CLOCKS_PER_SEC / 200;) {
        PMTAP_SCOPE("call");
    }
    return read(zero, buffer, BYTES_READ) == BYTES_READ &&
           write(null, buffer, BYTES_WRITTEN) == BYTES_WRITTEN;
}

/* A signal's handler would end each of these early, with or without SA_RESTART. */
static int block(void)
{
    enum { WAIT_MS = 200 };
    PMTAP_SCOPE("block");
    struct epoll_event event;
    printf("nanosleep %d, ", nanosleep(&(struct timespec){0, WAIT_MS * 1000000L}, NULL));
    printf("poll %d, ", poll(NULL, 0, WAIT_MS));
    printf("epoll_wait %d, ", epoll_wait(epoll_create1(0), &event, 1, WAIT_MS));
    printf("select %d\n", select(0, NULL, NULL, NULL, &(struct timeval){0, WAIT_MS * 1000L}));
    return 0;
}

static int do_round_in_child(int zero, int null)
{
    int status;
    const pid_t child = fork();
    if (child == 0)
        return !do_round(zero, null);
    return waitpid(child, &status, 0) != child || status != 0;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    pmtap_mark("start");
    if (strcmp(mode, "block") == 0)
        return block();
    if (strcmp(mode, "close") == 0)
        for (int number = STDERR_FILENO + 1; number < 1024; number++)
            close(number);
    const int zero = open("/dev/zero", O_RDONLY), null = open("/dev/null", O_WRONLY);
    for (size_t i = 0; i < MEMORY; i += 4096)
        ((volatile char *)memory)[i] = 1;
    for (int round = 0; round < ROUNDS; round++)
        if (!do_round(zero, null) || pmtap_flush() != PMTAP_OK)
            return 1;
    return strcmp(mode, "fork") == 0 ? do_round_in_child(zero, null) : 0;
}
