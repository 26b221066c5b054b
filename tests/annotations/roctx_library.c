/* Stands in for AMD's library with no tool attached. */
#include "roctx.h"

int roctxRangePushA(const char *message)
{
    (void)message;
    return -2;
}

int roctxRangePop(void)
{
    return -2;
}

uint64_t roctxRangeStartA(const char *message)
{
    (void)message;
    return 0;
}

void roctxRangeStop(uint64_t id)
{
    (void)id;
}

void roctxMarkA(const char *message)
{
    (void)message;
}
