/* Like HIP, this looks for tools once, and reports to the SDK only if it found one then. */
#include "fake.h"

#include <dlfcn.h>
#include <linux/capability.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static const struct sdk_entrances *sdk;
static bool has_perfmon;
static _Thread_local unsigned samples_before;

static void look_for_tools(void)
{
    const char *tools = getenv("ROCP_TOOL_LIBRARIES");
    if (!(tools && *tools) && !getenv("ROCPROFILER_REGISTER_FORCE_LOAD"))
        return;
    void *library = dlopen("librocprofiler-sdk.so.1", RTLD_LAZY | RTLD_GLOBAL);
    if (!library)
        abort();
    sdk = dlsym(library, "fake_entrances");
    sdk->attach();
}

void hip_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_for_tools);
}

__attribute__((constructor)) static void start_early(void)
{
    has_perfmon = !getenv("FAKE_ROCM_NO_PERFMON");
    if (getenv("FAKE_ROCM_EARLY"))
        hip_start();
}

void hip_submit(const struct work *work)
{
    hip_start();
    if (!sdk)
        return;
    samples_before = sdk->count_samples();
    sdk->submit(work);
}

void hip_await_samples(unsigned count)
{
    while (sdk->count_samples() < samples_before + count)
        usleep(200);
}

/* In the place of the C library's, so that the tests need no privilege. */
int capget(struct __user_cap_header_struct *header, struct __user_cap_data_struct *data)
{
    (void)header;
    data[0] = data[1] = (struct __user_cap_data_struct){0};
    data[1].effective = has_perfmon << (38 - 32);
    return 0;
}
