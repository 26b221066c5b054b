/* list_matches BUDGET PATH...: prints what the analysis of messages finds in a run, as JSON. */
#include "analysis/messages/message_spool.h"
#include "analysis/waits/waits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_path(const struct dictionary *dictionary, const char *key, uint32_t path)
{
    struct text joined = path_joined(dictionary, path);
    printf("\"%s\": \"%.*s\"", key, (int)joined.length, joined.bytes);
    text_free(joined);
}

/* Each end: rank, own start and end since the process began, and both on the axis. */
static void print_match(void *self, struct match match)
{
    const struct messages *messages = self;
    printf("{\"match\": [");
    for (size_t i = 0; i < match.count; i++) {
        const struct message_end *end = &match.ends[i];
        const struct recording *recording = messages->run->recordings[end->process];
        uint64_t zero = recording->process.start.ns;
        printf("%s[%d, %" PRIu64 ", %" PRIu64 ", %" PRIu64 ", %" PRIu64 "]", i ? ", " : "",
               recording->rank, end->start_ns - zero, capped_difference(end->end_ns, zero),
               clocks_time(&messages->clocks, end->process, end->start_ns),
               clocks_time(&messages->clocks, end->process, end->end_ns));
    }
    printf("]}\n");
}

static void print_counts(const struct messages *messages)
{
    const struct message_counts *counts = &messages->counts;
    printf("{\"counts\": {\"messages\": %" PRIu64 ", \"bytes\": %" PRIu64
           ", \"collectives\": %" PRIu64 ", \"wildcards\": %" PRIu64 ", \"partial\": %" PRIu64
           ", \"backwards\": %" PRIu64 ", \"windows\": %u",
           counts->messages, counts->bytes, counts->collectives, counts->wildcards,
           counts->partial_collectives, messages->clocks.backwards, messages->clocks.windows);
    for (enum unmatched_cause cause = 0; cause < UNMATCHED_CAUSES; cause++)
        printf(", \"%s\": %" PRIu64, unmatched_name(cause), counts->unmatched[cause]);
    printf("}}\n");
}

static void print_clock(const struct clock_domain *domain)
{
    static const char *const ties[] = {"reference", "direct", "indirect", "one way", "none"};
    printf("{\"clock\": {\"host\": \"%s\", \"tie\": \"%s\", \"offset\": %" PRId64
           ", \"monotonic\": %" PRId64 ", \"uncertainty\": %" PRIu64
           ", \"drift\": %f, \"drift_uncertainty\": %f}}\n",
           domain->host.bytes, ties[domain->tie], domain->offset_ns, domain->monotonic_offset_ns,
           domain->uncertainty_ns, domain->drift_ppm, domain->drift_uncertainty_ppm);
}

static void print_wait(const struct dictionary *dictionary, const struct wait *wait)
{
    printf("{\"wait\": {\"rank\": %d, \"calls\": %" PRIu64 ", \"ns\": %" PRIu64
           ", \"polled\": %" PRIu64 ", \"kinds\": [",
           wait->rank, wait->calls, wait->ns, wait->polled_ns);
    for (size_t kind = 0; kind < WAIT_KINDS; kind++)
        printf("%s%" PRIu64, kind ? ", " : "", wait->ns_by_kind[kind]);
    printf("], ");
    print_path(dictionary, "path", wait->path);
    printf("}}\n");
}

static void print_blame(const struct dictionary *dictionary, const struct blame *blame)
{
    printf("{\"blame\": {\"rank\": %d, \"inherited\": %d, \"ns\": %" PRIu64 ", \"waiters\": %u"
           ", \"waiter\": %d, \"waiter_ns\": %" PRIu64 ", \"excess\": %" PRIu64 ", ",
           blame->rank, blame->is_inherited, blame->ns, blame->waiters, blame->waiter,
           blame->waiter_ns, blame->excess_ns);
    printf("\"passed\": %" PRIu64 ", ", blame->passed_ns);
    print_path(dictionary, "path", blame->path);
    printf(", ");
    print_path(dictionary, "waiter_path", blame->waiter_path);
    printf("}}\n");
}

int main(int argc, char **argv)
{
    struct catalog catalog;
    if (argc < 3 || !catalog_open(&catalog, argv + 2, (size_t)argc - 2))
        return 2;
    spool_budget = strtoul(argv[1], NULL, 10);
    struct messages messages;
    struct waits waits;
    struct dictionary dictionary;
    dictionary_init(&dictionary, NULL);
    messages_match(&messages, catalog.runs);
    waits_find(&waits, &messages, &dictionary);

    print_counts(&messages);
    for (size_t i = 0; i < messages.clocks.count; i++)
        print_clock(&messages.clocks.domains[i]);
    for (size_t i = 0; i < waits.wait_count; i++)
        print_wait(&dictionary, &waits.waits[i]);
    for (size_t i = 0; i < waits.blame_count; i++)
        print_blame(&dictionary, &waits.blames[i]);
    messages_visit(&messages, print_match, &messages);

    waits_free(&waits);
    messages_free(&messages);
    dictionary_free(&dictionary);
    catalog_free(&catalog);
    return 0;
}
