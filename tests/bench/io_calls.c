/* File calls in the working directory, for rounds.h. Rounds take turns: the first, which warms up,
 * goes through the io hook, and the next calls the C library itself. */
#include "rounds.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pmtap.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FILES = 256, SAMPLE_BYTES = 128 << 10 };

static struct functions {
    int (*open)(const char *path, int flags, ...);
    ssize_t (*read)(int fd, void *data, size_t size);
    ssize_t (*pread)(int fd, void *data, size_t size, off_t at);
    int (*close)(int fd);
    int (*fputc)(int byte, FILE *stream);
} hooked, bare, *current = &hooked;

static char paths[FILES][PATH_MAX + 32];
static uint8_t sample[SAMPLE_BYTES];
static volatile float batch[SAMPLE_BYTES];
static int descriptor;
static FILE *stream;

static struct functions find(void *library)
{
    return (struct functions){dlsym(library, "open"), dlsym(library, "read"),
                              dlsym(library, "pread"), dlsym(library, "close"),
                              dlsym(library, "fputc")};
}

static void make_files(void)
{
    char directory[PATH_MAX];
    if (!getcwd(directory, sizeof directory))
        fail("getcwd", strerror(errno));
    for (int i = 0; i < FILES; i++) {
        snprintf(paths[i], sizeof paths[i], "%s/sample-%d", directory, i);
        int fd = bare.open(paths[i], O_WRONLY | O_CREAT, 0600);
        if (write(fd, sample, sizeof sample) != sizeof sample)
            fail(paths[i], strerror(errno));
        close(fd);
    }
}

static void open_scratch(void)
{
    stream = fopen("scratch", "w+");
    if (!stream || fputc(0, stream) == EOF || fflush(stream))
        fail("scratch", strerror(errno));
    descriptor = fileno(stream);
}

static void read_bytes(long calls)
{
    while (calls--)
        if (current->pread(descriptor, sample, 1, 0) != 1)
            fail("pread", strerror(errno));
}

static void put_bytes(long calls)
{
    while (calls--)
        current->fputc('x', stream);
}

static void fetch(long samples)
{
    static unsigned next;
    for (; samples--; next++) {
        int fd = current->open(paths[next % FILES], O_RDONLY);
        if (current->read(fd, sample, sizeof sample) != sizeof sample)
            fail("read", strerror(errno));
        current->close(fd);
    }
}

static void load(long samples)
{
    while (samples--) {
        fetch(1);
        for (size_t i = 0; i < sizeof sample; i++)
            batch[i] = (float)sample[i] * (1.0f / 255);
    }
}

static void settle(void)
{
    current = current == &hooked ? &bare : &hooked;
    pmtap_flush();
}

int main(int argc, char **argv)
{
    static const struct subject subjects[] = {{"pread", read_bytes, open_scratch},
                                              {"fputc", put_bytes, open_scratch},
                                              {"fetch", fetch, make_files},
                                              {"load", load, make_files},
                                              {0}};
    hooked = find(RTLD_DEFAULT);
    bare = find(dlopen("libc.so.6", RTLD_LAZY));
    return run_rounds(argc, argv, subjects, settle);
}
