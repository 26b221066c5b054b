#include "emit.h"

#include "call.h"
#include "encode.h"
#include "plugin.h"
#include "schedule.h"
#include "timeline.h"
#include "tree.h"

/* More values than this go into further records, so that each fits a block. */
enum { VALUES_PER_RECORD = 128, VALUE_BYTES_MAX = 20 };

static double level_of(const struct pmtap_metric_facts *facts, pmtap_word word)
{
    return facts->type == PMTAP_F64   ? word.f
           : facts->type == PMTAP_I64 ? (double)word.i
                                      : pmtap_to_double(word.u);
}

/* A counter narrower than 64 bits that falls has wrapped. Any other has been reset. */
static double increase(const struct pmtap_metric_facts *facts, uint64_t before, pmtap_word now)
{
    if (facts->type == PMTAP_F64)
        return now.f > pmtap_double_of(before) ? now.f - pmtap_double_of(before) : 0;
    if (facts->bits == 64)
        return pmtap_to_double(pmtap_elapsed(before, now.u));
    return pmtap_to_double((now.u - before) & ((UINT64_C(1) << facts->bits) - 1));
}

/* Null, with the loss counted unless the reading failed, if the value cannot be added up. */
static const struct pmtap_metric_facts *facts_of(struct pmtap_thread *thread,
                                                 const pmtap_value *value)
{
    const struct pmtap_metric_facts *facts = pmtap_catalog_metric(value->metric);
    if (value->status < 0)
        return NULL;
    if (facts && pmtap_is_finite(level_of(facts, value->word)))
        return facts;
    pmtap_count_loss(thread, value->metric ? PMTAP_LOSS_BAD_ARGUMENTS : PMTAP_LOSS_TALLIES, 1);
    return NULL;
}

/* The values are those of `activity`, or else samples. */
static void tally_values(struct pmtap_thread *thread, const pmtap_record *record,
                         struct pmtap_node *activity)
{
    for (uint32_t i = 0; i < record->value_count; i++) {
        const pmtap_value *value = &record->values[i];
        const struct pmtap_metric_facts *facts = facts_of(thread, value);
        if (!facts)
            continue;
        struct pmtap_node *tally = pmtap_tree_child(thread, activity ? activity : &thread->root,
                                                    activity ? PMTAP_NODE_VALUE : PMTAP_NODE_SAMPLE,
                                                    value->metric, record->track);
        double amount = level_of(facts, value->word);
        if (!tally) {
            pmtap_count_loss(thread, PMTAP_LOSS_TALLIES, 1);
        } else if (!activity && facts->kind == PMTAP_METRIC_CUMULATIVE) {
            amount = tally->edges ? increase(facts, tally->origin, value->word) : 0;
            pmtap_release(&tally->origin, value->word.u);
        }
        pmtap_tally_add(tally, amount, record->begin_ns ? record->begin_ns : record->end_ns,
                        record->end_ns);
    }
}

/* A tally without a name counts the measurements of its region. */
static void tally_activity(struct pmtap_thread *thread, const pmtap_record *record)
{
    struct pmtap_node *tally =
        pmtap_tree_activity(thread, record->token, record->name, record->track);
    if (!tally)
        return;
    if (record->kind == PMTAP_RECORD_ACTIVITY || !(record->name || record->count)) {
        pmtap_store(&tally->showing, (uint8_t)record->category);
        pmtap_tally_add(tally, pmtap_to_double(pmtap_elapsed(record->begin_ns, record->end_ns)),
                        record->begin_ns, record->end_ns);
    }
    tally_values(thread, record, tally);
}

