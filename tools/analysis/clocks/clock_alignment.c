/* Aligns clocks on a sample of the bounds that the matches give: the tightest for each domain and
 * stretch of its time. Then it checks all of them, and goes on with those that fail. */
#include "analysis/clocks/clock_fit.h"
#include "reader/memory.h"

#include <stdlib.h>

enum {
    FEWEST_STRETCHES = 16,
    FEWEST_SEATS = 2,
    MOST_SEATS = 8,
    SAMPLE_LIMIT = 1 << 19, /* unless there are more domains than that allows for */
    FULL_PASSES = 2,        /* the first knows only the wall clocks, so it picks badly */
    MOST_PASSES = 24,
    WINDOW_FACTOR = 4,
    MOST_WINDOWS = 1024,
    MOST_EDGES = 1 << 17
};

struct seat {
    struct clock_bound bound; /* from a domain to itself: none */
    double slack;
};

/* A row of seats for each domain, direction and stretch. Partners are scattered over a row, so
 * that a few do not crowd out the rest; its first seat is for the lowest partner. */
struct sample {
    const struct messages *messages;
    struct seat *seats;
    size_t stretches, row_length, count;
    struct tally {
        uint64_t backwards, most_backwards_ns, between_domains;
    } tally;
};

static bool is_taken(const struct seat *seat)
{
    return seat->bound.from != seat->bound.to;
}

/* A total order, so that the winner does not depend on who comes first. */
static void contest(struct sample *sample, size_t place, const struct seat *comer)
{
    struct seat *seat = &sample->seats[place];
    const struct clock_bound *a = &comer->bound, *b = &seat->bound;
    int parties = ORDER(map_pair(a->from, a->to), map_pair(b->from, b->to));
    int order = place % sample->row_length ? 0 : parties;
    order = order ? order : ORDER(comer->slack, seat->slack);
    order = order ? order : parties;
    order = order ? order : ORDER(a->from_ns, b->from_ns);
    order = order ? order : ORDER(a->to_ns, b->to_ns);
    if (order < 0 || !is_taken(seat))
        *seat = *comer;
}

static void seat_in_row(struct sample *sample, const struct seat *seat, bool is_leaving)
{
    const struct clock_bound *bound = &seat->bound;
    uint32_t domain = is_leaving ? bound->from : bound->to;
    uint32_t partner = is_leaving ? bound->to : bound->from;
    double place = domain_progress(&sample->messages->clocks.domains[domain],
                                   is_leaving ? bound->from_ns : bound->to_ns) *
                   (double)sample->stretches;
    size_t stretch = place <= 0                          ? 0
                     : place < (double)sample->stretches ? (size_t)place
                                                         : sample->stretches - 1;
    size_t row = ((size_t)domain * 2 + is_leaving) * sample->stretches + stretch;
    uint32_t scattered = (uint32_t)(end_key_hash((struct end_key){row, partner, 0, 0}));
    contest(sample, row * sample->row_length, seat);
    contest(sample, row * sample->row_length + 1 + scattered % (sample->row_length - 1), seat);
}

/* `before` started before `after` completed. */
static void add_bound(struct sample *sample, const struct message_end *before,
                      const struct message_end *after)
{
    const struct clocks *clocks = &sample->messages->clocks;
    struct seat seat = {.bound = {clocks->domain_of[before->process],
                                  clocks->domain_of[after->process], before->start_ns,
                                  after->end_ns}};
    if (after->call == NO_CALL || !is_taken(&seat))
        return;
    seat.slack = bound_slack(clocks, &seat.bound);
    seat_in_row(sample, &seat, true);
    seat_in_row(sample, &seat, false);
}

static void see_necessity(void *self, const struct dependency *dependency)
{
    struct sample *sample = self;
    const struct clocks *clocks = &sample->messages->clocks;
    const struct message_end *end = dependency->end, *on = dependency->on;
    add_bound(sample, on, end);
    uint64_t early =
        capped_difference(dependency->ns, clocks_time(clocks, end->process, end->end_ns));
    if (!early)
        return;
    sample->tally.backwards++;
    sample->tally.most_backwards_ns = larger(sample->tally.most_backwards_ns, early);
    sample->tally.between_domains +=
        clocks->domain_of[on->process] != clocks->domain_of[end->process];
}

/* Of the bounds between all pairs, the tightest are those from the last to come and to the first to
 * leave. Which these are depends on the clocks, so the first member is tied to all in any case. */
static void see_all_to_all(struct sample *sample, struct match match)
{
    const struct message_end *first_out = match.ends;
    uint64_t first_ns = UINT64_MAX;
    for (size_t i = 0; i < match.count; i++) {
        const struct message_end *end = &match.ends[i];
        uint64_t ns = clocks_time(&sample->messages->clocks, end->process, end->end_ns);
        if (end->call != NO_CALL && ns < first_ns) {
            first_out = end;
            first_ns = ns;
        }
    }
    for (size_t i = 0; i < match.count; i++) {
        add_bound(sample, &match.ends[i], first_out);
        add_bound(sample, &match.ends[i], match.ends);
        add_bound(sample, match.ends, &match.ends[i]);
    }
}

static void see_match(void *self, struct match match)
{
    struct sample *sample = self;
    match_necessities(sample->messages, match, see_necessity, sample);
    if (sample->messages->clocks.count == 1)
        return;
    if (match.ends->kind == PMTAP_MESSAGE_ALL_TO_ALL)
        see_all_to_all(sample, match);
    const struct message_end *root =
        match.ends->kind == PMTAP_MESSAGE_TO_ROOT ? root_of(sample->messages, match) : NULL;
    for (size_t i = 0; root && i < match.count; i++)
        if (match.ends[i].bytes)
            add_bound(sample, &match.ends[i], root);
}

