/* Each rank starts as a group of its own. Groups are then joined on weaker and weaker evidence, so
 * a job that is already whole never takes a stranger.
 *
 * Ranks of one size are joined until a rank repeats; their arguments may differ. First come those
 * that ran at the same time and share a `pmtap run`, a parent or a command; then those that share a
 * `pmtap run` or a command. Sharing only a parent, or only the time, is a guess. */
#include "reader/jobs.h"

#include "reader/memory.h"

#include <stdlib.h>

enum { TREE = 1, PARENT = 2, COMMAND = 4, TIME = 8, GUESS = 16 };

/* What two ranks must share. A parent alone proves little: it may be a login shell. */
static const unsigned rules[] = {
    TREE | COMMAND | TIME,
    PARENT | COMMAND | TIME,
    TREE | TIME,
    PARENT | TIME,
    COMMAND | TIME,
    TREE | COMMAND,
    TREE,
    PARENT | COMMAND,
    COMMAND,
    PARENT | GUESS,
    TIME | GUESS,
};

/* One for each recording. The fields after `next` count only in a group's leader. */
struct group {
    size_t leader, next; /* the members form a ring */
    size_t ranks;
    uint64_t begin_ns, end_ns;
    bool has_rival; /* an incomplete group that ran at the same time repeats one of its ranks */
    bool is_guessed;
};

struct joining {
    const struct recording *recordings;
    size_t count;
    struct group *groups;
    struct map ranks; /* by leader and rank */
};

bool needs_job(const struct recording *recording)
{
    return !recording->run_id.length && !recording->is_helper && recording->rank != NO_RANK &&
           recording->process.size > 1;
}

static uint64_t end_of(const struct recording *recording)
{
    if (recording->ended == ENDED_RUNNING)
        return UINT64_MAX;
    const struct profile_process *process = &recording->process;
    struct tick_scale scale = tick_scale_between(process->start, process->latest);
    uint64_t ticks = capped_difference(process->end_ticks, process->start.ticks);
    return capped_sum(process->start_realtime_ns, ticks_duration_ns(&scale, ticks));
}

/* Null if the recording lacks something that the rule asks for. */
static char *key_of(const struct recording *recording, unsigned rule)
{
    struct text ancestors = recording->ancestors, origin = text_of("");
    if (rule & (TREE | PARENT)) {
        origin = rule & TREE ? recording->tree : text_split(&ancestors, ' ');
        if (!origin.length)
            return NULL;
    }
    char *start = text_printable(origin);
    char *command = text_printable(rule & COMMAND ? recording->command : text_of(""));
    char *key = string_format("%u\n%s\n%s", recording->process.size, start, command);
    free(command);
    free(start);
    return key;
}

static uint64_t rank_key(const struct joining *joining, size_t leader, size_t member)
{
    return map_pair((uint32_t)leader + 1, (uint32_t)joining->recordings[member].rank);
}

static bool repeats_a_rank(const struct joining *joining, size_t large, size_t small)
{
    size_t member = small;
    do {
        if (map_get(&joining->ranks, rank_key(joining, large, member)))
            return true;
        member = joining->groups[member].next;
    } while (member != small);
    return false;
}

static void absorb(struct joining *joining, size_t large, size_t small, unsigned rule)
{
    struct group *into = &joining->groups[large], *from = &joining->groups[small];
    for (size_t member = small; joining->groups[member].leader != large;
         member = joining->groups[member].next) {
        joining->groups[member].leader = large;
        map_set(&joining->ranks, rank_key(joining, large, member), 1);
    }
    size_t next = into->next;
    into->next = from->next;
    from->next = next;
    into->ranks += from->ranks;
    into->begin_ns = from->begin_ns < into->begin_ns ? from->begin_ns : into->begin_ns;
    into->end_ns = larger(into->end_ns, from->end_ns);
    into->is_guessed |= from->is_guessed || into->has_rival || from->has_rival || rule & GUESS;
}

static bool is_whole(const struct joining *joining, size_t member)
{
    return joining->groups[joining->groups[member].leader].ranks >=
           joining->recordings[member].process.size;
}

static void try_to_join(struct joining *joining, size_t earlier, size_t later, unsigned rule)
{
    size_t one = joining->groups[earlier].leader, other = joining->groups[later].leader;
    struct group *a = &joining->groups[one], *b = &joining->groups[other];
    bool overlap = a->begin_ns <= b->end_ns && b->begin_ns <= a->end_ns;
    if (one == other || is_whole(joining, one) || (rule & TIME && !overlap))
        return;
    size_t large = a->ranks >= b->ranks ? one : other, small = large == one ? other : one;
    if (a->ranks + b->ranks <= joining->recordings[one].process.size &&
        !repeats_a_rank(joining, large, small))
        absorb(joining, large, small, rule);
    else if (overlap)
        a->has_rival = b->has_rival = true;
}

/* Each rank is offered only to the latest that it matches, so a job ends where a rank repeats. */
static void apply(struct joining *joining, unsigned rule)
{
    struct names keys = {0};
    struct map latest = {0}; /* by key, counted from 1 */
    for (size_t i = 0; i < joining->count; i++) {
        const struct recording *recording = &joining->recordings[i];
        char *key = needs_job(recording) && !is_whole(joining, i) ? key_of(recording, rule) : NULL;
        if (!key)
            continue;
        uint32_t number = names_add(&keys, text_of(key));
        if (map_get(&latest, number))
            try_to_join(joining, map_get(&latest, number) - 1, i, rule);
        map_set(&latest, number, (uint32_t)i + 1);
        free(key);
    }
    map_free(&latest);
    names_free(&keys);
}

struct job_place *find_jobs(const struct recording *recordings, size_t count)
{
    struct joining joining = {recordings, count, .groups = allocate(count, sizeof(struct group))};
    for (size_t i = 0; i < count; i++) {
        joining.groups[i] = (struct group){
            .leader = i,
            .next = i,
            .ranks = 1,
            .begin_ns = recordings[i].process.start_realtime_ns,
            .end_ns = end_of(&recordings[i]),
        };
        map_set(&joining.ranks, rank_key(&joining, i, i), 1);
    }
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        apply(&joining, rules[i]);

    struct job_place *places = allocate(count, sizeof *places);
    for (size_t i = 0; i < count; i++) {
        size_t leader = joining.groups[i].leader;
        places[i] = (struct job_place){leader, joining.groups[leader].is_guessed};
    }
    map_free(&joining.ranks);
    free(joining.groups);
    return places;
}
