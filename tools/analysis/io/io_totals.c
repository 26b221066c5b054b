#include "analysis/io/io_totals.h"

#include "late_start.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

#define NO_FILE "(process)"

void io_use_add(struct io_use *sum, const struct io_use *more)
{
    for (enum direction way = READING; way < DIRECTIONS; way++) {
        struct io_transfers *moved = &sum->moved[way];
        moved->bytes = capped_sum(moved->bytes, more->moved[way].bytes);
        moved->calls = capped_sum(moved->calls, more->moved[way].calls);
        moved->ns = capped_sum(moved->ns, more->moved[way].ns);
    }
    sum->other_calls = capped_sum(sum->other_calls, more->other_calls);
    sum->other_ns = capped_sum(sum->other_ns, more->other_ns);
    sum->unseen |= more->unseen;
}

uint64_t io_use_bytes(const struct io_use *use)
{
    return capped_sum(use->moved[READING].bytes, use->moved[WRITING].bytes);
}

uint64_t io_use_calls(const struct io_use *use)
{
    return capped_sum(capped_sum(use->moved[READING].calls, use->moved[WRITING].calls),
                      use->other_calls);
}

uint64_t io_use_ns(const struct io_use *use)
{
    return capped_sum(capped_sum(use->moved[READING].ns, use->moved[WRITING].ns), use->other_ns);
}

static struct io_use *use_of(struct io_uses *uses, uint32_t key)
{
    if (!map_get(&uses->by_key, key)) {
        APPEND(uses->items, uses->count)->key = key;
        map_set(&uses->by_key, key, (uint32_t)uses->count);
    }
    return &uses->items[map_get(&uses->by_key, key) - 1];
}

static int largest_first(const void *a, const void *b)
{
    const struct io_use *left = a, *right = b;
    if (io_use_bytes(left) != io_use_bytes(right))
        return ORDER(io_use_bytes(right), io_use_bytes(left));
    return io_use_ns(left) != io_use_ns(right) ? ORDER(io_use_ns(right), io_use_ns(left))
                                               : ORDER(left->key, right->key);
}

void io_uses_sort(struct io_uses *uses)
{
    array_sort(uses->items, uses->count, sizeof *uses->items, largest_first);
    map_free(&uses->by_key);
}

void io_uses_free(struct io_uses *uses)
{
    free(uses->items);
    map_free(&uses->by_key);
}

static void add_file(struct io_files *files, const struct profile_file *file,
                     const struct tick_scale *scale)
{
    const pmtap_transfers *both[DIRECTIONS] = {&file->totals.read, &file->totals.written};
    struct io_use use = {.other_calls = file->totals.other_calls,
                         .other_ns = ticks_duration_ns(scale, file->totals.other_ticks),
                         .unseen = (uint32_t)file->totals.unseen};
    for (enum direction way = READING; way < DIRECTIONS; way++) {
        use.moved[way].bytes = both[way]->bytes;
        use.moved[way].ns = ticks_duration_ns(scale, both[way]->ticks);
        for (size_t i = 0; i < PMTAP_SIZE_CLASSES; i++) {
            use.moved[way].calls = capped_sum(use.moved[way].calls, both[way]->calls[i]);
            files->sizes[way][i] = capped_sum(files->sizes[way][i], both[way]->calls[i]);
        }
    }
    io_use_add(&files->all, &use);
    if (!text_is(file->path, NO_FILE) && (io_use_calls(&use) || io_use_bytes(&use) || use.unseen))
        io_use_add(use_of(&files->uses, names_add(&files->paths, file->path)), &use);
}

bool had_io_hook(const struct profile *profile)
{
    return profile->file_count || profile_property(profile, "hook.io").length;
}

