/* Tools, contexts and agents. */
#include "inside.h"

#include <dlfcn.h>
#include <time.h>
#include <unistd.h>

typedef void *configure(uint32_t, const char *, uint32_t, void *);

struct context contexts[CONTEXT_LIMIT];
atomic_bool is_configuring, has_runtime, is_torn_down;

static struct tool {
    size_t size;
    int (*initialize)(void *, void *);
    void (*finalize)(void *);
    void *data;
} * tools[8];
static unsigned tool_count;
static uint64_t context_count;
static bool has_initialised;
static char chips[CHIP_LIMIT][16];
static unsigned chip_count;
static uint32_t version;
static char failing[128], hanging[128];

static const char *variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value ? value : otherwise;
}

__attribute__((constructor)) static void read_variables(void)
{
    for (const char *list = variable("FAKE_ROCM_CHIPS", "gfx942"); *list; list += *list == ',') {
        int length = (int)strcspn(list, ",");
        snprintf(chips[chip_count++], sizeof *chips, "%.*s", length, list);
        list += length;
    }
    version = (uint32_t)strtoul(variable("FAKE_ROCM_VERSION", "10000"), NULL, 10);
    snprintf(failing, sizeof failing, "rocprofiler_%s", variable("FAKE_ROCM_FAIL", ""));
    snprintf(hanging, sizeof hanging, "rocprofiler_%s", variable("FAKE_ROCM_HANG", ""));
}

int forced_status(const char *function)
{
    size_t length = strlen(function);
    MUST(version / 10000 == 1);
    while (strcmp(function, hanging) == 0)
        pause();
    bool fails = strncmp(failing, function, length) == 0 && failing[length] == '=';
    return fails ? (int)strtol(failing + length + 1, NULL, 10) : 0;
}

const char *chip_of(uint64_t agent)
{
    MUST(agent - FIRST_GPU_AGENT < chip_count);
    return chips[agent - FIRST_GPU_AGENT];
}

/* As on a machine that has slept for an hour. */
uint64_t sdk_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((uint64_t)now.tv_sec + 3600) * 1000000000 + (uint64_t)now.tv_nsec;
}

int rocprofiler_get_timestamp(uint64_t *ns)
{
    *ns = sdk_now();
    return 0;
}

int rocprofiler_get_version(uint32_t *major, uint32_t *minor, uint32_t *patch)
{
    *major = version / 10000, *minor = version / 100 % 100, *patch = version % 100;
    return 0;
}

const char *rocprofiler_get_status_string(int status)
{
    return status == 1 ? "General error" : NULL;
}

static void finalize(void)
{
    is_torn_down = true;
    for (unsigned i = 0; i < tool_count; i++)
        tools[i]->finalize(tools[i]->data);
}

/* Before version 1, the client's id is shorter and has no size. */
static void add_tool(configure *function)
{
    uint64_t client[3] = {24};
    struct tool *tool = function(version, "fake", tool_count, client);
    MUST(version >= 10000 || !client[1]);
    if (tool) {
        MUST(tool->size == 32);
        tools[tool_count++] = tool;
    }
}

/* The entry after the last colon is lost, and one that cannot be loaded is fatal. */
static void add_listed_tools(void)
{
    char list[8192], *rest = list;
    snprintf(list, sizeof list, "%s", variable("ROCP_TOOL_LIBRARIES", ""));
    bool has_colon = strchr(list, ':');
    for (char *path; (path = strsep(&rest, ":")) && (rest || !has_colon);) {
        void *library = *path ? dlopen(path, RTLD_LOCAL | RTLD_LAZY) : NULL;
        configure *function = NULL;
        MUST(library || !*path);
        if (library && (*(void **)&function = dlsym(library, "rocprofiler_configure")))
            add_tool(function);
    }
}

static void initialise(configure *forced)
{
    has_initialised = true;
    atexit(finalize);
    if (forced)
        add_tool(forced);
    add_listed_tools();
    is_configuring = true;
    for (unsigned i = 0; i < tool_count; i++)
        tools[i]->initialize(NULL, tools[i]->data);
    is_configuring = false;
}

/* After a runtime that found no tool, this succeeds and nothing is ever reported. */
int rocprofiler_force_configure(configure *function)
{
    MAY_FAIL();
    if (has_initialised)
        return LOCKED;
    setenv("ROCPROFILER_REGISTER_FORCE_LOAD", "1", 1);
    initialise(function);
    return 0;
}

static void attach(void)
{
    if (!has_initialised)
        initialise(NULL);
    has_runtime = true;
}

const struct sdk_entrances fake_entrances = {attach, submit, count_samples};

int rocprofiler_create_context(uint64_t *context)
{
    MAY_FAIL();
    MUST(!*context && context_count + 1 < CONTEXT_LIMIT);
    if (!is_configuring)
        return LOCKED;
    *context = ++context_count;
    return 0;
}

int rocprofiler_start_context(uint64_t context)
{
    MAY_FAIL();
    MUST(context && !is_torn_down && !contexts[context].is_active);
    int status = contexts[context].on_start ? start_device_counting(context) : 0;
    contexts[context].is_active = !status;
    return status;
}

int rocprofiler_stop_context(uint64_t context)
{
    MUST(contexts[context].is_active);
    contexts[context].is_active = false;
    return 0;
}

/* An MI210 or an MI300X. The memory's bank has its width at 8 and its clock at 12. */
static void describe_gpu(char *agent, unsigned index)
{
    static const uint32_t mi210_bank[6] = {1, 0, 4096, 1600}, mi300x_bank[6] = {1, 0, 8192, 1300};
    bool is_mi300x = strcmp(chips[index], "gfx942") == 0;
    PUT(uint64_t, agent, 8, FIRST_GPU_AGENT + index);
    PUT(uint32_t, agent, 16, 2);
    PUT(uint32_t, agent, 28, 1);
    PUT(uint32_t, agent, 68, is_mi300x ? 8 : 1);
    PUT(uint32_t, agent, 72, is_mi300x ? 304 : 104);
    PUT(uint32_t, agent, 140, is_mi300x ? 2100 : 1700);
    PUT(uint32_t, agent, 160, 32);
    PUT(const void *, agent, 224, is_mi300x ? mi300x_bank : mi210_bank);
    PUT(const char *, agent, 248, chips[index]);
    PUT(const char *, agent, 264, is_mi300x ? "AMD Instinct MI300X" : "");
    PUT(uint32_t, agent, 280, index + 1);
}

int rocprofiler_query_available_agents(int wanted, int (*take)(int, const void **, size_t, void *),
                                       size_t size, void *data)
{
    static _Alignas(8) char agents[CHIP_LIMIT + 1][312];
    const void *pointers[CHIP_LIMIT + 1];
    MAY_FAIL();
    MUST(wanted == 1 && size <= sizeof *agents);
    memset(agents, 0xee, sizeof agents);
    PUT(uint64_t, agents[0], 8, CPU_AGENT);
    PUT(uint32_t, agents[0], 16, 1);
    for (unsigned i = 0; i <= chip_count; i++) {
        PUT(uint64_t, agents[i], 0, sizeof *agents);
        PUT(uint32_t, agents[i], 292, 3);
        if (i)
            describe_gpu(agents[i], i - 1);
        pointers[i] = agents[i];
    }
    return take(wanted, pointers, chip_count + 1, data);
}
