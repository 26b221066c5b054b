#include "analysis/team/file_division.h"

#include "analysis/team/notes.h"
#include "analysis/team/orders.h"
#include "reader/memory.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool is_leader_alone;

static void note_question(struct notes *notes, struct sighting *sighting)
{
    NOTE(notes, sighting->inode);
    NOTE(notes, sighting->is_named);
    note_string(notes, &sighting->path);
}

static void note_answer(struct notes *notes, struct sighting *sighting)
{
    NOTE(notes, sighting->error);
    NOTE(notes, sighting->is_empty);
    NOTE(notes, sighting->state);
    if (sighting->state.has_id)
        note_recording(notes, &sighting->alone);
}

/* A path may lead elsewhere on another host: to its own disk, or to a descriptor in /proc. Devices
 * have other numbers there, so only inodes are compared. */
static bool sees_the_same(const struct sighting *sighting)
{
    struct stat status;
    return stat(sighting->path, &status) == 0 && status.st_ino == sighting->inode;
}

/* Each member's first question is only a check, which one without a share must pass too. */
static struct parcel *ask(struct sighting *sightings, size_t count)
{
    struct parcel *parcels = parcels_new();
    for (uint32_t member = 0; count && member < team_size(); member++) {
        struct notes notes = {0};
        note_question(&notes, &sightings[0]);
        for (size_t i = member; i < count; i += team_size())
            note_question(&notes, &sightings[i]);
        parcels[member] = notes.parcel;
    }
    team_exchange(parcels);
    return parcels;
}

static bool answer(struct parcel questions, struct notes *answers)
{
    struct notes given = {questions, .are_given = true};
    bool sees_all = true;
    while (sees_all && given.parcel.taken < given.parcel.length) {
        bool is_check = !given.parcel.taken;
        struct sighting sighting = {0};
        note_question(&given, &sighting);
        sees_all = sees_the_same(&sighting);
        if (sees_all && !is_check) {
            sighting_identify(&sighting);
            note_answer(answers, &sighting);
        }
        sighting_free(&sighting);
    }
    return sees_all;
}

static void take_answers(struct sighting *sightings, size_t count, const struct parcel *parcels)
{
    for (uint32_t member = 0; member < team_size(); member++) {
        struct notes given = {parcels[member], .are_given = true};
        for (size_t i = member; i < count; i += team_size())
            note_answer(&given, &sightings[i]);
    }
}

void identify_together(struct sighting *sightings, size_t count)
{
    team_summon(TASK_IDENTIFY, NULL, 0);
    struct parcel *parcels = ask(sightings, count);
    struct notes answers = {0};
    is_leader_alone = team_any(!answer(parcels[LEADER], &answers));
    parcels_free(parcels);
    parcels = team_gather(&answers.parcel);
    if (!is_leader_alone)
        take_answers(sightings, count, parcels);
    parcels_free(parcels);
    for (size_t i = 0; is_leader_alone && i < count; i++)
        sighting_identify(&sightings[i]);
}

struct host_share {
    size_t recordings, given;
};

/* With more members than hosts, those of a host take one stretch of its recordings each. */
static uint32_t next_reader(struct host_share *share, size_t host, size_t hosts)
{
    if (hosts >= team_size())
        return (uint32_t)(host % team_size());
    size_t members = (team_size() - 1 - host) / hosts + 1;
    return (uint32_t)(host + hosts * (share->given++ * members / share->recordings));
}

/* By host, because the analysis of a process looks at its neighbours for what they share. Hosts are
 * dealt in turns, so that all members read while the leader takes their results in order. */
void divide_run(const struct run *run)
{
    size_t count = is_leader_alone ? 0 : run->count + run->left_out;
    struct names hosts = {0};
    struct host_share *shares = allocate(count, sizeof *shares);
    for (size_t i = 0; i < count; i++)
        shares[names_add(&hosts, run->recordings[i]->host) - 1].recordings++;
    struct map by_rank = {0}; /* its reader + 1 */
    for (size_t i = 0; i < count; i++) {
        struct recording *recording = run->recordings[i];
        size_t host = names_find(&hosts, recording->host) - 1;
        uint32_t reader = next_reader(&shares[host], host, hosts.count);
        uint32_t known = map_get(&by_rank, (uint32_t)recording->rank);
        recording->reader = known ? known - 1 : reader;
        if (recording->rank != NO_RANK)
            map_set(&by_rank, (uint32_t)recording->rank, recording->reader + 1);
    }
    map_free(&by_rank);
    names_free(&hosts);
    free(shares);
}
