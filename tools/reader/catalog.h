/* Finds the recordings below some paths, by content, and groups them into runs. */
#ifndef PMTAP_READER_CATALOG_H
#define PMTAP_READER_CATALOG_H

#include "reader/recording.h"

/* Of the names of files that are not yet whole. */
#define TEMPORARY_PREFIX ".pmtap-"

struct run {
    struct text id; /* terminated, and unique in its catalog */
    uint64_t start_realtime_ns;
    struct recording **recordings; /* by rank, each before its helpers; then those without one */
    size_t count;
    bool is_narrowed; /* by tree or rank */
    size_t left_out;  /* by that; they follow the others in `recordings` */

    /* Of the whole run, whatever is selected later. */
    uint32_t size;   /* ranks that there should be; 0: unknown */
    uint32_t ranks;  /* distinct ranks that were found */
    bool is_guessed; /* its ranks might as well belong to several runs */
};

struct catalog {
    struct recording *recordings; /* oldest first; each has a profile */
    size_t count;
    struct run *runs; /* oldest first */
    size_t run_count;
    struct lines warnings;
    char *error; /* one printable sentence, after a failure */
};

/* A regular file that the search has come across. */
struct sighting {
    char *path;
    uint64_t inode;
    bool is_named; /* by the user */

    /* Once it is identified. */
    int error; /* from opening it */
    bool is_empty;
    struct file_state state;
    struct recording alone; /* if it has an id */
};

void sighting_identify(struct sighting *sighting);
void sighting_free(struct sighting *sighting);

/* Replaces the loop over sighting_identify in every later catalog_open. */
void catalog_delegate(void (*identify)(struct sighting *sightings, size_t count));

/* Fails if a path is missing or holds no recording. Free the catalog either way. */
bool catalog_open(struct catalog *catalog, char *const *paths, size_t path_count);
void catalog_free(struct catalog *catalog);

struct selection {
    const char *run;   /* null: the newest, with a warning if there are more; "all"; or an id */
    const char *tree;  /* null, or only the processes that this `pmtap run` started */
    const char *ranks; /* null, or a valid rank list */
    bool refuses_all;  /* the command takes one run, so "all" is not to be suggested */
};

/* Narrows `runs`, and their recordings, to a selection. Fails if nothing is left. */
bool catalog_select(struct catalog *catalog, const struct selection *selection);

/* A hook also records mpirun, as a run without ranks beside the job's in one `pmtap run`. Drops
 * such runs, before any selection. Some run is always left. */
void catalog_drop_launchers(struct catalog *catalog);

/* A rank list is like "0,4-7". */
bool rank_list_is_valid(const char *list);
bool rank_list_has(const char *list, int32_t rank);

/* The first rank in a valid list that no selected process of the run has, or NO_RANK. */
int32_t first_missing_rank(const struct run *run, const char *list);

#endif
