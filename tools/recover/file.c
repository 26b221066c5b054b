#include "recover/file.h"

#include "reader/catalog.h"
#include "reader/profile_slots.h"
#include "reader/salvage.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 100, NO_ENDING = -1 };

/* How the file says that recording ended, if it is intact. */
static int ending_in(const char *path, const uint8_t *recording)
{
    struct source source;
    if (source_open(&source, path) != 0)
        return NO_ENDING;
    struct profile profile;
    struct file_state state = profile_load(&source, &profile);
    bool is_intact =
        state.has_profile && !state.is_cut && memcmp(state.id, recording, sizeof state.id) == 0;
    int ending = is_intact ? (int)profile.process.ending : NO_ENDING;
    profile_free(&profile);
    source_close(&source);
    return ending;
}

/* Later attempts are for when something else has the name. */
static char *recovered_name(const char *own_file, unsigned attempt)
{
    int length =
        (int)(strlen(own_file) - (has_recording_name(own_file) ? strlen(RECORDING_EXTENSION) : 0));
    return string_format("%.*s%s%.0u-recovered" RECORDING_EXTENSION, length, own_file,
                         attempt ? "-" : "", attempt);
}

char *find_recovered(const char *own_file, const uint8_t *recording)
{
    if (ending_in(own_file, recording) == PMTAP_ENDING_RECOVERED)
        return string_format("%s", own_file);
    struct stat status;
    for (unsigned attempt = 0, is_taken = true; is_taken && attempt < NAME_ATTEMPTS; attempt++) {
        char *path = recovered_name(own_file, attempt);
        is_taken = lstat(path, &status) == 0;
        if (is_taken && ending_in(path, recording) == PMTAP_ENDING_RECOVERED)
            return path;
        free(path);
    }
    return NULL;
}

static int salvage_into(const struct arena_file *arena, const char *own_file, int descriptor)
{
    void *copy = mmap(NULL, arena->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                      arena->descriptor, 0);
    if (copy == MAP_FAILED)
        return errno;
    struct source source;
    bool has_source = source_open(&source, own_file) == 0;
    int error = pmtap_salvage(copy, arena->size, has_source ? &source : NULL,
                              (struct pmtap_output){.descriptor = descriptor});
    source_close(&source);
    munmap(copy, arena->size);
    return error;
}

struct draft {
    int descriptor;
    char *path;
    bool has_name;
    sigset_t mask;
};

