/* The services that a backend gets, but for emit. */
#include <stdio.h>

#include "emit.h"
#include "encode.h"
#include "memory.h"
#include "message.h"
#include "output.h"
#include "plugin.h"
#include "region.h"
#include "schedule.h"
#include "settings.h"

enum { TEXT_MAX = 1024, ATTRIBUTE_BYTES = 8192 };
enum { DESCRIPTION_MAX = PMTAP_NAME_MAX + 4 * TEXT_MAX + ATTRIBUTE_BYTES };

static struct pmtap_plugin *plugin_of(const pmtap_host *host)
{
    return (struct pmtap_plugin *)host;
}

static const char *host_option(const pmtap_host *host, const char *key)
{
    const struct pmtap_plugin *plugin = plugin_of(host);
    const pmtap_option *option = key ? pmtap_plugin_option(plugin, key) : NULL;
    if (!option)
        return NULL;
    const struct pmtap_setting *setting = pmtap_config_find(plugin->table.name, key);
    return setting ? setting->value : option->fallback ? option->fallback : "";
}

static uint64_t host_option_number(const pmtap_host *host, const char *key)
{
    const char *text = host_option(host, key);
    uint64_t value;
    return text && pmtap_parse_value(pmtap_plugin_option(plugin_of(host), key)->type, text, &value)
               ? value
               : 0;
}

static void host_reject(const pmtap_host *host, const char *key, const char *reason,
                        const char *word)
{
    struct pmtap_plugin *plugin = plugin_of(host);
    const struct pmtap_setting *setting = key ? pmtap_config_find(plugin->table.name, key) : NULL;
    struct pmtap_nearest nearest = {.word = word};
    reason = reason ? reason : "bad setting";
    pmtap_store(&plugin->has_warned, true);
    if (word && plugin->table.list)
        plugin->table.list(host, key ? key : "", pmtap_nearest_offer, &nearest);
    if (word)
        pmtap_config_suggest(setting, reason, &nearest);
    else
        pmtap_config_complain(setting, "%s", reason);
}

static void host_log(const pmtap_host *host, int status, const char *text)
{
    pmtap_store(&plugin_of(host)->has_warned, true);
    pmtap_log(status, plugin_of(host)->table.name, text ? text : "");
}

static void *host_reserve(const pmtap_host *host, size_t bytes)
{
    return plugin_of(host)->is_opening ? pmtap_memory_take(bytes, true) : NULL;
}

static pmtap_id host_intern(const pmtap_host *host, const char *text, size_t length)
{
    (void)host;
    return text ? pmtap_catalog_name(text, length) : 0;
}

static uint8_t *put_string(uint8_t *out, const char *text, size_t most)
{
    return pmtap_put_text(out, text ? text : "", text ? strnlen(text, most) : 0);
}

/* Attributes that do not fit are left out. */
static uint8_t *put_attributes(uint8_t *out, const pmtap_attribute *attributes)
{
    size_t count = 0, bytes = 0;
    for (; attributes && attributes[count].key; count++) {
        const char *text = attributes[count].text;
        bytes += strnlen(attributes[count].key, TEXT_MAX) + 4;
        bytes += text ? strnlen(text, PMTAP_NAME_MAX) : 0;
        if (bytes > ATTRIBUTE_BYTES)
            break;
    }
    out = pmtap_put(out, count);
    for (size_t i = 0; i < count; i++)
        out = put_string(put_string(out, attributes[i].key, TEXT_MAX), attributes[i].text,
                         PMTAP_NAME_MAX);
    return out;
}

static pmtap_id host_define(const pmtap_host *host, const char *type, const char *name,
                            pmtap_id parent, const pmtap_attribute *attributes)
{
    uint8_t fields[DESCRIPTION_MAX];
    uint8_t *out = put_string(fields, plugin_of(host)->table.name, TEXT_MAX);
    out = put_string(put_string(out, type, TEXT_MAX), name, PMTAP_NAME_MAX);
    out = put_attributes(pmtap_put(out, parent), attributes);
    return pmtap_catalog_add(PMTAP_PROFILE_OBJECT, fields, (size_t)(out - fields), false);
}

