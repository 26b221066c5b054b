#include "backends.h"

#include "encode.h"
#include "message.h"
#include "settings.h"
#include "thread.h"

static bool measures_threads(const pmtap_backend *table)
{
    return table->thread_open || table->thread_step || table->thread_read || table->region_edge;
}

static bool has_worker(const struct pmtap_plugin *plugin)
{
    const pmtap_backend *table = &plugin->table;
    return plugin->is_open && !(plugin->declined & PMTAP_OPEN_NO_THREAD) &&
           (table->start || table->poll || table->flush || table->close);
}

static void add_columns(struct pmtap_plugin *plugin)
{
    if (!plugin->slot_count)
        return;
    uint32_t first = plugin->first_column;
    pmtap_plugins.column_metrics[first] = 0;
    pmtap_plugins.column_count = first + 1 + plugin->slot_count;
    for (uint32_t column = first + 1; column < pmtap_plugins.column_count; column++) {
        uint8_t fields[3 * PMTAP_FIELD_MAX];
        uint8_t *end = pmtap_put(pmtap_put(fields, column), pmtap_plugins.column_metrics[column]);
        pmtap_catalog_add(PMTAP_PROFILE_COLUMN, fields, (size_t)(pmtap_put(end, first) - fields),
                          false);
    }
}

static int open_one(struct pmtap_plugin *plugin)
{
    const pmtap_backend *table = &plugin->table;
    if (measures_threads(table) && pmtap_plugins.reader_count == PMTAP_READER_LIMIT) {
        pmtap_log(PMTAP_E_FULL, table->name, "not opened: too many backends measure threads");
        return PMTAP_E_FULL;
    }
    plugin->name = pmtap_catalog_name(table->name, strlen(table->name));
    plugin->first_column = pmtap_plugins.column_count;
    plugin->is_opening = true;
    int status = table->open ? table->open(&plugin->host, &plugin->self) : PMTAP_OK;
    plugin->is_opening = false;
    if (status < 0) {
        if (!pmtap_load(&plugin->has_warned))
            pmtap_log(plugin->host.flags & PMTAP_HOST_CHOSEN_BY_AUTO ? PMTAP_OK : status,
                      table->name, "it could not open, and gave no reason");
        return status;
    }
    plugin->declined = status;
    const char *version = table->version ? table->version : "";
    pmtap_add_property("backend.", table->name, version, strlen(version));
    add_columns(plugin);
    if (measures_threads(table))
        pmtap_plugins.readers[pmtap_plugins.reader_count++] = plugin;
    pmtap_release(&plugin->is_open, true);
    pmtap_recorder.has_backends = true;
    return PMTAP_OK;
}

int pmtap_backends_open(uint32_t flags)
{
    const size_t kept = offsetof(struct pmtap_plugin, self);
    int result = PMTAP_OK;
    pmtap_plugins.reader_count = pmtap_plugins.column_count = 0;
    PMTAP_EACH_PLUGIN (plugin)
        memset((char *)plugin + kept, 0, sizeof *plugin - kept);
    pmtap_callbacks_begin();
    PMTAP_EACH_PLUGIN (plugin) {
        int status = (plugin->table.flags & flags) == flags ? open_one(plugin) : PMTAP_OK;
        if (status < 0 && !(plugin->host.flags & PMTAP_HOST_CHOSEN_BY_AUTO))
            result = status;
    }
    pmtap_callbacks_end();
    return result;
}

uint32_t pmtap_backends_worker_count(void)
{
    uint32_t count = 0;
    PMTAP_EACH_PLUGIN (plugin)
        count += has_worker(plugin);
    return count;
}

void pmtap_backends_tell_phase(pmtap_phase phase)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pmtap_callbacks_begin();
    PMTAP_EACH_PLUGIN (plugin) {
        if (plugin->is_open && plugin->table.phase && !pmtap_load(&plugin->worker.is_closing))
            plugin->table.phase(plugin->self, &phase);
    }
    pmtap_callbacks_end();
    pthread_setcancelstate(cancel_state, NULL);
}

