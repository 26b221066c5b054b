/* Uses known amounts of CPU time, memory and I/O, while it gives pmtap plenty to write. */
#include <fcntl.h>
#include <pmtap.h>
#include <string.h>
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

int main(int argc, char **argv)
{
    pmtap_mark("start");
    if (argc > 1 && strcmp(argv[1], "close") == 0)
        for (int number = STDERR_FILENO + 1; number < 1024; number++)
            close(number);
    const int zero = open("/dev/zero", O_RDONLY), null = open("/dev/null", O_WRONLY);
    for (size_t i = 0; i < MEMORY; i += 4096)
        ((volatile char *)memory)[i] = 1;
    for (int round = 0; round < ROUNDS; round++)
        if (!do_round(zero, null) || pmtap_flush() != PMTAP_OK)
            return 1;
    return 0;
}
