/* A user's own entry in ROCP_TOOL_LIBRARIES. */
#include <stdint.h>
#include <stdio.h>

__attribute__((visibility("default"))) void *
rocprofiler_configure(uint32_t version, const char *text, uint32_t priority, void *client)
{
    (void)version, (void)text, (void)priority, (void)client;
    puts("the other tool");
    return NULL;
}