static void poll_if_due(struct pmtap_plugin *plugin, enum pmtap_job job)
{
    const struct pmtap_worker *worker = &plugin->worker;
    uint64_t now_ns = pmtap_now_ns();
    if (plugin->poll_deadline_ns == PMTAP_NEVER ||
        (job == PMTAP_JOB_TEND && now_ns < plugin->poll_deadline_ns))
        return;
    uint64_t deadline_ns = 0;
    if (worker->has_thread && worker->wants_own_descriptors && !worker->has_own_descriptors)
        pmtap_log(PMTAP_E_UNSUPPORTED, plugin->table.name,
                  "not sampled: this system denies its thread a descriptor table of its own");
    else
        deadline_ns = plugin->table.poll(plugin->self, now_ns);
    plugin->poll_deadline_ns = deadline_ns ? deadline_ns : PMTAP_NEVER;
}

static uint64_t work(void *owner, enum pmtap_job job)
{
    struct pmtap_plugin *plugin = owner;
    if (plugin->worker.has_thread)
        pmtap_thread_make_own();
    if (plugin->table.start && !pmtap_load(&plugin->has_started)) {
        plugin->table.start(plugin->self);
        pmtap_raise(&plugin->has_started);
    }
    poll_if_due(plugin, job);
    if (job != PMTAP_JOB_TEND && plugin->table.flush)
        plugin->table.flush(plugin->self);
    if (job == PMTAP_JOB_CLOSE && plugin->table.close)
        plugin->table.close(plugin->self);
    return plugin->poll_deadline_ns;
}

/* Libraries call getenv and dlopen as they start, which would race with the application's setenv or
 * its reading of the memory map. */
static void await_starts(void)
{
    uint64_t deadline_ns = pmtap_now_ns() + pmtap_settings.io_timeout / 2;
    PMTAP_EACH_PLUGIN (plugin) {
        if (has_worker(plugin) && plugin->table.start)
            pmtap_await(&plugin->has_started, deadline_ns);
    }
}

void pmtap_backends_start(void)
{
    pmtap_callbacks_begin();
    PMTAP_EACH_PLUGIN (plugin) {
        if (!has_worker(plugin))
            continue;
        struct pmtap_worker *worker = &plugin->worker;
        plugin->poll_deadline_ns = plugin->table.poll ? 0 : PMTAP_NEVER;
        worker->work = work;
        worker->owner = plugin;
        worker->name = "pmtap-backend";
        worker->wants_own_descriptors = plugin->table.flags & PMTAP_BACKEND_OWN_DESCRIPTORS;
        int error = pmtap_recorder.has_threads ? pmtap_worker_start(worker) : 0;
        if (error)
            pmtap_warn(PMTAP_E_FAILED,
                       "cannot start a thread (%s), so backend %s is sampled only "
                       "at each flush",
                       pmtap_error_text(error), plugin->table.name);
        if (!worker->has_thread)
            pmtap_worker_ask(worker, PMTAP_JOB_TEND, PMTAP_NEVER);
    }
    await_starts();
    pmtap_callbacks_end();
}

bool pmtap_backends_do(enum pmtap_job job, uint64_t deadline_ns)
{
    uint32_t tickets[PMTAP_PLUGIN_LIMIT] = {0};
    bool is_done = true;
    PMTAP_EACH_PLUGIN (plugin) {
        if (has_worker(plugin))
            tickets[plugin - pmtap_plugins.all] =
                pmtap_worker_ask(&plugin->worker, job, deadline_ns);
    }
    PMTAP_EACH_PLUGIN (plugin) {
        if (!has_worker(plugin) ||
            pmtap_worker_await(&plugin->worker, tickets[plugin - pmtap_plugins.all], deadline_ns))
            continue;
        pmtap_log(PMTAP_E_BUSY, plugin->table.name,
                  "it did not answer within half of io_timeout, so its latest data may be missing");
        is_done = false;
    }
    return is_done;
}

void pmtap_backends_cancel(void)
{
    PMTAP_EACH_PLUGIN (plugin) {
        if (has_worker(plugin) && plugin->table.close)
            plugin->table.close(plugin->self);
        plugin->is_open = false;
    }
}

void pmtap_backends_forked(void)
{
    PMTAP_EACH_PLUGIN (plugin) {
        if (plugin->is_open && plugin->table.forked)
            plugin->table.forked(plugin->self);
        plugin->is_open = false;
    }
}
