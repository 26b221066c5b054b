#include "inspect/doctor_core.h"

#include "arena_file.h"
#include "clock.h"
#include "identity.h"
#include "inspect/inspection.h"
#include "launch/check.h"
#include "settings.h"
#include "sizing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define MIB 1048576.0
#define ARENA_CURE \
    "set arena_dir to a directory in memory or on a local disk; in a container, enlarge /dev/shm"

enum { FEW_DESCRIPTORS = 64 };

__attribute__((format(printf, 4, 5))) static void find(const char *feature, int status,
                                                       const char *cure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *detail = string_vformat(format, arguments);
    va_end(arguments);
    probe_send(NOTE_FINDING, status, feature, detail, cure);
    free(detail);
}

static void examine_clock(void)
{
    const char *name = pmtap_clock_choose();
    if (pmtap_clock_is_counter)
        find("clock", PMTAP_OK, NULL, "%s, the CPU's own counter", name);
    else
        find("clock", PMTAP_ESTIMATED,
             "choose tsc or arch_sys_counter in /sys/devices/system/clocksource/clocksource0, if "
             "the kernel offers it",
             "clock_gettime, because the kernel does not keep time by the CPU's counter; each "
             "region costs more");
}

/* Empty if the file system does not say. */
static const char *free_space(const char *directory)
{
    static char text[48];
    struct statvfs space;
    text[0] = '\0';
    if (statvfs(directory, &space) == 0 && space.f_blocks)
        snprintf(text, sizeof text, ", with %.0f MiB free",
                 (double)space.f_bavail * (double)space.f_frsize / MIB);
    return text;
}

/* Makes one as a process would, so that the verdict is the core's own. */
static void examine_arena(void)
{
    const struct pmtap_settings *settings = &pmtap_settings;
    char directory[PMTAP_PATH_SIZE], id_text[PMTAP_ID_TEXT_SIZE];
    if (pmtap_is_word(settings->arena_dir, "none") ||
        !pmtap_absolute_path(settings->arena_dir, directory)) {
        find("arena", PMTAP_ESTIMATED, ARENA_CURE,
             "there is no arena_dir, so a kill would lose all since the last flush");
        return;
    }
    struct pmtap_sizes sizes = {.names = (uint32_t)settings->max_names,
                                .paths = (uint32_t)settings->max_paths,
                                .threads = (uint32_t)settings->max_threads};
    struct pmtap_arena arena;
    struct pmtap_arena_file file;
    uint8_t id[PMTAP_RECORDING_ID_SIZE];
    pmtap_sizing_cut_pool(&sizes, settings->timeline ? settings->buffer_size : 0);
    pmtap_arena_lay_out(&arena, &sizes, NULL);
    pmtap_random_id(id, id_text);
    const char *space = free_space(directory);
    bool has_memory = pmtap_arena_map(&file, &arena, directory, id_text);
    if (file.is_named)
        unlink(file.path);
    if (!has_memory)
        find("arena", PMTAP_E_FULL, "lower buffer_size", "there is no memory for %.1f MiB",
             (double)arena.size / MIB);
    else if (!send_messages("arena", ARENA_CURE))
        find("arena", PMTAP_OK, NULL, "%s%s; a process takes about %.1f MiB", directory, space,
             (double)arena.size / MIB);
}

/* A directory that is not there yet is judged by the nearest one above it. */
static void examine_output(void)
{
    char output[PMTAP_PATH_SIZE], nearest[PMTAP_PATH_SIZE];
    int error = pmtap_absolute_path(pmtap_settings.output, output) ? 0 : ENAMETOOLONG;
    snprintf(nearest, sizeof nearest, "%s", error ? "/" : output);
    for (char *slash; access(nearest, F_OK) != 0 && errno == ENOENT &&
                      (slash = strrchr(nearest, '/')) && nearest[1];)
        slash[slash == nearest] = '\0';
    error = error ? error : try_creating_file(nearest);
    if (error)
        find("output", error == EACCES || error == EROFS ? PMTAP_E_DENIED : PMTAP_E_FAILED,
             "set output, or give pmtap run -o DIR", "cannot write recordings to %s: %s",
             pmtap_settings.output, strerror(error));
    else
        find("output", PMTAP_OK, NULL, "%s%s", output, free_space(nearest));
}

static void examine_descriptors(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    bool is_low = limit.rlim_cur < FEW_DESCRIPTORS;
    find("descriptors", is_low ? PMTAP_ESTIMATED : PMTAP_OK, is_low ? "raise ulimit -n" : NULL,
         "a process may have %llu%s", (unsigned long long)limit.rlim_cur,
         is_low ? ", which leaves the program few beside those of pmtap" : "");
}

static void count_backend(void *count, const char *unused_name, const char *unused_help)
{
    (void)unused_name, (void)unused_help;
    ++*(size_t *)count;
}

static void examine_plugin_path(void)
{
    size_t count = 0;
    pmtap_plugins_offer(count_backend, &count);
    find("plugin_path", count ? PMTAP_OK : PMTAP_E_ABSENT,
         count ? NULL : "set plugin_path to lib/pmtap in the prefix where pmtap is installed",
         "%s holds %s", pmtap_settings.plugin_path, count ? "the backends" : "no backend");
}

void doctor_examine_core(void *unused)
{
    (void)unused;
    examine_clock();
    examine_descriptors();
    probe_begin("reading plugin_path");
    examine_plugin_path();
    probe_begin("trying arena_dir");
    examine_arena();
    probe_begin("trying the output directory");
    examine_output();
}
