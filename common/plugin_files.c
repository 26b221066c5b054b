#include "plugin_files.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool plugin_directory(char path[PATH_MAX])
{
    static const char inside_plugin;
    Dl_info self;
    if (!dladdr(&inside_plugin, &self) || !realpath(self.dli_fname, path))
        return false;
    *strrchr(path, '/') = '\0';
    return true;
}

bool plugin_hook(const char *name, char path[PATH_MAX])
{
    char directory[PATH_MAX], hook[PATH_MAX];
    return plugin_directory(directory) &&
           snprintf(hook, sizeof hook, "%s/hooks/%s", directory, name) < (int)sizeof hook &&
           realpath(hook, path) && access(path, R_OK) == 0;
}
