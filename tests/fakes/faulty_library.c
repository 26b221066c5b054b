/* A vendor's library for faulty.c, which allocates and keeps a descriptor on its own behalf. */
#include <fcntl.h>
#include <stdlib.h>

static void *volatile block;
static volatile int descriptor = -1;

__attribute__((visibility("default"))) void library_call(void);

void library_call(void)
{
    block = realloc(block, 16);
    if (descriptor < 0)
        descriptor = open("/dev/zero", O_RDONLY);
}
