/* libmsprofiler.so. It writes the table that `msprof --export` would, so that tests need neither
 * that nor the raw format. A kernel that is not waited for before the stop is lost. */
#include "fake.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { E_INITIALIZED = 100002, E_MSPROF = 100042, E_NOT_RUNNING = 100043, E_FAILURE = 500005 };
enum { TASK_LIMIT = 256 };

struct config {
    uint64_t devices;
    uint32_t metrics;
};

static char directory[PATH_MAX];
static struct fake_task tasks[TASK_LIMIT];
static size_t launched, ended;

static void on_launch(const struct fake_task *task)
{
    if (fake.is_counting && launched < TASK_LIMIT)
        tasks[launched++] = *task;
}

static void on_synchronize(void)
{
    ended = launched;
}

static void on_finalize(void)
{
    fake.is_counting = false;
}

int aclprofInit(const char *path, size_t length)
{
    fake_require(!fake.is_tracing, "aclprof never runs beside msPTI");
    if (fake_has("rival") || directory[0])
        return E_INITIALIZED;
    if (fake_has("msprof"))
        return E_MSPROF;
    if (!fake.is_initialized || length != strlen(path) || length >= sizeof directory)
        return E_FAILURE;
    stpcpy(directory, path);
    return 0;
}

void *aclprofCreateConfig(const uint32_t *devices, uint32_t count, uint32_t metrics,
                          const void *events, uint64_t mask)
{
    fake_require(count && !events && (mask & 6) == 6, "counters need task times and metrics");
    if (metrics == 7 || metrics > (strstr(fake_cards(), "910b") ? 8U : 5U))
        return NULL;
    struct config *config = calloc(1, sizeof *config);
    for (uint32_t i = 0; config && i < count; i++)
        *config = (struct config){config->devices | UINT64_C(1) << devices[i], metrics};
    return config;
}

int aclprofStart(const struct config *config)
{
    static const struct fake_observer observer = {on_launch, on_synchronize, on_finalize};
    fake_require(!(config->devices & ~fake.devices), "devices are the runtime's, and in use");
    launched = ended = 0;
    fake.observer = &observer;
    fake.is_counting = true;
    return 0;
}

/* Every capture of a process gets the same name, as two that begin in one millisecond can. */
static FILE *create_table(void)
{
    char path[PATH_MAX + 256];
    char *end = path + snprintf(path, sizeof path, "%s/PROF_000001_20260101000000000_%08dFAKEFAKE",
                                directory, (int)getpid());
    fake_require(mkdir(path, 0777) == 0, "a capture has a directory of its own");
    end = stpcpy(end, "/mindstudio_profiler_output");
    mkdir(path, 0777);
    stpcpy(end, "/op_summary_20260101000001.csv");
    return fopen(path, "we");
}

/* The code of the group stands in the column of the model's id. */
int aclprofStop(const struct config *config)
{
    if (!atomic_exchange(&fake.is_counting, false))
        return E_NOT_RUNNING;
    FILE *table = create_table();
    if (!table)
        return E_FAILURE;
    fputs("Device_id,Model ID,Task ID,Stream ID,Op Name,OP Type,Task Type,Task Start Time(us),"
          "Task Duration(us),aic_total_cycles,aic_mac_ratio\r\n",
          table);
    for (const struct fake_task *task = tasks; task < tasks + ended; task++)
        fprintf(table, "%u,%u,%d,%u,%s,%s,AI_CORE,%" PRIu64 ".%03d\t,2.000,3600,0.5\r\n",
                task->logic_id, config->metrics, (int)(task - tasks), task->stream, task->name,
                task->name, task->begin / 1000, (int)(task->begin % 1000));
    return fclose(table) == 0 ? 0 : E_FAILURE;
}

int aclprofDestroyConfig(struct config *config)
{
    free(config);
    return 0;
}

int aclprofFinalize(void)
{
    directory[0] = '\0';
    return 0;
}