static int draft_open(struct draft *draft, const char *directory)
{
    *draft = (struct draft){.descriptor = -1};
    if (access("/proc/self/fd", F_OK) == 0)
        draft->descriptor = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (draft->descriptor >= 0) {
        draft->path = string_format("/proc/self/fd/%d", draft->descriptor);
        return 0;
    }
    /* Ctrl-C must not leave it behind. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &draft->mask);
    draft->has_name = true;
    draft->path = string_format("%s/" TEMPORARY_PREFIX "%d-%llx", directory, getpid(),
                                (unsigned long long)pmtap_realtime_ns());
    draft->descriptor = open(draft->path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    return draft->descriptor < 0 ? errno : 0;
}

static void draft_close(struct draft *draft)
{
    if (draft->descriptor >= 0)
        close(draft->descriptor);
    if (draft->has_name && draft->descriptor >= 0)
        unlink(draft->path);
    if (draft->has_name)
        pthread_sigmask(SIG_SETMASK, &draft->mask, NULL);
    free(draft->path);
}

/* The file must be at least as safe as the arena that it replaces. */
static int draft_secure(const struct draft *draft, const struct arena_file *arena)
{
    if (!arena_is_in_memory(arena) && fdatasync(draft->descriptor) != 0 && errno != EINVAL)
        return errno;
    /* Network file systems report a full disk only on a close. */
    int spare = dup(draft->descriptor);
    return spare >= 0 && close(spare) == 0 ? 0 : errno;
}

static int draft_name(const struct draft *draft, const char *path)
{
    if (linkat(AT_FDCWD, draft->path, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
        return 0;
    if (errno == EEXIST || !draft->has_name)
        return errno;
    /* The file system has no links. A rival for the name would bring the same bytes. */
    struct stat status;
    if (lstat(path, &status) == 0)
        return EEXIST;
    return rename(draft->path, path) == 0 ? 0 : errno;
}

static int publish(const struct draft *draft, const char *neighbour, const uint8_t *recording,
                   char **path)
{
    int error = EEXIST;
    for (unsigned attempt = 0; error == EEXIST && attempt < NAME_ATTEMPTS; attempt++) {
        char *name = recovered_name(neighbour, attempt);
        error = draft_name(draft, name);
        if (error == EEXIST && ending_in(name, recording) == PMTAP_ENDING_RECOVERED)
            error = 0;
        if (error)
            free(name);
        else
            *path = name;
    }
    return error;
}

static char *directory_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? string_format("%.*s", (int)(slash - path) + (slash == path), path)
                 : string_format(".");
}

static int write_beside(const struct arena_file *arena, const char *own_file, const char *neighbour,
                        char **path)
{
    *path = find_recovered(neighbour, arena->header.recording);
    if (*path)
        return 0;
    char *directory = directory_of(neighbour);
    int error = pmtap_make_directory(directory);
    if (!error) {
        struct draft draft;
        error = draft_open(&draft, directory);
        error = error ? error : salvage_into(arena, own_file, draft.descriptor);
        error = error ? error : draft_secure(&draft, arena);
        error = error ? error : publish(&draft, neighbour, arena->header.recording, path);
        draft_close(&draft);
    }
    free(directory);
    return error;
}

static char *write_to_memory(const struct arena_file *arena, const char *own_file)
{
    int descriptor = memfd_create("pmtap-recovered", MFD_CLOEXEC);
    if (descriptor >= 0 && salvage_into(arena, own_file, descriptor) == 0)
        return string_format("/proc/self/fd/%d", descriptor);
    if (descriptor >= 0)
        close(descriptor);
    return NULL;
}

static char *describe(const struct arena_file *arena, const char *neighbour, int error)
{
    char *path = text_printable(text_of(arena->path)), *problem;
    if (arena->header.version > PMTAP_ARENA_VERSION) {
        const char *given = arena->header.release;
        char *release =
            text_printable((struct text){given, strnlen(given, sizeof arena->header.release)});
        problem =
            string_format("%s needs a newer version of pmtap: it was written by %s", path, release);
        free(release);
    } else if (arena->header.version != PMTAP_ARENA_VERSION) {
        problem = string_format("%s needs the version of pmtap that wrote it", path);
    } else if (error == EBADMSG) {
        problem = string_format("%s is damaged and cannot be recovered; remove it", path);
    } else {
        char *directory = directory_of(neighbour), *shown = text_printable(text_of(directory));
        problem =
            string_format("cannot write a recovered recording to %s: %s; its data stays in %s "
                          "until `pmtap recover -o DIR` saves it",
                          shown, strerror(error), path);
        free(shown);
        free(directory);
    }
    free(path);
    return problem;
}

static int write_files(const struct arena_file *arena, struct recovery *recovery,
                       const char *original, const char *neighbour)
{
    const char *found = recovery->found_file;
    const char *own_file = found && access(original, F_OK) != 0 ? found : original;
    if (arena->header.version != PMTAP_ARENA_VERSION)
        return EBADMSG;
    int error = write_beside(arena, own_file, neighbour, &recovery->path);
    /* What was found may be a copy, and the arena is about to go. */
    if (!error && found && own_file != found) {
        char *second = NULL;
        write_beside(arena, own_file, original, &second);
        free(second);
    }
    if (error && recovery->may_use_memory)
        recovery->path = write_to_memory(arena, own_file);
    return error;
}

void recover_arena(const struct arena_file *arena, struct recovery *recovery)
{
    char *original = arena_own_file(arena), *neighbour;
    if (!original) {
        recovery->problem = describe(arena, "", EBADMSG);
        return;
    }
    if (recovery->directory)
        neighbour = string_format("%s/%s", recovery->directory, arena->header.file_name);
    else
        neighbour = string_format("%s", recovery->found_file ? recovery->found_file : original);
    bool is_needed = ending_in(original, arena->header.recording) != PMTAP_ENDING_CLEAN;
    int error = is_needed ? write_files(arena, recovery, original, neighbour) : 0;
    if (error)
        recovery->problem = describe(arena, neighbour, error);
    else
        unlink(arena->path);
    free(neighbour);
    free(original);
}

void recovery_free(struct recovery *recovery)
{
    free(recovery->path);
    free(recovery->problem);
}
