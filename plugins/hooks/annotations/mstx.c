/* Ascend's mstx loads this through MSTX_INJECTION_PATH. A domain's handle is its kept name.
 * Streams are ignored, so all times are the host's. */
#include "hook.h"
#include "names.h"
#include "ranges.h"
#include "spans.h"

enum { MSTX_SUCCESS, MSTX_FAIL };
enum { MODULE_CORE = 1, MODULE_DOMAIN };

const char hook_name[] = "mstx";

static void mark_in(const char *domain, const char *message, void *stream)
{
    struct name name;
    (void)stream;
    range_mark(name_in_domain(&name, domain, message));
}

static uint64_t start_in(const char *domain, const char *message, void *stream)
{
    struct name name;
    (void)stream;
    return span_start(name_in_domain(&name, domain, message));
}

static void end_in(const char *domain, uint64_t id)
{
    (void)domain;
    span_stop(id);
}

static void mark(const char *message, void *stream)
{
    mark_in(NULL, message, stream);
}

static uint64_t start(const char *message, void *stream)
{
    return start_in(NULL, message, stream);
}

EXPORTED int InitInjectionMstx(int (*get_table)(int module, hook_function ***table, unsigned *size))
{
    static const hook_function core[] = {
        [1] = (hook_function)mark,
        [2] = (hook_function)start,
        [3] = (hook_function)span_stop,
    };
    static const hook_function domain[] = {
        [1] = (hook_function)name_keep,
        [3] = (hook_function)mark_in,
        [4] = (hook_function)start_in,
        [5] = (hook_function)end_in,
    };
    hook_function **table;
    unsigned size;
    if (!get_table || get_table(MODULE_CORE, &table, &size) != MSTX_SUCCESS)
        return MSTX_FAIL;
    hook_fill_table(table, size, core, COUNT_OF(core));
    if (get_table(MODULE_DOMAIN, &table, &size) == MSTX_SUCCESS) /* early versions lack it */
        hook_fill_table(table, size, domain, COUNT_OF(domain));
    return MSTX_SUCCESS;
}
