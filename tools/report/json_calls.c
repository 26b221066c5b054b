/* The `communication` of a run in the JSON report. */
#include "analysis/messages/library_calls.h"
#include "report/calls.h"
#include "report/json_process.h"

#include <math.h>
#include <stdlib.h>

static void write_calls(struct json *json, const struct survey *survey)
{
    const struct names *names = &survey->dictionary.names;
    struct library_calls calls = library_calls_of(survey);
    json_open(json, "calls", '[');
    for (size_t i = 0; i < calls.count; i++) {
        const struct library_call *call = &calls.items[i];
        json_line(json);
        json_open(json, NULL, '{');
        json_text(json, "library", names_text(names, call->library));
        json_text(json, "name", names_text(names, call->name));
        json_count(json, "calls", call->calls);
        json_count(json, "time_ns", call->time_ns);
        json_count(json, "bytes_out", call->bytes_out);
        json_count(json, "bytes_in", call->bytes_in);
        json_standing(json, reading_doubted(reading_measured(0), calls.doubt));
        json_number(json, "waiting_ns",
                    survey->communication.absence ? NAN : (long double)call->waiting_ns);
        json_text_or_null(json, "mostly_in", names_text(names, call->caller));
        json_close(json, '}');
    }
    json_close(json, ']');
    free(calls.items);
}

static void write_counts(struct json *json, const struct message_counts *counts)
{
    json_line(json);
    json_open(json, "messages", '{');
    json_count(json, "matched", counts->messages);
    json_count(json, "bytes", counts->bytes);
    json_count(json, "wildcards", counts->wildcards);
    json_count(json, "collectives", counts->collectives);
    json_count(json, "unmatched", unmatched_total(counts));
    json_open(json, "causes", '{');
    for (enum unmatched_cause cause = 0; cause < UNMATCHED_CAUSES; cause++)
        if (counts->unmatched[cause])
            json_count(json, unmatched_name(cause), counts->unmatched[cause]);
    json_close(json, '}');
    json_close(json, '}');
}

static void write_waits(struct json *json, const struct waits *waits,
                        const struct dictionary *dictionary)
{
    static const char *const kinds[WAIT_KINDS] = {[WAIT_SENDER] = "sender_ns",
                                                  [WAIT_RECEIVER] = "receiver_ns",
                                                  [WAIT_MEMBER] = "member_ns",
                                                  [WAIT_ROOT] = "root_ns"};
    json_open(json, "waits", '[');
    for (size_t i = 0; i < waits->wait_count; i++) {
        const struct wait *wait = &waits->waits[i];
        json_line(json);
        json_open(json, NULL, '{');
        json_rank(json, "rank", wait->rank);
        json_path(json, dictionary, wait->path);
        json_count(json, "calls", wait->calls);
        json_count(json, "waiting_ns", wait->ns);
        for (size_t kind = 0; kind < WAIT_KINDS; kind++)
            json_count(json, kinds[kind], wait->ns_by_kind[kind]);
        json_count(json, "polled_ns", wait->polled_ns);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_blames(struct json *json, const struct waits *waits,
                         const struct dictionary *dictionary)
{
    json_open(json, "blame", '[');
    for (size_t i = 0; i < waits->blame_count; i++) {
        const struct blame *blame = &waits->blames[i];
        json_line(json);
        json_open(json, NULL, '{');
        json_rank(json, "rank", blame->rank);
        json_path(json, dictionary, blame->path);
        json_bool(json, "inherited", blame->is_inherited);
        json_count(json, "waiting_ns", blame->ns);
        json_count(json, "passed_ns", blame->passed_ns);
        json_count(json, "waiters", blame->waiters);
        json_open(json, "longest", '{');
        json_rank(json, "rank", blame->waiter);
        json_path(json, dictionary, blame->waiter_path);
        json_count(json, "waiting_ns", blame->waiter_ns);
        json_count(json, "excess_ns", blame->excess_ns);
        json_close(json, '}');
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_clocks(struct json *json, const struct clocks *clocks)
{
    json_open(json, "clocks", '[');
    for (size_t i = 0; i < clocks->count; i++) {
        const struct clock_domain *domain = &clocks->domains[i];
        if (!domain->has_calls)
            continue;
        long double figures[CLOCK_FIGURES];
        clock_figures(domain, figures);
        json_line(json);
        json_open(json, NULL, '{');
        json_text(json, "host", domain->host);
        json_count(json, "processes", domain->processes);
        json_word(json, "tie", tie_name(domain->tie));
        static const char *const keys[CLOCK_FIGURES] = {"offset_ns", "monotonic_offset_ns",
                                                        "uncertainty_ns", "drift_ppm",
                                                        "drift_uncertainty_ppm"};
        for (size_t n = 0; n < CLOCK_FIGURES; n++)
            json_number(json, keys[n], figures[n]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void json_communication(struct json *json, const struct survey *survey)
{
    const struct communication *communication = &survey->communication;
    if (!run_communicates(&survey->dictionary))
        return;
    long double waiting_ns = 0;
    for (size_t i = 0; i < communication->waits.wait_count; i++)
        waiting_ns += communication->waits.waits[i].ns;
    json_line(json);
    json_open(json, "communication", '{');
    write_calls(json, survey);
    json_line(json);
    json_reading(json, text_of("waiting_ns"), waiting_reading(communication, waiting_ns));
    if (communication->absence) {
        json_null(json, "waits");
        json_null(json, "blame");
    } else {
        write_waits(json, &communication->waits, &survey->dictionary);
        write_blames(json, &communication->waits, &survey->dictionary);
    }
    if (communication->is_matched) {
        write_counts(json, &communication->counts);
        write_clocks(json, &communication->clocks);
    } else {
        json_null(json, "messages");
        json_null(json, "clocks");
    }
    json_close(json, '}');
}
