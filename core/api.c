/* The public functions. Each hands its work to the copy of pmtap that owns the process. */
#include <string.h>

#include "fast_path.h"
#include "owner.h"

/* The arguments are evaluated only while recording. */
#define FORWARD(function, ...)                                 \
    do {                                                       \
        const struct pmtap_owner *owner = pmtap_owner_if_on(); \
        if (owner)                                             \
            owner->function(__VA_ARGS__);                      \
    } while (0)

/* One past the limit tells a name that must be cut. */
static size_t length_of(const char *text)
{
    return text ? strnlen(text, PMTAP_NAME_MAX + 1) : 0;
}

/* Apart, so that the fast path needs no stack frame. */
static PMTAP_APART void forward_site(pmtap_site *site, bool is_begin)
{
    if (is_begin)
        FORWARD(site_begin, site);
    else
        FORWARD(site_end, site);
}

static PMTAP_APART void forward_handle(pmtap_id region, bool is_begin)
{
    if (is_begin)
        FORWARD(enter, 0, region);
    else
        FORWARD(leave, region);
}

void pmtap_site_begin(pmtap_site *site)
{
    if (pmtap_unlikely(!pmtap_fast_edge(true, pmtap_load(&site->id))))
        forward_site(site, true);
}

void pmtap_site_end(pmtap_site *site)
{
    if (pmtap_unlikely(!pmtap_fast_edge(false, pmtap_load(&site->id))))
        forward_site(site, false);
}

void pmtap_enter(pmtap_id region)
{
    if (pmtap_unlikely(!pmtap_fast_edge_checked(true, region)) && !pmtap_load(&pmtap_is_off))
        forward_handle(region, true);
}

void pmtap_leave(pmtap_id region)
{
    if (pmtap_unlikely(!pmtap_fast_edge_checked(false, region)) && !pmtap_load(&pmtap_is_off))
        forward_handle(region, false);
}

void pmtap_begin(const char *name)
{
    FORWARD(begin, 0, name, length_of(name));
}

void pmtap_end(const char *name)
{
    FORWARD(end, name, length_of(name));
}

void pmtap_begin_n(const char *name, size_t length)
{
    FORWARD(begin, 0, name, length);
}

void pmtap_end_n(const char *name, size_t length)
{
    FORWARD(end, name, length);
}

pmtap_id pmtap_region(const char *name)
{
    return pmtap_owner()->region(name, length_of(name));
}

pmtap_id pmtap_region_n(const char *name, size_t length)
{
    return pmtap_owner()->region(name, length);
}

pmtap_path pmtap_context(void)
{
    const struct pmtap_owner *owner = pmtap_owner_if_on();
    return owner ? owner->context() : 0;
}

void pmtap_begin_in(pmtap_path context, const char *name)
{
    FORWARD(begin, context, name, length_of(name));
}

void pmtap_enter_in(pmtap_path context, pmtap_id region)
{
    FORWARD(enter, context, region);
}

pmtap_span pmtap_span_begin(const char *name)
{
    const struct pmtap_owner *owner = pmtap_owner_if_on();
    return owner ? owner->span_begin(name, length_of(name)) : (pmtap_span){{0, 0}};
}

void pmtap_span_end(pmtap_span span)
{
    FORWARD(span_end, span);
}

void pmtap_count(const char *name, double amount)
{
    FORWARD(count, name, length_of(name), amount);
}

void pmtap_tag_int(const char *key, int64_t value)
{
    FORWARD(tag_int, key, length_of(key), value);
}

void pmtap_tag_str(const char *key, const char *value)
{
    FORWARD(tag_text, key, length_of(key), value, length_of(value));
}

void pmtap_gauge(const char *name, double value)
{
    FORWARD(gauge, name, length_of(name), value);
}

void pmtap_mark(const char *text)
{
    FORWARD(mark, text, length_of(text));
}

void pmtap_step(void)
{
    const struct pmtap_owner *owner = pmtap_owner_if_on();
    if (owner)
        owner->step();
}

PMTAP_COLD void pmtap_pause(void)
{
    pmtap_owner()->set_paused(true);
}

PMTAP_COLD void pmtap_resume(void)
{
    pmtap_owner()->set_paused(false);
}

PMTAP_COLD int pmtap_flush(void)
{
    return pmtap_owner()->flush();
}

PMTAP_COLD void pmtap_set_rank(int rank, int size)
{
    pmtap_owner()->set_rank(rank, size);
}

PMTAP_COLD int pmtap_init(const char *config_path)
{
    return pmtap_owner()->init(config_path, NULL);
}

PMTAP_COLD int pmtap_init_ex(const pmtap_setup *setup)
{
    return pmtap_owner()->init(NULL, setup);
}

PMTAP_COLD int pmtap_finalize(void)
{
    return pmtap_owner()->finalize();
}

PMTAP_COLD int pmtap_read(const char *region, const char *metric, pmtap_totals *totals)
{
    return pmtap_owner()->read(region, metric, totals);
}

uint64_t pmtap_hook_ticks(void)
{
    return pmtap_owner()->hook_ticks();
}

uint64_t pmtap_hook_enter(pmtap_id region, uint64_t since)
{
    return pmtap_owner()->hook_enter(region, since, true);
}

void pmtap_hook_messages(const pmtap_message *messages, uint32_t count)
{
    pmtap_owner()->hook_messages(messages, count);
}

uint64_t pmtap_hook_leave(const pmtap_hook_call *call)
{
    return pmtap_owner()->hook_leave(call);
}

uint64_t pmtap_hook_tally(const pmtap_hook_call *call, uint64_t since)
{
    const struct pmtap_owner *owner = pmtap_owner();
    if (!since || !owner->hook_enter(call->region, since, false))
        return 0;
    return pmtap_elapsed(since, owner->hook_leave(call));
}

const pmtap_files *pmtap_hook_files(void)
{
    return pmtap_owner()->hook_files();
}

PMTAP_COLD void pmtap_hook_warn(const char *text)
{
    pmtap_owner()->hook_warn(text);
}
