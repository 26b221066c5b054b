/* slices TRACE: prints the two numbers of slice_count.h. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "slice_count.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    struct stat file;
    const uint8_t *bytes = MAP_FAILED;
    int descriptor = open(argv[1], O_RDONLY);
    if (descriptor >= 0 && fstat(descriptor, &file) == 0)
        bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED) {
        perror(argv[1]);
        return 1;
    }
    struct slice_count count = count_slices(bytes, (size_t)file.st_size);
    printf("%" PRIu64 " %" PRIu64 "\n", count.on_threads, count.unpaired);
    return 0;
}
