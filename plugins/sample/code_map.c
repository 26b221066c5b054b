#include "code_map.h"

#include "small_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MODULE_MAX = 2048 };

/* Static, since poll has no heap. What is never touched takes no memory. */
static struct module modules[MODULE_MAX];
static char paths[MODULE_MAX][PATH_MAX];

static struct {
    const pmtap_host *host;
    unsigned count, latest;
    uint64_t edition;
} map;

void code_map_start(const pmtap_host *host)
{
    map.host = host;
    map.count = map.latest = 0;
}

static bool holds(const struct module *module, uint64_t address)
{
    return address >= module->start && address < module->end;
}

void code_map_add(uint64_t start, uint64_t end, uint64_t offset, const char *path)
{
    unsigned place = map.count;
    for (unsigned i = 0; i < map.count; i++) {
        struct module *old = &modules[i];
        if (old->start < end && start < old->end) {
            map.edition += old->serial != 0;
            *old = (struct module){0};
        }
        place = old->end ? place : i;
    }
    const size_t length = strlen(path);
    /* The kernel calls anonymous memory "//anon". */
    if (length >= PATH_MAX || (strcmp(path, VDSO_NAME) != 0 && (path[0] != '/' || path[1] == '/')))
        return;
    if (place == MODULE_MAX) {
        map.host->log(map.host, PMTAP_E_FULL, "stacks end at modules past the first 2,048");
        return;
    }
    map.count += place == map.count;
    memcpy(paths[place], path, length + 1);
    modules[place] = (struct module){start, end, offset, .path = paths[place]};
}

static struct module *module_at(uint64_t address)
{
    if (map.count && holds(&modules[map.latest], address))
        return &modules[map.latest];
    for (unsigned i = 0; i < map.count; i++)
        if (holds(&modules[i], address))
            return &modules[map.latest = i];
    return NULL;
}

static char *after_field(char *text)
{
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

/* "START-END r-xp OFFSET DEVICE INODE PATH". A known module keeps what was read of it. */
static void take_line(char *line)
{
    const uint64_t start = strtoull(line, &line, 16);
    const uint64_t end = strtoull(line + (*line == '-'), &line, 16);
    char *rights = after_field(line), *rest = after_field(rights);
    if (!*rest || rights[2] != 'x')
        return;
    const uint64_t offset = strtoull(rest, NULL, 16);
    const char *path = after_field(after_field(after_field(rest)));
    const struct module *known = module_at(start);
    const size_t length = known ? strlen(known->path) : 0;
    if (!known || known->end < end || known->start - known->offset != start - offset ||
        strncmp(known->path, path, length) != 0 ||
        (path[length] && strcmp(path + length, " (deleted)") != 0))
        code_map_add(start, end, offset, path);
}

void code_map_scan(void)
{
    static char text[8 * PATH_MAX];
    /* The process's own list is empty once its main thread has ended. */
    const int file = small_file_open(AT_FDCWD, "/proc/thread-self/maps", 0);
    size_t kept = 0;
    uint64_t offset = 0;
    for (long length; (length = module_read_at(file, text + kept, sizeof text - kept, offset)) > 0;
         offset += (uint64_t)length) {
        char *line = text, *end = text + kept + length;
        for (char *stop; (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1) {
            *stop = '\0';
            take_line(line);
        }
        kept = (size_t)(end - line);
        memmove(text, line, kept);
    }
    small_file_close(file);
}

const struct module *code_map_find(uint64_t address)
{
    struct module *module = module_at(address);
    if (module && !module->serial)
        module_describe(module, map.host);
    return module && module->id ? module : NULL;
}

uint64_t code_map_edition(void)
{
    return map.edition;
}