static void take_seats(struct sample *sample, struct parcel *parcels)
{
    for (uint32_t member = 0; member < team_size(); member++) {
        for (size_t place; parcel_take(&parcels[member], &place, sizeof place);) {
            struct seat seat;
            parcel_take(&parcels[member], &seat, sizeof seat);
            contest(sample, place, &seat);
        }
    }
    parcels_free(parcels);
}

static void put_seat(const struct sample *sample, size_t place, struct parcel *parcel)
{
    if (!is_taken(&sample->seats[place]))
        return;
    parcel_put(parcel, &place, sizeof place);
    parcel_put(parcel, &sample->seats[place], sizeof *sample->seats);
}

/* Each member decides some of the seats, and tells the others. */
static void share_sample(struct sample *sample)
{
    struct parcel *parcels = parcels_new(), mine = {0};
    for (size_t i = 0; i < sample->count; i++)
        put_seat(sample, i, &parcels[i % team_size()]);
    team_exchange(parcels);
    take_seats(sample, parcels);
    for (size_t i = team_place(); i < sample->count; i += team_size())
        put_seat(sample, i, &mine);
    take_seats(sample, team_share(&mine));

    mine = (struct parcel){0};
    parcel_put(&mine, &sample->tally, sizeof sample->tally);
    parcels = team_share(&mine);
    struct tally sum = {0}, part;
    for (uint32_t member = 0; member < team_size(); member++) {
        parcel_take(&parcels[member], &part, sizeof part);
        sum.backwards += part.backwards;
        sum.between_domains += part.between_domains;
        sum.most_backwards_ns = larger(sum.most_backwards_ns, part.most_backwards_ns);
    }
    sample->tally = sum;
    parcels_free(parcels);
}

struct alignment {
    struct messages *messages;
    struct clock_bound *bounds;
    size_t bound_count;
};

/* Goes through all matches. Returns whether the bounds between domains hold. */
static bool take_sample(struct alignment *alignment, bool keeps_all)
{
    struct clocks *clocks = &alignment->messages->clocks;
    clocks_conclude(clocks, alignment->messages->run);
    struct sample sample = {.messages = alignment->messages};
    sample.stretches = larger(FEWEST_STRETCHES, (uint64_t)clocks->windows * 2);
    size_t rows = clocks->count * 2 * sample.stretches;
    sample.row_length = larger(SAMPLE_LIMIT / rows, FEWEST_SEATS);
    sample.row_length = sample.row_length < MOST_SEATS ? sample.row_length : MOST_SEATS;
    sample.count = rows * sample.row_length;
    sample.seats = allocate(sample.count, sizeof *sample.seats);
    messages_visit(alignment->messages, see_match, &sample);
    if (team_size() > 1)
        share_sample(&sample);
    for (size_t i = 0; i < sample.count; i++) {
        const struct seat *seat = &sample.seats[i], *first = seat - i % sample.row_length;
        bool is_repeated = seat != first && !memcmp(&seat->bound, first, sizeof seat->bound);
        if (is_taken(seat) && !is_repeated && (keeps_all || seat->slack < 0))
            *APPEND(alignment->bounds, alignment->bound_count) = seat->bound;
    }
    free(sample.seats);
    clocks->backwards = sample.tally.backwards;
    clocks->most_backwards_ns = sample.tally.most_backwards_ns;
    return !sample.tally.between_domains;
}

static bool fit_clocks(struct alignment *alignment)
{
    struct clocks *clocks = &alignment->messages->clocks;
    struct clock_graph graph;
    clock_graph_init(&graph, clocks, alignment->bounds, alignment->bound_count);
    if (clocks->windows == 1)
        fit_drifts(&graph);
    bool holds = (clocks->windows == 1 && fit_offsets(&graph)) ||
                 (fit_windows(&graph) && fit_offsets(&graph));
    place_circles(&graph);
    clock_graph_free(&graph);
    return holds;
}

static bool add_windows(struct clocks *clocks)
{
    uint32_t windows = clocks->windows * WINDOW_FACTOR;
    if (windows > MOST_WINDOWS || clocks->count * windows > MOST_EDGES)
        return false;
    clocks_set_windows(clocks, windows);
    return true;
}

/* With bounds that contradict each other, a line is the least misleading. */
static void give_up(struct alignment *alignment)
{
    struct clocks *clocks = &alignment->messages->clocks;
    clocks_set_windows(clocks, 1);
    fit_clocks(alignment);
    take_sample(alignment, false);
    for (size_t i = 0; i < clocks->count; i++)
        if (i != clocks->reference)
            clocks->domains[i].uncertainty_ns =
                larger(clocks->domains[i].uncertainty_ns, clocks->most_backwards_ns);
}

void align_clocks(struct messages *messages)
{
    struct clocks *clocks = &messages->clocks;
    clocks_init(clocks, messages);
    if (!clocks->count)
        return;
    struct alignment alignment = {.messages = messages};
    for (int pass = 0, full_until = FULL_PASSES;; pass++) {
        bool holds = take_sample(&alignment, pass < full_until);
        if (!alignment.bound_count || (holds && pass >= full_until))
            break;
        if (pass < MOST_PASSES && fit_clocks(&alignment))
            continue;
        if (pass >= MOST_PASSES || !add_windows(clocks)) {
            give_up(&alignment);
            break;
        }
        full_until = pass + 2;
    }
    struct clock_graph graph;
    clock_graph_init(&graph, clocks, alignment.bounds, alignment.bound_count);
    bound_errors(&graph);
    clock_graph_free(&graph);
    free(alignment.bounds);
}
