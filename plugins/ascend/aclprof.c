#include "aclprof.h"

#include "hook.h"
#include "library.h"

#include <string.h>

#define LIBRARY "libmsprofiler.so"

enum { TASK_TIMES = 0x2, AICORE_METRICS = 0x4 };
enum {
    E_ALREADY_STARTED = 100002,
    E_COMMAND_LINE_PROFILER = 100042,
    E_NOT_RUNNING = 100043,
    E_CONFLICT = 148047,
    E_UNSUPPORTED = 200007
};

/* The names after aclprof, the results and the arguments. */
#define FUNCTIONS(X)                                                                \
    X(Init, int, const char *, size_t)                                              \
    X(CreateConfig, void *, uint32_t *, uint32_t, uint32_t, const void *, uint64_t) \
    X(Start, int, const void *)                                                     \
    X(Stop, int, const void *)                                                      \
    X(DestroyConfig, int, const void *)                                             \
    X(Finalize, int, void)

const struct counter_group counter_groups[] = {
    {"PipeUtilization", "time in the cube, vector, scalar and transfer pipes", 1},
    {"ArithmeticUtilization", "operations, and the share of each type", 0},
    {"Memory", "bandwidth of main memory, L2, L1 and the unified buffer", 2},
    {"MemoryL0", "bandwidth of the L0 buffers", 3},
    {"MemoryUB", "bandwidth of the unified buffer, by its user", 5},
    {"ResourceConflictRatio", "stalls on banks and shared units", 4},
    {"L2Cache", "hits and misses in L2; 910B and A3", 6},
    {"MemoryAccess", "bytes moved between the levels of memory; 910B and A3", 8},
    {NULL, NULL, 0}};

static struct {
#define DECLARE(name, result, ...) result (*name)(__VA_ARGS__);
    FUNCTIONS(DECLARE)
#undef DECLARE
    void *config;
} aclprof;

bool aclprof_load(struct problem *problem)
{
    void *library = library_of_toolkit(LIBRARY, "", problem);
#define SYMBOL(name, ...) {"aclprof" #name, &aclprof.name},
    static const struct symbol symbols[] = {FUNCTIONS(SYMBOL){0}};
#undef SYMBOL
    return library && library_bind(library, LIBRARY, symbols, problem);
}

static bool accepts(int result, const char *call, struct problem *problem)
{
    switch (result) {
    case 0:
        return true;
    case E_ALREADY_STARTED:
    case E_CONFLICT:
        return problem_set(problem, PMTAP_E_BUSY, "turn it off, or ascend.counters",
                           "another profiler in the process, such as torch_npu's, has aclprof");
    case E_COMMAND_LINE_PROFILER:
        return problem_set(problem, PMTAP_E_BUSY, "run it without msprof and PROFILING_MODE",
                           "msprof is profiling the program");
    case E_NOT_RUNNING:
        return problem_set(problem, PMTAP_E_GONE,
                           "start the program with `pmtap run`, or call pmtap_finalize first",
                           "the program ended aclprof, as aclFinalize does");
    case E_UNSUPPORTED:
        return problem_set(problem, PMTAP_E_UNSUPPORTED, "see `pmtap list ascend.groups`",
                           "this chip or CANN does not support the group");
    default:
        return problem_set(problem, PMTAP_E_FAILED, "see CANN's log, in ~/ascend/log",
                           "aclprof%s failed with %d", call, result);
    }
}

bool aclprof_start(const char *directory, uint64_t devices, const struct counter_group *group,
                   struct problem *problem)
{
    uint32_t indices[HOOK_DEVICE_LIMIT], count = 0;
    for (uint32_t index = 0; index < HOOK_DEVICE_LIMIT; index++) {
        if (devices >> index & 1)
            indices[count++] = index;
    }
    if (!accepts(aclprof.Init(directory, strlen(directory)), "Init", problem))
        return false;
    aclprof.config =
        aclprof.CreateConfig(indices, count, group->code, NULL, TASK_TIMES | AICORE_METRICS);
    if (accepts(aclprof.config ? aclprof.Start(aclprof.config) : E_UNSUPPORTED, "Start", problem))
        return true;
    if (aclprof.config)
        aclprof.DestroyConfig(aclprof.config);
    aclprof.Finalize();
    return false;
}

bool aclprof_stop(struct problem *problem)
{
    int stopped = aclprof.Stop(aclprof.config);
    aclprof.DestroyConfig(aclprof.config);
    int finalized = aclprof.Finalize();
    return accepts(stopped, "Stop", problem) && accepts(finalized, "Finalize", problem);
}
