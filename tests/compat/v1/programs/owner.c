/* Stands for the copy of version 1.0 that a program was linked with. A later copy in the process
 * must find it, and call through its table and no further. Each call prints a line. */
#include "owner_table.h"

#include <stdio.h>

#define SHOW(type, name, parameters, result, format, ...) \
    static type name parameters                           \
    {                                                     \
        printf(#name " " format "\n", __VA_ARGS__);       \
        return result;                                    \
    }
#define NAMED const char *name, size_t length
#define NAME (int)length, name
#pragma GCC diagnostic ignored "-Wunused-parameter"

SHOW(void, site_begin, (pmtap_site * site), , "%s", site->name)
SHOW(void, site_end, (pmtap_site * site), , "%s", site->name)
SHOW(void, begin, (pmtap_path path, NAMED), , "%d %.*s", (int)path, NAME)
SHOW(void, end, (NAMED), , "%.*s", NAME)
SHOW(void, enter, (pmtap_path path, pmtap_id id), , "%d %u", (int)path, id)
SHOW(void, leave, (pmtap_id id), , "%u", id)
SHOW(pmtap_id, region, (NAMED), (pmtap_id)length, "%.*s", NAME)
SHOW(pmtap_path, context, (void), 77, "%s", "")
SHOW(pmtap_span, span_begin, (NAMED), ((pmtap_span){{8, 9}}), "%.*s", NAME)
SHOW(void, span_end, (pmtap_span span), , "%d %d", (int)span.opaque[0], (int)span.opaque[1])
SHOW(void, count, (NAMED, double amount), , "%.*s %g", NAME, amount)
SHOW(void, gauge, (NAMED, double value), , "%.*s %g", NAME, value)
SHOW(void, tag_int, (NAMED, int64_t value), , "%.*s %lld", NAME, (long long)value)
SHOW(void, tag_text, (NAMED, const char *text, size_t size), , "%.*s %.*s", NAME, (int)size, text)
SHOW(void, mark, (NAMED), , "%.*s", NAME)
SHOW(void, step, (void), , "%s", "")
SHOW(void, set_paused, (int is_paused), , "%d", is_paused)
SHOW(void, set_rank, (int rank, int size), , "%d %d", rank, size)
SHOW(int, read, (const char *name, const char *metric, pmtap_totals *totals), PMTAP_E_ABSENT,
     "%s %s", name, metric)
SHOW(int, init, (const char *path, const pmtap_setup *setup), PMTAP_OK, "%s", path ? path : "")
SHOW(int, flush, (void), PMTAP_OK, "%s", "")
SHOW(int, finalize, (void), PMTAP_OK, "%s", "")
SHOW(uint64_t, hook_ticks, (void), 1000, "%s", "")
SHOW(uint64_t, hook_enter, (pmtap_id id, uint64_t since, int may_show), 2000, "%u %d %d", id,
     (int)since, may_show)
SHOW(void, hook_messages, (const pmtap_message *list, uint32_t size), , "%d %u", (int)list->tag,
     size)
SHOW(uint64_t, hook_leave, (const pmtap_hook_call *call), 3000, "%u", call->region)
SHOW(void, hook_warn, (const char *text), , "%s", text)
SHOW(const pmtap_files *, hook_files, (void), NULL, "%s", "")

__attribute__((used, visibility("hidden"))) struct {
    struct pmtap_owner table;
    uintptr_t beyond[4];
} first_copy = {{sizeof(struct pmtap_owner),
                 1000000,
                 0,
                 PMTAP_PINNED,
                 NULL,
                 site_begin,
                 site_end,
                 begin,
                 end,
                 enter,
                 leave,
                 region,
                 context,
                 span_begin,
                 span_end,
                 count,
                 gauge,
                 tag_int,
                 tag_text,
                 mark,
                 step,
                 set_paused,
                 set_rank,
                 read,
                 init,
                 flush,
                 finalize,
                 hook_ticks,
                 hook_enter,
                 hook_messages,
                 hook_leave,
                 hook_warn,
                 hook_files},
                {1, 1, 1, 1}};

__asm__(".pushsection .note.pmtap, \"a\", %note\n"
        ".balign 4\n"
        ".long 6, 4, 1\n"
        ".asciz \"pmtap\"\n"
        ".balign 4\n"
        ".long first_copy - .\n"
        ".popsection");
