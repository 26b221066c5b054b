/* One process's recording: the files that share a recording id. Only what identifies the process
 * stays in memory; its profile is read when it is needed. */
#ifndef PMTAP_READER_RECORDING_H
#define PMTAP_READER_RECORDING_H

#include "reader/profile_slots.h"
#include "reader/timeline.h"

enum ended { ENDED_CLEAN, ENDED_RECOVERED, ENDED_TRUNCATED, ENDED_RUNNING, ENDED_KINDS };

struct recording_file {
    char *path;
    struct file_state state;
    struct profile_process process; /* zero without a profile */
    uint64_t sequence;
    enum origin origin;
};

struct recording {
    struct recording_file *files; /* the process's own, then recovery's, then a join's */
    size_t file_count;

    /* From the newest profile. The texts are properties, terminated, and empty if absent. */
    struct profile_process process;
    struct text host, command, run_id, tree, identity, ancestors, arena;
    enum ended ended;

    /* Set when runs are grouped. A helper was forked, spawned or exec'd by a rank, and takes its
     * rank from it. */
    int32_t rank;
    bool is_helper;

    uint32_t reader; /* the member of a team that opens its files */
};

/* The texts above, by number. */
enum { RECORDING_PROPERTIES = 7 };
struct text *recording_property(struct recording *recording, size_t number);

/* "clean", "recovered", "truncated" or "running". */
const char *ended_name(enum ended ended);

/* Reads the newest profile, brings `process` and `ended` up to date, and adds a warning for each
 * file that is cut or damaged. Returns false, with a warning, if no profile is left. */
bool recording_load(struct recording *recording, struct profile *profile, struct lines *warnings);

/* The same profile, with the recording left as it is and no warning. */
bool recording_peek(const struct recording *recording, struct profile *profile);

/* Opens the files, after the profile has been loaded, so that a running process's timeline is never
 * older than it. A file that has gone reads as empty. */
struct timeline_input recording_open_timeline(const struct recording *recording,
                                              const struct profile *profile);
void recording_close_timeline(struct timeline_input *input);

/* A recording of one file, with its profile if it has one. */
struct recording recording_of_file(const char *path, struct file_state state,
                                   const struct profile *profile);

/* Takes the file of such a recording. Free that afterwards. */
void recording_absorb(struct recording *recording, struct recording *alone);

/* The path of a file, or the arena if that was recovered only into this process's memory. */
const char *recording_file_name(const struct recording *recording, size_t index);
bool recording_has_profile(const struct recording *recording);
void recording_free(struct recording *recording);

#endif