struct io_files io_files_of(const struct profile *profile)
{
    struct io_files files = {.is_recorded = had_io_hook(profile)};
    struct text setting = text_copy(profile_property(profile, "config.short_commands"));
    files.omits_short_commands = files.is_recorded && !late_start_is_waived_by(setting.bytes);
    text_free(setting);
    uint32_t unseen = 0;
    for (size_t i = 0; i < profile->file_count; i++) {
        add_file(&files, &profile->files[i], &profile->scale);
        if (text_is(profile->files[i].path, NO_FILE))
            unseen |= (uint32_t)profile->files[i].totals.unseen;
    }
    for (size_t i = 0; i < files.uses.count; i++)
        files.uses.items[i].unseen |= unseen;
    io_uses_sort(&files.uses);
    return files;
}

void io_files_merge(struct io_files *run, const struct io_files *process)
{
    run->is_recorded |= process->is_recorded;
    run->omits_short_commands |= process->omits_short_commands;
    io_use_add(&run->all, &process->all);
    run->all.processes += process->uses.count > 0;
    for (size_t i = 0; i < process->uses.count; i++) {
        const struct io_use *use = &process->uses.items[i];
        uint32_t file = names_add(&run->paths, names_text(&process->paths, use->key));
        struct io_use *sum = use_of(&run->uses, file);
        io_use_add(sum, use);
        sum->processes++;
    }
    for (enum direction way = READING; way < DIRECTIONS; way++)
        for (size_t i = 0; i < PMTAP_SIZE_CLASSES; i++)
            run->sizes[way][i] = capped_sum(run->sizes[way][i], process->sizes[way][i]);
}

void io_files_free(struct io_files *files)
{
    names_free(&files->paths);
    io_uses_free(&files->uses);
}

/* No call both reads and writes, except one that copies; its time goes to the writing. */
static struct io_use use_in(const struct row *row)
{
    struct io_use use = {.moved = {{.bytes = row->bytes_in}, {.bytes = row->bytes_out}}};
    struct io_transfers *moved = &use.moved[row->bytes_out ? WRITING : READING];
    *(moved->bytes ? &moved->calls : &use.other_calls) = row->calls;
    *(moved->bytes ? &moved->ns : &use.other_ns) = row->self_ns;
    return use;
}

static struct io_uses gather(const struct totals *tree, const struct dictionary *dictionary,
                             bool is_by_region)
{
    struct io_uses uses = {0};
    for (const struct row *row = tree->rows; row && row < tree->rows + tree->count; row++) {
        if (!row_is_region(row) || !path_is_io(dictionary, row->path))
            continue;
        const struct path *path = &dictionary->paths[row->path];
        struct io_use use = use_in(row);
        io_use_add(use_of(&uses, is_by_region ? path->parent : path->name), &use);
    }
    io_uses_sort(&uses);
    return uses;
}

struct io_uses io_by_region(const struct totals *tree, const struct dictionary *dictionary)
{
    return gather(tree, dictionary, true);
}

struct io_uses io_by_call(const struct totals *tree, const struct dictionary *dictionary)
{
    return gather(tree, dictionary, false);
}

static const char *reason_of(uint32_t unseen)
{
    switch (unseen) {
    case 0:
        return NULL;
    case PMTAP_UNSEEN_MMAP:
        return "bytes that move through mmap pass no call, and are not counted";
    case PMTAP_UNSEEN_AIO:
        return "bytes that move through aio are not counted";
    case PMTAP_UNSEEN_URING:
        return "bytes that move through io_uring pass no call, and are not counted";
    case PMTAP_UNSEEN_STDIO:
        return "bytes that move through inline or wide-character stdio are not counted";
    default:
        return "bytes that move through mmap, aio, io_uring or parts of stdio are not counted";
    }
}

struct reading io_bytes_reading(uint64_t bytes, uint32_t unseen)
{
    const char *reason = reason_of(unseen);
    if (reason && !bytes)
        return reading_absent(reason);
    return reading_doubted(reading_measured(bytes), reason);
}

double io_bandwidth(const struct io_transfers *transfers)
{
    return transfers->bytes && transfers->ns
               ? 1e9 * (double)transfers->bytes / (double)transfers->ns
               : NAN;
}

uint64_t size_class_least(unsigned size_class)
{
    return size_class ? UINT64_C(1) << 2 * (size_class - 1) : 0;
}