static pmtap_id host_add_metric(const pmtap_host *host, const pmtap_metric *given)
{
    pmtap_metric metric = {0};
    if (given)
        memcpy(&metric, given, pmtap_min(given->size, sizeof metric));
    if (!metric.name || metric.type > PMTAP_F64 || metric.kind > PMTAP_METRIC_GAUGE ||
        metric.scope > PMTAP_OF_NODE || metric.bits > 64) {
        host_log(host, PMTAP_E_FAILED, "a metric has no name, or an unknown type, kind or scope");
        return 0;
    }
    struct pmtap_metric_facts facts = {.scale = metric.scale != 0 ? metric.scale : 1,
                                       .name = pmtap_catalog_name(metric.name, strlen(metric.name)),
                                       .enabled = metric.enabled,
                                       .running = metric.running,
                                       .type = (uint8_t)metric.type,
                                       .kind = (uint8_t)metric.kind,
                                       .bits = (uint8_t)(metric.bits ? metric.bits : 64),
                                       .is_estimated = metric.status > 0};
    uint8_t fields[DESCRIPTION_MAX];
    uint8_t *out = pmtap_put_raw(fields, &facts, sizeof facts);
    out = put_string(out, plugin_of(host)->table.name, TEXT_MAX);
    out = put_string(put_string(out, metric.name, PMTAP_NAME_MAX), metric.unit, TEXT_MAX);
    out = pmtap_put(pmtap_put(pmtap_put(out, metric.type), metric.kind), metric.scope);
    out = pmtap_put_double(pmtap_put(out, facts.bits), facts.scale);
    out = put_string(pmtap_put_signed(out, metric.status), metric.reason, TEXT_MAX);
    out = pmtap_put(pmtap_put(out, metric.enabled), metric.running);
    out = put_attributes(out, metric.attributes);
    return pmtap_catalog_add(PMTAP_PROFILE_METRIC, fields, (size_t)(out - fields), false);
}

static int host_add_slot(const pmtap_host *host, pmtap_id metric)
{
    struct pmtap_plugin *plugin = plugin_of(host);
    const struct pmtap_metric_facts *facts = pmtap_catalog_metric(metric);
    uint32_t column = plugin->first_column + 1 + plugin->slot_count;
    if (!metric || column >= PMTAP_COLUMN_LIMIT)
        return PMTAP_E_FULL;
    if (!plugin->is_opening || !plugin->table.thread_read || !facts || facts->type != PMTAP_U64 ||
        facts->kind != PMTAP_METRIC_CUMULATIVE || facts->bits != 64)
        return PMTAP_E_CONFIG;
    pmtap_plugins.column_metrics[column] = metric;
    return (int)plugin->slot_count++;
}

static uint64_t host_token(const pmtap_host *host, uint32_t tid)
{
    (void)host;
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    if (!pmtap_acquire(&pmtap_gate.admits_backends))
        return 0;
    const struct pmtap_thread *thread = tid ? NULL : pmtap_own_thread();
    for (uint32_t slot = 0, end = pmtap_thread_end(arena); tid && !thread && slot < end; slot++) {
        if (pmtap_load(&arena->threads[slot].tid) == tid &&
            pmtap_load(&arena->threads[slot].is_taken))
            thread = &arena->threads[slot];
    }
    return thread ? pmtap_region_token(thread) : 0;
}

static uint64_t host_own_bytes_written(const pmtap_host *host)
{
    (void)host;
    return pmtap_output_bytes_written();
}

static uint64_t host_own_bytes_read(const pmtap_host *host)
{
    (void)host;
    uint64_t bytes = 0;
    PMTAP_EACH_PLUGIN (plugin) {
        if (pmtap_acquire(&plugin->is_open) && plugin->table.bytes_read)
            bytes += plugin->table.bytes_read(plugin->self);
    }
    return bytes;
}

static uint64_t host_step(const pmtap_host *host)
{
    (void)host;
    return pmtap_schedule_phase().step;
}

void pmtap_host_init(pmtap_host *host, uint32_t flags)
{
    /* Were it const, the compiler would spell the copy out as a store for each member. */
    static pmtap_host services = {.size = sizeof services,
                                  .abi_major = PMTAP_ABI_MAJOR,
                                  .now_ns = pmtap_now_ns,
                                  .option = host_option,
                                  .option_number = host_option_number,
                                  .reject = host_reject,
                                  .log = host_log,
                                  .reserve = host_reserve,
                                  .intern = host_intern,
                                  .define = host_define,
                                  .add_metric = host_add_metric,
                                  .add_slot = host_add_slot,
                                  .token = host_token,
                                  .emit = pmtap_emit,
                                  .own_bytes_written = host_own_bytes_written,
                                  .own_bytes_read = host_own_bytes_read,
                                  .step = host_step};
    *host = services;
    host->flags = flags;
    host->patience_ns = pmtap_settings.io_timeout / 2;
}
