#include "launch/executable.h"

#include "launch/program.h"
#include "reader/chunks.h"
#include "sync.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WINDOW = 1 << 16, OVERLAP = 32, SEARCH_LIMIT = 256 << 20 };

static bool open_program(struct source *source, const char *program)
{
    char *path = program_find(program);
    bool is_open = path && source_open(source, path) == 0;
    free(path);
    return is_open;
}

static enum executable_kind kind_of(const struct source *source)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) part;
    if (!source_read(source, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return EXECUTABLE_SCRIPT;
    for (size_t i = 0; i < header.e_phnum; i++)
        if (header.e_phentsize != sizeof part ||
            !source_read(source, header.e_phoff + i * sizeof part, &part, sizeof part) ||
            part.p_type == PT_INTERP)
            return EXECUTABLE_DYNAMIC;
    return header.e_phentsize == sizeof part ? EXECUTABLE_STATIC : EXECUTABLE_DYNAMIC;
}

enum executable_kind executable_kind(const char *program)
{
    struct source source;
    if (!open_program(&source, program))
        return EXECUTABLE_UNKNOWN;
    enum executable_kind kind = kind_of(&source);
    source_close(&source);
    return kind;
}

/* The kernel ignores these bits on a script. */
bool executable_changes_user(const char *program)
{
    struct stat status;
    char *path = program_find(program);
    bool has_bit = path && stat(path, &status) == 0 &&
                   ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                    (status.st_mode & S_ISGID && status.st_gid != getgid()));
    free(path);
    return has_bit && executable_kind(program) != EXECUTABLE_SCRIPT;
}

bool executable_mentions(const char *program, const char *text)
{
    static char window[WINDOW];
    struct source source;
    bool is_found = false;
    if (!open_program(&source, program))
        return false;
    for (uint64_t at = 0; !is_found && at < pmtap_min(source.size, SEARCH_LIMIT);
         at += WINDOW - OVERLAP) {
        size_t length = pmtap_min(source.size - at, WINDOW);
        is_found =
            source_read(&source, at, window, length) && memmem(window, length, text, strlen(text));
    }
    source_close(&source);
    return is_found;
}
