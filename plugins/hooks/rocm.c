/* The tool that ROCP_TOOL_LIBRARIES names. rocprofiler-sdk calls it as HIP starts, perhaps before
 * main. It hands the SDK to the amd backend, and starts recording in a program that does not link
 * pmtap. */
#include "injection.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>

typedef void *configure(uint32_t version, const char *version_text, uint32_t priority,
                        void *client);

/* The backend is in the directory above. The core's own dlopen later gets the same copy. */
static configure *find_backend(void)
{
    static const char inside_hook;
    char hook[PATH_MAX], path[PATH_MAX + 16];
    configure *backend = NULL;
    Dl_info self;
    if (!dladdr(&inside_hook, &self) || !realpath(self.dli_fname, hook))
        return NULL;
    *strrchr(hook, '/') = '\0';
    snprintf(path, sizeof path, "%s/../amd.so", hook);
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (plugin)
        *(void **)&backend = dlsym(plugin, "pmtap_amd_configure");
    return backend;
}

__attribute__((visibility("default"))) configure rocprofiler_configure;

/* The SDK initialises the tool only after this returns, so it can follow the settings. */
void *rocprofiler_configure(uint32_t version, const char *version_text, uint32_t priority,
                            void *client)
{
    int saved_errno = errno;
    configure *backend = find_backend();
    void *tool = backend ? backend(version, version_text, priority, client) : NULL;
    start_unless_linked();
    errno = saved_errno;
    return tool;
}
