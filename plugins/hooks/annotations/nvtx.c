/* NVTX loads this through NVTX_INJECTION64_PATH, once for each library that has its code.
 * The handle of a domain or of a registered string is its kept name. */
#include "hook.h"
#include "names.h"
#include "ranges.h"
#include "spans.h"

enum { EXPORT_CALLBACKS = 1, MODULE_CORE = 1, MODULE_CORE2 = 5 };
enum { MESSAGE_ASCII = 1, MESSAGE_WIDE, MESSAGE_REGISTERED };

struct attributes {
    uint16_t version, size;
    uint32_t category_color_and_payload[7];
    int32_t message_type;
    const void *message;
};

struct callbacks {
    size_t size;
    int (*get_table)(int module, hook_function ***table, unsigned *size);
};

const char hook_name[] = "nvtx";

static const char *narrow(struct name *name, const wchar_t *text)
{
    name_start(name, "");
    return name_add_wide(name, text);
}

static const char *name_of(struct name *name, const char *domain, const struct attributes *event)
{
    int type = event && event->size >= sizeof *event ? event->message_type : 0;
    if (type != MESSAGE_WIDE || !event->message) {
        bool has_text = type == MESSAGE_ASCII || type == MESSAGE_REGISTERED;
        return name_in_domain(name, domain, has_text ? event->message : NULL);
    }
    name_start(name, domain);
    name_add(name, domain ? ":" : "");
    return name_add_wide(name, event->message);
}

static void mark_in(const char *domain, const struct attributes *event)
{
    struct name name;
    range_mark(name_of(&name, domain, event));
}

static uint64_t start_in(const char *domain, const struct attributes *event)
{
    struct name name;
    return span_start(name_of(&name, domain, event));
}

static void end_in(const char *domain, uint64_t id)
{
    (void)domain;
    span_stop(id);
}

static int push_in(const char *domain, const struct attributes *event)
{
    struct name name;
    return range_push(domain, name_of(&name, domain, event));
}

static void mark_event(const struct attributes *event)
{
    mark_in(NULL, event);
}

static void mark_wide(const wchar_t *text)
{
    struct name name;
    range_mark(narrow(&name, text));
}

static uint64_t start_event(const struct attributes *event)
{
    return start_in(NULL, event);
}

static uint64_t start_wide(const wchar_t *text)
{
    struct name name;
    return span_start(narrow(&name, text));
}

static int push_event(const struct attributes *event)
{
    return push_in(NULL, event);
}

static int push(const char *text)
{
    return range_push(NULL, text);
}

static int push_wide(const wchar_t *text)
{
    struct name name;
    return push(narrow(&name, text));
}

static int pop(void)
{
    return range_pop(NULL);
}

static const char *keep_wide(const wchar_t *text)
{
    struct name name;
    return name_keep(narrow(&name, text));
}

static const char *register_string(const char *domain, const char *text)
{
    (void)domain;
    return name_keep(text);
}

static const char *register_wide(const char *domain, const wchar_t *text)
{
    (void)domain;
    return keep_wide(text);
}

static const hook_function core[] = {
    [1] = (hook_function)mark_event, [2] = (hook_function)range_mark,
    [3] = (hook_function)mark_wide,  [4] = (hook_function)start_event,
    [5] = (hook_function)span_start, [6] = (hook_function)start_wide,
    [7] = (hook_function)span_stop,  [8] = (hook_function)push_event,
    [9] = (hook_function)push,       [10] = (hook_function)push_wide,
    [11] = (hook_function)pop,
};

static const hook_function core2[] = {
    [1] = (hook_function)mark_in,        [2] = (hook_function)start_in,
    [3] = (hook_function)end_in,         [4] = (hook_function)push_in,
    [5] = (hook_function)range_pop,      [10] = (hook_function)register_string,
    [11] = (hook_function)register_wide, [12] = (hook_function)name_keep,
    [13] = (hook_function)keep_wide,
};

/* Here 0 is failure. */
EXPORTED int InitializeInjectionNvtx2(const void *(*get_export)(uint32_t id))
{
    const struct callbacks *callbacks = get_export ? get_export(EXPORT_CALLBACKS) : NULL;
    hook_function **table;
    unsigned size;
    if (!callbacks || callbacks->size < sizeof *callbacks ||
        !callbacks->get_table(MODULE_CORE, &table, &size))
        return 0;
    hook_fill_table(table, size, core, COUNT_OF(core));
    if (callbacks->get_table(MODULE_CORE2, &table, &size))
        hook_fill_table(table, size, core2, COUNT_OF(core2));
    return 1;
}
