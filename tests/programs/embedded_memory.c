/* Tries pmtap_init_ex with each size of memory in turn, and prints each result:
 *
 *     embedded_memory RECORDING CONFIG_TEXT SIZE... */
#include <errno.h>
#include <pmtap.h>
#include <stdio.h>
#include <stdlib.h>

static int append(void *file, const void *bytes, size_t length)
{
    return fwrite(bytes, 1, length, file) == length ? 0 : EIO;
}

int main(int argc, char **argv)
{
    static char memory[32 << 20];
    if (argc < 4)
        return 2;
    pmtap_setup setup = {.size = sizeof setup, .config_text = argv[2], .write = append};
    pmtap_id early = pmtap_region("early");
    setup.sink = fopen(argv[1], "w");
    for (int i = 3; setup.sink && i < argc; i++) {
        setup.memory_size = strtoul(argv[i], NULL, 10);
        setup.memory = memory + sizeof memory - setup.memory_size;
        printf("%d\n", pmtap_init_ex(&setup));
    }
    pmtap_enter(early);
    pmtap_leave(early);
    return pmtap_finalize() != PMTAP_OK || !setup.sink || fclose(setup.sink) != 0;
}
