/* Which files of a directory make up an export, which is one process's. An Omniperf workload has
 * pmc_perf.csv, the passes pmc_perf_N.csv and SQ_*.csv, and sysinfo.csv. rocprofv3 has
 * *counter_collection.csv with *agent_info.csv beside it, in pmc_N/ or pass_N/ if there are passes.
 * Of msprof's op_summary*.csv, all slices of the latest export count. The PROF_* directory beside
 * torch_npu's kernel_details*.csv is left out. Links to directories are not followed. */
#include "import/source_files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "import/source.h"
#include "import/table.h"

#define COLLECTION "*counter_collection.csv"

/* msprof ends each name with the time of the export, as _YYYYMMDDhhmmss.csv. */
enum { STAMP_DIGITS = 14, DEPTH_LIMIT = 8 };

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool is_named(const char *path, const char *pattern)
{
    return fnmatch(pattern, base_name(path), FNM_CASEFOLD | FNM_PERIOD) == 0;
}

/* Adds the paths of the entries that match, with slice_2 before slice_10. */
static void list(const char *directory, const char *pattern, struct lines *paths)
{
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, NULL, versionsort);
    const char *slash = *base_name(directory) ? "/" : "";
    for (int i = 0; i < count; i++) {
        if (is_named(entries[i]->d_name, pattern))
            lines_add(paths, "%s%s%s", directory, slash, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

static size_t length_before_stamp(const char *path)
{
    const char *stamp = strrchr(base_name(path), '_');
    return stamp && strspn(stamp + 1, "0123456789") >= STAMP_DIGITS ? (size_t)(stamp - path)
                                                                    : strlen(path);
}

static void warn_unless_same_size(const char *earlier, const char *later, struct lines *warnings)
{
    struct stat one, other;
    if (stat(earlier, &one) != 0 || stat(later, &other) != 0 || one.st_size == other.st_size)
        return;
    char *message = message_at(earlier, 0, "it is left out for a later export, which differs");
    lines_add(warnings, "%s", message);
    free(message);
}

/* Exporting again leaves the earlier files in place. */
static void list_latest_summaries(const char *directory, struct lines *files,
                                  struct lines *warnings)
{
    struct lines all = {0};
    list(directory, "op_summary*.csv", &all);
    for (size_t i = 0; i < all.count; i++) {
        if (is_named(all.items[i], "op_summary_no_op_name*"))
            continue;
        size_t length = length_before_stamp(all.items[i]);
        bool is_replaced = i + 1 < all.count && length_before_stamp(all.items[i + 1]) == length &&
                           strncmp(all.items[i], all.items[i + 1], length) == 0;
        if (is_replaced)
            warn_unless_same_size(all.items[i], all.items[i + 1], warnings);
        else
            lines_add(files, "%s", all.items[i]);
    }
    lines_free(&all);
}

/* rocprofv3 gives each pass a directory, which may have one for the host. Where a pass has several
 * processes, nothing says which of them belong together. */
static void list_collection_passes(const char *directory, struct lines *files)
{
    struct lines passes = {0};
    list(directory, "pmc_[0-9]*", &passes);
    list(directory, "pass_[0-9]*", &passes);
    for (size_t i = 0; i < passes.count; i++) {
        struct lines hosts = {0};
        size_t before = files->count;
        list(passes.items[i], COLLECTION, files);
        list(passes.items[i], "*", &hosts);
        for (size_t host = 0; host < hosts.count; host++)
            list(hosts.items[host], COLLECTION, files);
        lines_free(&hosts);
        if (files->count > before + 1) {
            lines_free(files);
            break;
        }
    }
    lines_free(&passes);
}

enum files_kind source_files(const char *path, struct lines *files, struct lines *warnings)
{
    if (!is_directory(path)) {
        lines_add(files, "%s", path);
        return FILES_SLICES;
    }
    list(path, JOINED_PASSES, files);
    list(path, "pmc_perf_*.csv", files);
    list(path, "SQ_*.csv", files);
    if (!files->count)
        list_collection_passes(path, files);
    if (files->count)
        return FILES_PASSES;
    list_latest_summaries(path, files, warnings);
    return files->count ? FILES_SLICES : FILES_NONE;
}

/* Adds a directory's own exports. False if what is below it is part of them, or a copy. */
static bool find_in(const char *directory, struct lines *found)
{
    struct lines files = {0}, warnings = {0};
    bool is_source = source_files(directory, &files, &warnings) != FILES_NONE;
    lines_free(&files);
    lines_free(&warnings);
    if (is_source) {
        lines_add(found, "%s", directory);
        return false;
    }
    size_t before = found->count;
    char *torch_output = string_format("%s/ASCEND_PROFILER_OUTPUT", directory);
    list(torch_output, "kernel_details.csv", found);
    free(torch_output);
    if (found->count > before)
        return false;
    list(directory, "kernel_details*.csv", found);
    list(directory, COLLECTION, found);
    return true;
}

static char *explain_nothing(const char *path, const struct lines *searched)
{
    for (size_t i = 0; i < searched->count; i++)
        if (is_named(searched->items[i], "PROF_[0-9]*"))
            return message_at(searched->items[i], 0,
                              "there is no op_summary CSV yet; make it with msprof --export=on "
                              "--output=DIRECTORY");
    return message_at(path, 0,
                      "there is no " JOINED_PASSES ", " COLLECTION
                      ", op_summary*.csv or kernel_details*.csv in it");
}

char *source_find(const char *path, struct lines *found)
{
    if (access(path, R_OK) != 0)
        return message_at(path, 0, strerror(errno));
    if (!is_directory(path)) {
        lines_add(found, "%s", path);
        return NULL;
    }
    struct lines queue = {0};
    size_t before = found->count, next = 0;
    char *error = NULL;
    lines_add(&queue, "%s", path);
    for (int depth = 0; depth < DEPTH_LIMIT; depth++) {
        for (size_t end = queue.count; next < end && !error; next++) {
            const char *entry = queue.items[next];
            struct stat status;
            /* A link would lead to an export twice. */
            if (next && (lstat(entry, &status) != 0 || !S_ISDIR(status.st_mode)))
                continue;
            if (access(entry, R_OK | X_OK) != 0)
                error = message_at(entry, 0, strerror(errno));
            else if (find_in(entry, found))
                list(entry, "*", &queue);
        }
    }
    if (!error && found->count == before)
        error = explain_nothing(path, &queue);
    lines_free(&queue);
    return error;
}
