#include "spans.h"

#include "hook.h"
#include "names.h"
#include "slots.h"

#define SPAN_LIMIT 16384
#define UNRECORDED (UINT64_C(1) << 62) /* in a handle; the rest only makes it unique */

static _Atomic uint64_t turns[SPAN_LIMIT], unrecorded_count;
static struct slots slots = {.limit = SPAN_LIMIT, .turns = turns};
static pmtap_span spans[SPAN_LIMIT];

uint64_t span_start(const char *name)
{
    hook_note_use();
    uint64_t handle = slots_take(&slots);
    if (!handle) {
        WARN_ONCE("over " QUOTED(SPAN_LIMIT) " started ranges are open; further ones are not "
                                             "recorded until some stop");
        return UNRECORDED | unrecorded_count++;
    }
    spans[slots_place(handle)] =
        hook_is_off() ? (pmtap_span){{0, 0}} : pmtap_span_begin(name_or_default(name));
    return handle;
}

void span_stop(uint64_t handle)
{
    if (slots_hold(&slots, handle)) {
        pmtap_span span = spans[slots_place(handle)];
        if (slots_free(&slots, handle))
            pmtap_span_end(span);
    } else if (handle && (handle ^ UNRECORDED) >= unrecorded_count) {
        WARN_ONCE("the stop of a range that is not open is ignored");
    }
}
