/* Whom each end of a match has to wait for. */
#include "analysis/messages/message_store.h"
#include "reader/memory.h"

#include <stdlib.h>

struct search {
    const struct messages *messages;
    void (*visit)(void *self, const struct dependency *dependency);
    void *self;
    bool wants_necessities;
};

static struct dependency start_of(const struct search *search, const struct message_end *end)
{
    return (struct dependency){
        .on = end, .ns = clocks_time(&search->messages->clocks, end->process, end->start_ns)};
}

static uint64_t end_of(const struct search *search, const struct message_end *end)
{
    return clocks_time(&search->messages->clocks, end->process, end->end_ns);
}

/* A collective with a root, or a scan, may return at once if it has nothing to move. */
static bool is_necessary(const struct message_end *end, const struct message_end *on)
{
    return end->kind == PMTAP_MESSAGE_RECEIVE || end->kind == PMTAP_MESSAGE_ALL_TO_ALL ||
           end->bytes || on->bytes;
}

static void offer(const struct search *search, const struct message_end *end,
                  struct dependency start)
{
    if (end->call == NO_CALL || !start.on || start.on == end)
        return;
    start.end = end;
    if (search->wants_necessities ? is_necessary(end, start.on) : start.ns <= end_of(search, end))
        search->visit(search->self, &start);
}

static struct dependency later_of(struct dependency a, struct dependency b)
{
    return !a.on || b.ns > a.ns ? b : a;
}

static struct dependency last_start(const struct search *search, struct match match)
{
    struct dependency last = {0};
    for (size_t i = 0; i < match.count; i++)
        last = later_of(last, start_of(search, &match.ends[i]));
    return last;
}

const struct message_end *root_of(const struct messages *messages, struct match match)
{
    for (size_t i = 0; i < match.count; i++)
        if ((uint32_t)rank_of(messages, match.ends[i].process) == match.ends[i].peer)
            return &match.ends[i];
    return NULL;
}

static int earliest_first(const void *a, const void *b)
{
    const struct dependency *left = a, *right = b;
    return left->ns != right->ns ? ORDER(left->ns, right->ns) : ORDER(right->on, left->on);
}

/* Each member may have waited for the last that came while it was still there. */
static void offer_among_some(const struct search *search, struct match match)
{
    struct dependency *starts = allocate(match.count, sizeof *starts);
    for (size_t i = 0; i < match.count; i++)
        starts[i] = start_of(search, &match.ends[i]);
    array_sort(starts, match.count, sizeof *starts, earliest_first);
    for (size_t i = 0; i < match.count; i++) {
        uint64_t left_ns = end_of(search, &match.ends[i]);
        size_t come = 0;
        for (size_t end = match.count; come < end;) {
            size_t middle = come + (end - come) / 2;
            if (starts[middle].ns <= left_ns)
                come = middle + 1;
            else
                end = middle;
        }
        if (come)
            offer(search, &match.ends[i], starts[come - 1]);
    }
    free(starts);
}

static void offer_to_all(const struct search *search, struct match match, struct dependency start)
{
    for (size_t i = 0; i < match.count; i++)
        offer(search, &match.ends[i], start);
}

static void search_match(const struct search *search, struct match match)
{
    const struct message_end *ends = match.ends, *root;
    struct dependency last = {0};
    switch (ends->kind) {
    case PMTAP_MESSAGE_SEND:
        offer(search, &ends[1], start_of(search, &ends[0]));
        if (!search->wants_necessities && !(ends->flags & PMTAP_MESSAGE_IS_EAGER))
            offer(search, &ends[0], start_of(search, &ends[1]));
        break;
    case PMTAP_MESSAGE_ALL_TO_ALL:
        offer_to_all(search, match, last_start(search, match));
        break;
    case PMTAP_MESSAGE_FROM_ROOT:
        root = root_of(search->messages, match);
        if (root)
            offer_to_all(search, match, start_of(search, root));
        break;
    case PMTAP_MESSAGE_TO_ROOT:
        root = root_of(search->messages, match);
        if (root)
            offer(search, root, last_start(search, match));
        break;
    case PMTAP_MESSAGE_FROM_EARLIER:
        for (size_t i = 0; i < match.count; i++) {
            offer(search, &ends[i], last);
            last = later_of(last, start_of(search, &ends[i]));
        }
        break;
    default:
        if (!search->wants_necessities)
            offer_among_some(search, match);
    }
}

void match_dependencies(const struct messages *messages, struct match match,
                        void (*visit)(void *self, const struct dependency *dependency), void *self)
{
    search_match(&(struct search){messages, visit, self, false}, match);
}

void match_necessities(const struct messages *messages, struct match match,
                       void (*visit)(void *self, const struct dependency *dependency), void *self)
{
    search_match(&(struct search){messages, visit, self, true}, match);
}
