/* Preloaded, this puts a whole program in the range "solve". */
#ifdef NVTX
#include <nvtx3/nvToolsExt.h>
#define PUSH nvtxRangePushA
#else
#include "roctx.h"
#define PUSH roctxRangePushA
#endif

static __attribute__((constructor)) void push(void)
{
    PUSH("solve");
}
