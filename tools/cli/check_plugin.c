/* pmtap check-plugin: hands over to the program built from tools/check, which replaces malloc. */
#include "cli/cli.h"
#include "cli/commands.h"
#include "system.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int command_check_plugin(int argc, char **argv)
{
    (void)argc;
    char own_path[PMTAP_PATH_SIZE] = "";
    if (readlink("/proc/self/exe", own_path, sizeof own_path - 1) < 0)
        return cli_fail("cannot find where pmtap is installed: %s", strerror(errno));
    char *path = string_format("%s/lib/pmtap/check/check-plugin", dirname(dirname(own_path)));
    execv(path, argv);
    int status = cli_fail("cannot run %s: %s", path, strerror(errno));
    free(path);
    return status;
}