static void tally(struct pmtap_thread *thread, const pmtap_record *record)
{
    if (record->kind == PMTAP_RECORD_SAMPLE) {
        tally_values(thread, record, NULL);
    } else if (record->kind == PMTAP_RECORD_LOSS) {
        pmtap_count_loss(thread, record->count ? PMTAP_LOSS_VENDOR_RECORDS : PMTAP_LOSS_VENDOR_GAPS,
                         pmtap_max(record->count, 1));
    } else if (record->kind == PMTAP_RECORD_VALUES) {
        if (record->name || !record->correlation)
            tally_activity(thread, record);
    } else if (record->kind == PMTAP_RECORD_ACTIVITY) {
        if (!record->begin_ns || record->end_ns < record->begin_ns)
            pmtap_count_loss(thread, PMTAP_LOSS_UNTIMED, 1);
        else
            tally_activity(thread, record);
    }
}

static bool put_record(struct pmtap_thread *thread, pmtap_id backend, const pmtap_record *record,
                       uint32_t first, uint32_t count)
{
    uint8_t fields[11 * PMTAP_FIELD_MAX + (size_t)VALUES_PER_RECORD * VALUE_BYTES_MAX];
    /* An activity's further values are late values of it, not a second activity. */
    uint32_t kind =
        first && record->kind != PMTAP_RECORD_SAMPLE ? PMTAP_RECORD_VALUES : record->kind;
    const uint64_t numbers[] = {
        backend,        kind,          record->track,       record->name,  record->begin_ns,
        record->end_ns, record->token, record->correlation, record->count, count};
    uint8_t *out = fields;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        out = pmtap_put(out, numbers[i]);
    for (uint32_t i = first; i < first + count; i++) {
        const pmtap_value *value = &record->values[i];
        out = pmtap_put(pmtap_put_signed(pmtap_put(out, value->metric), value->status),
                        value->word.u);
    }
    out = pmtap_put(out, record->category);
    return pmtap_timeline_event(thread, PMTAP_EVENT_BACKEND, pmtap_ticks(),
                                &(struct pmtap_payload){fields, out, NULL, 0});
}

/* Vendors hand over a window's activities and samples after it has closed. */
static int show(struct pmtap_thread *thread, pmtap_id backend, const pmtap_record *record)
{
    uint64_t time_ns = record->kind == PMTAP_RECORD_SAMPLE ? record->end_ns : record->begin_ns;
    if (!thread->is_showing && !pmtap_schedule_was_open_at(time_ns))
        return PMTAP_OK;
    int status = PMTAP_OK;
    uint32_t first = 0;
    do {
        uint32_t count = (uint32_t)pmtap_min(record->value_count - first, VALUES_PER_RECORD);
        if (!put_record(thread, backend, record, first, count))
            status = PMTAP_E_FULL;
        first += count;
    } while (first < record->value_count);
    return status;
}

int pmtap_emit(const pmtap_host *host, const pmtap_record *given)
{
    struct pmtap_call call;
    pmtap_record record = {0};
    if (given)
        memcpy(&record, given, pmtap_min(given->size, sizeof record));
    if (!pmtap_call_enter(&call, PMTAP_CALL_BY_BACKEND | PMTAP_CALL_NEEDS_SLOT))
        return pmtap_load(&pmtap_gate.admits_backends) ? PMTAP_E_FULL : PMTAP_E_GONE;
    if ((record.name || record.kind == PMTAP_RECORD_ACTIVITY) &&
        !pmtap_catalog_entry(record.name, PMTAP_PROFILE_STRING))
        record.name = PMTAP_OTHER_ID;
    int status = PMTAP_E_CONFIG;
    if (record.kind < PMTAP_RECORD_SAMPLE || record.kind > PMTAP_RECORD_STACK ||
        (record.value_count && !record.values) ||
        (record.track && !pmtap_catalog_entry(record.track, PMTAP_PROFILE_OBJECT))) {
        pmtap_count_loss(call.thread, PMTAP_LOSS_BAD_ARGUMENTS, 1);
    } else {
        tally(call.thread, &record);
        status = show(call.thread, ((const struct pmtap_plugin *)host)->name, &record);
    }
    pmtap_call_leave(&call);
    return status;
}
