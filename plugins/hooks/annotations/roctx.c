/* Preloaded, this takes the place of the range calls of libroctx64 and librocprofiler-sdk-roctx. */
#include "hook.h"
#include "ranges.h"
#include "spans.h"

const char hook_name[] = "roctx";

EXPORTED int roctxRangePushA(const char *message)
{
    return range_push(NULL, message);
}

EXPORTED int roctxRangePop(void)
{
    return range_pop(NULL);
}

EXPORTED uint64_t roctxRangeStartA(const char *message)
{
    return span_start(message);
}

EXPORTED void roctxRangeStop(uint64_t id)
{
    span_stop(id);
}

EXPORTED void roctxMarkA(const char *message)
{
    range_mark(message);
}
