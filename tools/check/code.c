#include "check/code.h"

#include "reader/memory.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

struct census {
    unsigned long long libraries, unloads;
};

static struct census before_plugin;
static const void *own_base, *plugin_base;

static bool is_runtime(const char *path)
{
    static const char *const prefixes[] = {
        "libc.so",    "libc-",     "libm.so", "libdl.so", "librt.so", "libpthread", "ld-",
        "linux-vdso", "libstdc++", "libc++",  "libgcc_s", "libasan",  "libtsan",    "libubsan"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(basename(path), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static int count_library(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    struct census *census = argument;
    census->libraries += !is_runtime(object->dlpi_name);
    census->unloads = object->dlpi_subs;
    return 0;
}

static const void *base_of(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

void code_before_plugin(void)
{
    own_base = base_of(&own_base);
    dl_iterate_phdr(count_library, &before_plugin);
}

void code_adopt_plugin(const void *address_in_it)
{
    plugin_base = base_of(address_in_it);
}

struct place code_place(const void *address)
{
    Dl_info info;
    if (!dladdr(address, &info) || !info.dli_fname)
        return (struct place){OWNER_LIBRARY, "generated code", NULL, 0};
    enum owner owner = OWNER_LIBRARY;
    if (info.dli_fbase == plugin_base)
        owner = OWNER_PLUGIN;
    else if (info.dli_fbase == own_base || is_runtime(info.dli_fname))
        owner = OWNER_RUNTIME;
    return (struct place){owner, basename(info.dli_fname), info.dli_sname,
                          (uintptr_t)address - (uintptr_t)info.dli_fbase};
}

enum level code_blame(void)
{
    struct census now = {0};
    dl_iterate_phdr(count_library, &now);
    bool has_library =
        now.libraries > before_plugin.libraries + 1 || now.unloads != before_plugin.unloads;
    return has_library ? NOTE : FAULT;
}
