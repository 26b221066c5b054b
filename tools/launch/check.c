#include "launch/check.h"

#include "console/say.h"
#include "reader/catalog.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Permissions alone do not tell: root may write anywhere, but not on /proc or past a quota. */
int try_creating_file(const char *directory)
{
    char *path = string_format("%s/" TEMPORARY_PREFIX "XXXXXX", directory);
    int descriptor = mkostemp(path, O_CLOEXEC);
    int error = descriptor < 0 ? errno : 0;
    if (descriptor >= 0) {
        close(descriptor);
        unlink(path);
    }
    free(path);
    return error;
}

int run_check_output(const char *directory, bool *is_new)
{
    *is_new = access(directory, F_OK) != 0;
    /* Another run that recorded nothing may remove the directory in between. */
    int error = ENOENT;
    for (int attempt = 0; attempt < 3 && error == ENOENT; attempt++) {
        error = pmtap_make_directory(directory);
        error = error ? error : try_creating_file(directory);
    }
    if (error)
        return cli_fail("cannot write recordings to %s: %s" NOT_STARTED, directory,
                        strerror(error));
    return STATUS_OK;
}
