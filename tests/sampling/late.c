/* A library that is loaded late. It is built twice, with different names for WORK. */
#include "spin.h"

KEPT void WORK(long milliseconds)
{
    spin(milliseconds);
}

KEPT void enter(long milliseconds)
{
    WORK(milliseconds);
    KEEP_FRAME();
}
