#include "check/host.h"

#include "check/call.h"
#include "check/load.h"
#include "check/records.h"
#include "settings.h"
#include "system.h"

#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, RESERVE_MOST = 1 << 30 };

const pmtap_host *const host = &pmtap_plugins.all[0].host;

static struct trial trial;
static struct said said;
static pmtap_host core; /* the real services */
static bool admits_records;
static uint32_t reservations, slot_count;
static pmtap_id slots[PMTAP_COLUMN_LIMIT - 1];
static uint64_t step;
static char output[PMTAP_PATH_SIZE];
static PMTAP_THREAD_LOCAL uint64_t own_token;

/* Messages ---------------------------------------------------------------------------------- */

static void reject(const pmtap_host *self, const char *key, const char *reason, const char *word)
{
    pmtap_fetch_add(&said.reasons, 1);
    pmtap_fetch_add(&said.rejections, 1);
    if ((key && !core.option(self, key)) || !reason || !*reason)
        breach(FAULT, "service", call_current(),
               "reject needs the key of one of the options, without the section, and a reason");
    else if (trial.situation == UNOPENED)
        core.reject(self, key, reason, word);
    else if (trial.situation == ORDINARY)
        remark(NOTE, "it rejects a setting: %s%s%s", reason, word ? " " : "", word ? word : "");
}

static void log_line(const pmtap_host *self, int status, const char *text)
{
    (void)self;
    if (!text || !*text)
        return;
    pmtap_fetch_add(&said.reasons, 1);
    if (status < 0 && (trial.situation == UNOPENED || trial.situation == ORDINARY))
        remark(NOTE, "it says: %s", text);
}

struct said host_heard(void)
{
    return (struct said){pmtap_load(&said.reasons), pmtap_load(&said.rejections)};
}

void host_expect_reason(struct said before, enum callback callback, int status)
{
    if (status < 0 && host_heard().reasons == before.reasons)
        breach(FAULT, "reason", callback,
               "it failed with status %d and did not say why; call host->log first", status);
}

/* Describing -------------------------------------------------------------------------------- */

static bool is_opening(const char *service)
{
    if (call_current() != IN_OPEN)
        breach(FAULT, "service", call_current(), "%s works only during open; call it there",
               service);
    return call_current() == IN_OPEN;
}

/* The block ends just before a page that cannot be touched. */
static void *reserve(const pmtap_host *self, size_t bytes)
{
    (void)self;
    if (!is_opening("reserve") || bytes > RESERVE_MOST)
        return NULL;
    if (trial.situation == NO_MEMORY && reservations >= trial.variant)
        return NULL;
    reservations++;
    if (trial.situation == ORDINARY)
        ledger->reservations = reservations;
    const size_t guard = 64 << 10, size = pmtap_round_up(pmtap_max(bytes, 1), ALIGNMENT);
    const size_t span = pmtap_round_up(size, guard);
    char *memory = mmap(NULL, span + guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED || mprotect(memory, span, PROT_READ | PROT_WRITE) != 0)
        return NULL;
    return memory + span - size;
}

static pmtap_id intern(const pmtap_host *self, const char *text, size_t length)
{
    (void)self;
    if (!text)
        return 0;
    return trial.situation == FULL_TABLES ? PMTAP_OTHER_ID : records_name(text, length);
}

static pmtap_id define(const pmtap_host *self, const char *type, const char *name, pmtap_id parent,
                       const pmtap_attribute *attributes)
{
    (void)self;
    return trial.situation == FULL_TABLES ? 0 : records_define(type, name, parent, attributes);
}

static pmtap_id add_metric(const pmtap_host *self, const pmtap_metric *given)
{
    (void)self;
    pmtap_metric metric = {0};
    if (given)
        memcpy(&metric, given, pmtap_min(given->size, sizeof metric));
    if (metric.status < 0 && metric.reason && trial.situation == ORDINARY)
        remark(UNCHECKED, "absent metrics: %s", metric.reason);
    return trial.situation == FULL_TABLES ? 0 : records_add_metric(&metric);
}

static int add_slot(const pmtap_host *self, pmtap_id id)
{
    (void)self;
    if (!is_opening("add_slot"))
        return PMTAP_E_CONFIG;
    if (!id || slot_count == PMTAP_COLUMN_LIMIT - 1)
        return PMTAP_E_FULL;
    const struct metric *metric = records_metric(id);
    if (!backend->thread_read || !metric || metric->type != PMTAP_U64 ||
        metric->kind != PMTAP_METRIC_CUMULATIVE || metric->bits != 64) {
        breach(FAULT, "service", IN_OPEN,
               "add_slot needs a thread_read, and a cumulative PMTAP_U64 metric of 64 bits");
        return PMTAP_E_CONFIG;
    }
    slots[slot_count] = id;
    return (int)slot_count++;
}

uint32_t host_slot_count(void)
{
    return slot_count;
}

const char *host_slot_name(uint32_t slot)
{
    return records_metric(slots[slot])->name;
}

/* Recording --------------------------------------------------------------------------------- */

static uint64_t token(const pmtap_host *self, uint32_t tid)
{
    (void)self;
    return !tid || tid == pmtap_thread_id() ? own_token : 0;
}

void host_set_token(uint64_t new_token)
{
    own_token = new_token;
}

static int emit(const pmtap_host *self, const pmtap_record *given)
{
    (void)self;
    enum callback callback = call_current();
    if (callback == IN_THREAD_READ)
        breach(FAULT, "service", callback, "it calls emit; use the slots, or emit in region_edge");
    if (!pmtap_acquire(&admits_records)) {
        if (callback)
            breach(FAULT, "service", callback,
                   "it calls emit before the first call of phase, so the record is lost");
        return PMTAP_E_GONE;
    }
    pmtap_record record = {0};
    if (given)
        memcpy(&record, given, pmtap_min(given->size, sizeof record));
    if (!records_check(&record))
        return PMTAP_E_CONFIG;
    if (trial.situation == NOT_RECORDING)
        return PMTAP_E_GONE;
    return trial.situation == FULL_TIMELINE ? PMTAP_E_FULL : PMTAP_OK;
}

static uint64_t own_bytes_read(const pmtap_host *self)
{
    (void)self;
    return pmtap_acquire(&admits_records) && backend->bytes_read
               ? backend->bytes_read(pmtap_plugins.all[0].self)
               : 0;
}

static uint64_t current_step(const pmtap_host *self)
{
    (void)self;
    return host_step();
}

void host_take_step(void)
{
    pmtap_fetch_add(&step, 1);
}

uint64_t host_step(void)
{
    return pmtap_load(&step);
}

void host_admit_records(void)
{
    pmtap_release(&admits_records, true);
}

void host_forget(void)
{
    admits_records = false;
    reservations = slot_count = 0;
    own_token = 0;
    records_forget();
}

void host_prepare(struct trial given)
{
    trial = given;
    pmtap_host_init(&core, trial.situation == BY_AUTO ? PMTAP_HOST_CHOSEN_BY_AUTO : 0);
    pmtap_host *table = &pmtap_plugins.all[0].host;
    *table = core;
    table->reject = reject;
    table->log = log_line;
    table->reserve = reserve;
    table->intern = intern;
    table->define = define;
    table->add_metric = add_metric;
    table->add_slot = add_slot;
    table->token = token;
    table->emit = emit;
    table->own_bytes_read = own_bytes_read;
    table->step = current_step;
    if (trial.situation != UNOPENED && pmtap_absolute_path(pmtap_settings.output, output))
        table->output = output;
    host_forget();
}
