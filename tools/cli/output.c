/* Output files: whole or not at all, and never over a recording. */
#include "cli/cli.h"

#include "reader/catalog.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_recording(const char *path)
{
    struct source source;
    struct pmtap_file_header header;
    bool found =
        source_open(&source, path) == 0 && source_header(&source, &header) != HEADER_FOREIGN;
    source_close(&source);
    return found;
}

static mode_t default_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* Beside the target, because a rename cannot cross file systems. */
static FILE *open_temporary(struct output *output, mode_t mode)
{
    const char *slash = strrchr(output->path, '/');
    int directory_length = slash ? (int)(slash + 1 - output->path) : 0;
    char *name = string_format("%.*s" TEMPORARY_PREFIX "XXXXXX", directory_length, output->path);
    int descriptor = mkstemp(name);
    if (descriptor < 0) {
        free(name);
        return NULL;
    }
    output->temporary = name;
    fchmod(descriptor, mode);
    return fdopen(descriptor, "w");
}

static int fail(struct output *output, int error)
{
    output_discard(output);
    return cli_fail("cannot write %s: %s", output->path, strerror(error ? error : EIO));
}

int output_open(struct output *output, const char *path)
{
    if (!path || strcmp(path, "-") == 0) {
        *output = (struct output){.file = stdout, .path = "standard output"};
        return STATUS_OK;
    }
    *output = (struct output){.path = path};
    if (is_recording(path))
        return cli_fail("%s is a recording, and will not be overwritten", path);
    /* A link may lead to an open descriptor, as /dev/stdout does, so write through it. */
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (!exists || (S_ISREG(status.st_mode) && access(path, W_OK) == 0)) {
        output->file = open_temporary(output, exists ? status.st_mode & 0777 : default_mode());
    }
    if (!output->file && exists && !output->temporary)
        output->file = fopen(path, "we");
    return output->file ? STATUS_OK : fail(output, errno);
}

int output_close(struct output *output)
{
    FILE *file = output->file;
    if (fflush(file) != 0 || ferror(file))
        return fail(output, errno);
    output->file = NULL;
    if (file != stdout && fclose(file) != 0)
        return fail(output, errno);
    if (output->temporary && rename(output->temporary, output->path) != 0)
        return fail(output, errno);
    free(output->temporary);
    return STATUS_OK;
}

void output_discard(struct output *output)
{
    if (output->file && output->file != stdout)
        fclose(output->file);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    *output = (struct output){.path = output->path};
}
