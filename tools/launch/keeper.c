#include "launch/keeper.h"

#include "console/say.h"
#include "launch/diagnosis.h"
#include "launch/hooks.h"
#include "recover/search.h"
#include "report/summary.h"
#include "settings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Workers that die by the hundred must not fill /dev/shm; one long process needs no attention. */
#define BUSY_PAUSE (50 * PMTAP_MILLISECOND)
#define IDLE_PAUSE PMTAP_SECOND

/* What kills a program often kills its children too, a moment later. */
#define STRAGGLER_PAUSE (20 * PMTAP_MILLISECOND)
enum { STRAGGLER_ROUNDS = 15, NAMED_PROBLEMS = 3 };

static bool wait_for(sem_t *semaphore, uint64_t ns)
{
    uint64_t end = pmtap_realtime_ns() + ns;
    struct timespec deadline = {(time_t)(end / PMTAP_SECOND), (long)(end % PMTAP_SECOND)};
    int result;
    while ((result = sem_timedwait(semaphore, &deadline)) != 0 && errno == EINTR)
        continue;
    return result == 0;
}

/* False if the arena is still there. */
static bool save(struct keeper *keeper, const struct arena_file *arena, bool is_last_try)
{
    struct recovery recovery = {0};
    recover_arena(arena, &recovery);
    bool is_saved = !recovery.problem;
    if (!is_saved && is_last_try && ++keeper->problems <= NAMED_PROBLEMS)
        cli_fail("%s", recovery.problem);
    recovery_free(&recovery);
    return is_saved;
}

static bool is_ours(const struct keeper *keeper, const struct arena_file *arena)
{
    return strcmp(arena->header.tree, keeper->tree) == 0;
}

/* Only the last sweep tries again what has failed, and takes on what an earlier run into the same
 * directory left when it was killed whole. Returns whether it saved anything. */
static bool sweep(struct keeper *keeper, bool is_last)
{
    struct lines paths = {0};
    arena_list(arena_directory(), &paths);
    bool has_saved = false;
    keeper->alive = 0;
    for (size_t i = 0; i < paths.count; i++) {
        struct text path = text_of(paths.items[i]);
        struct arena_file arena;
        if ((!is_last && names_find(&keeper->strangers, path)) || !arena_open(&arena, path.bytes))
            continue;
        bool is_wanted =
            is_ours(keeper, &arena) || (is_last && !keeper->is_quiet &&
                                        strcmp(arena.header.output, pmtap_settings.output) == 0);
        enum arena_state state = is_wanted ? arena_state(&arena) : ARENA_GONE;
        keeper->alive += state == ARENA_ALIVE && is_ours(keeper, &arena);
        if (state == ARENA_DEAD && save(keeper, &arena, is_last))
            has_saved = true;
        else if (state == ARENA_DEAD || !is_wanted)
            names_add(&keeper->strangers, path);
        arena_close(&arena);
        if (state == ARENA_DEAD)
            sem_post(&keeper->progress);
    }
    lines_free(&paths);
    return has_saved;
}

/* A job script, or the program's own config, may have chosen another arena_dir. */
static void follow_recordings(void)
{
    struct recovery_search search = {0};
    struct catalog catalog;
    search_paths(&search, &catalog, (char *const[]){(char *)pmtap_settings.output}, 1,
                 &(struct lines){0});
    catalog_free(&catalog);
    search_free(&search);
}

/* In one piece, lest the output of other processes cut through it. */
static bool print_summary(const struct keeper *keeper)
{
    char *text = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&text, &length);
    bool has_recordings =
        report_summary(memory ? memory : stderr, pmtap_settings.output, keeper->tree);
    if (memory && fclose(memory) == 0)
        fwrite(text, 1, length, stderr);
    free(text);
    return has_recordings;
}

static void conclude(struct keeper *keeper)
{
    sweep(keeper, false);
    for (int round = 0; keeper->alive && round < STRAGGLER_ROUNDS; round++) {
        nanosleep(&(struct timespec){0, STRAGGLER_PAUSE}, NULL);
        sem_post(&keeper->progress);
        sweep(keeper, false);
    }
    sweep(keeper, true);
    names_free(&keeper->strangers);
    if (keeper->problems > NAMED_PROBLEMS)
        cli_fail("%zu more arenas were kept; pmtap recover lists them",
                 keeper->problems - NAMED_PROBLEMS);
    if (keeper->is_quiet)
        return;
    sem_post(&keeper->progress);
    follow_recordings();
    sem_post(&keeper->progress);
    bool has_recordings = print_summary(keeper);
    if (keeper->alive) {
        cli_fail("the program has left %zu process%s recording in the background", keeper->alive,
                 keeper->alive == 1 ? "" : "es");
    } else if (!has_recordings && !keeper->problems) {
        explain_no_recording(keeper->program, keeper->wait_status, &keeper->hooks,
                             keeper->chosen_hooks.count);
        if (keeper->is_output_new)
            rmdir(pmtap_settings.output);
    }
    if (!keeper->alive && !keeper->problems)
        run_hooks_explain_silence(&keeper->chosen_hooks, keeper->program, keeper->tree);
}

static void *keep(void *argument)
{
    struct keeper *keeper = argument;
    for (uint64_t pause = 2 * BUSY_PAUSE; !wait_for(&keeper->program_ended, pause);)
        pause = sweep(keeper, false) ? BUSY_PAUSE : pmtap_min(2 * pause, IDLE_PAUSE);
    conclude(keeper);
    pmtap_release(&keeper->is_done, true);
    sem_post(&keeper->progress);
    return NULL;
}

void keeper_start(struct keeper *keeper)
{
    sem_init(&keeper->program_ended, false, 0);
    sem_init(&keeper->progress, false, 0);
    keeper->has_thread = pthread_create(&keeper->thread, NULL, keep, keeper) == 0;
}

bool keeper_finish(struct keeper *keeper, int wait_status)
{
    keeper->wait_status = wait_status;
    if (!keeper->has_thread) {
        conclude(keeper);
        return true;
    }
    sem_post(&keeper->program_ended);
    uint64_t patience = pmtap_max(pmtap_settings.io_timeout, PMTAP_SECOND);
    while (!pmtap_acquire(&keeper->is_done)) {
        if (!wait_for(&keeper->progress, patience)) {
            cli_fail("gave up on %s after io_timeout; pmtap report will recover and show the rest",
                     pmtap_settings.output);
            return false;
        }
    }
    pthread_join(keeper->thread, NULL);
    return true;
}
