#include "inspect/list.h"

#include "console/say.h"
#include "reader/memory.h"
#include "reader/nearest.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define DEVICES "devices"

enum {
    NOTE_OPTION = INSPECT_FIRST_KIND, /* type; key, help, default */
    NOTE_NAME                         /* name, help; of the option before it */
};
enum { DEVICE_LIST = -1 }; /* as the type of an option */

/* A longer list that nobody asked for is cut to its start. */
enum { LONG_LIST = 24, START_OF_LIST = 12, NAME_WIDTH_MAX = 36 };

/* An option or the devices, with those of its names that are shown. */
struct entry {
    const struct probe_note *option;
    struct probe_note *names; /* their texts stay the probe's */
    size_t count, hidden;
};

struct listing {
    const char *backend;
    bool is_shown;
    struct entry *entries;
    size_t count;
};

/* In the child ------------------------------------------------------------------------------ */

static void offer(void *unused_listener, const char *name, const char *help)
{
    (void)unused_listener;
    if (name)
        probe_send(NOTE_NAME, 0, name, help, NULL);
}

static void ask_for_names(struct pmtap_plugin *plugin, const char *key)
{
    if (!plugin->table.list)
        return;
    char *stage = string_format("listing %s", key);
    probe_begin(stage);
    free(stage);
    int status = plugin->table.list(&plugin->host, key, offer, NULL);
    if (!send_messages(key, NULL) && status < 0)
        probe_send(NOTE_FINDING, status, key, "they cannot be listed here", "see pmtap doctor");
}

/* Devices come last, because a driver is the likeliest to hang. */
static void ask(struct pmtap_plugin *plugin)
{
    for (const pmtap_option *option = plugin->table.options; option && option->key; option++) {
        probe_send(NOTE_OPTION, (int)(option->type & INT32_MAX), option->key, option->help,
                   option->fallback);
        if (option->type == PMTAP_OPTION_TEXT)
            ask_for_names(plugin, option->key);
    }
    probe_send(NOTE_OPTION, DEVICE_LIST, DEVICES, NULL, NULL);
    ask_for_names(plugin, DEVICES);
}

int list_ask(struct inspection *inspection)
{
    int status = inspection_run(inspection, (char *[]){NULL}, ask, NULL);
    for (size_t i = 0; i < inspection->settings.note_count; i++)
        if (inspection->settings.notes[i].kind == NOTE_FINDING)
            cli_fail("%s", inspection->settings.notes[i].detail);
    return status;
}

/* Selecting --------------------------------------------------------------------------------- */

static bool matches_whole(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static bool matches(const char *pattern, const char *name, const char *help)
{
    return matches_whole(pattern, name) || strcasestr(name, pattern) || strcasestr(help, pattern);
}

/* The option's notes reach from `option` to `end`. Returns whether the entry is shown. */
static bool select_names(struct entry *entry, const struct probe_note *end, const char *backend,
                         const char *pattern, bool may_cut)
{
    const struct probe_note *option = entry->option;
    char *key = string_format("%s.%s", backend, option->name);
    bool is_named =
        pattern && (matches_whole(pattern, key) || matches_whole(pattern, option->name));
    bool is_in_overview = !is_named && (!pattern || matches_whole(pattern, backend));
    bool is_match = is_named || is_in_overview || matches(pattern, key, option->detail);
    bool is_asked_for = pattern && strcasecmp(pattern, key) == 0;
    free(key);
    for (const struct probe_note *note = option; note < end; note++)
        if (note->kind == NOTE_NAME &&
            (is_named || is_in_overview || matches(pattern, note->name, note->detail)))
            *APPEND(entry->names, entry->count) = *note;
    if (may_cut && is_in_overview && entry->count > LONG_LIST) {
        entry->hidden = entry->count - START_OF_LIST;
        entry->count = START_OF_LIST;
    }
    return entry->count || is_asked_for || (is_match && option->number != DEVICE_LIST);
}

static struct listing select_entries(const struct inspection *inspection, size_t index,
                                     const char *pattern, bool may_cut)
{
    const struct probe *probe = &inspection->probes[index];
    const struct probe_note *identity = identity_of(probe);
    struct listing listing = {.backend = identity ? identity->name : ""};
    for (size_t first = 0, end; first < probe->note_count; first = end) {
        for (end = first + 1; end < probe->note_count && probe->notes[end].kind != NOTE_OPTION;)
            end++;
        struct entry entry = {.option = &probe->notes[first]};
        if (entry.option->kind == NOTE_OPTION &&
            select_names(&entry, probe->notes + end, listing.backend, pattern, may_cut))
            *APPEND(listing.entries, listing.count) = entry;
    }
    /* One that has failed might have had a match. */
    listing.is_shown = listing.count || !pattern || !identity || probe->failure ||
                       matches(pattern, listing.backend, "");
    return listing;
}

static void listing_free(struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing->entries[i].names);
    free(listing->entries);
}

/* Writing ----------------------------------------------------------------------------------- */

static void print_entry(const struct page *page, const char *backend, const struct entry *entry)
{
    const struct probe_note *option = entry->option;
    if (option->number == DEVICE_LIST)
        print_line(page, 6, "  %s" DEVICES, entry->count ? "" : "no ");
    else
        print_line(page, 6, "  %s.%s =%s%s%s%s", backend, option->name, *option->advice ? " " : "",
                   option->advice, *option->detail ? "  # " : "", option->detail);
    size_t width = 0;
    for (size_t i = 0; i < entry->count; i++)
        width = pmtap_max(width, pmtap_min(strlen(entry->names[i].name), NAME_WIDTH_MAX));
    for (size_t i = 0; i < entry->count; i++)
        print_line(page, width + 6, "    %-*s  %s", (int)width, entry->names[i].name,
                   entry->names[i].detail);
    if (entry->hidden)
        print_line(page, 6, "    ... and %zu more: pmtap list %s.%s", entry->hidden, backend,
                   option->name);
}

static void explain_no_match(const struct inspection *inspection, const char *pattern)
{
    struct nearest nearest = nearest_to(pattern);
    for (size_t i = 0; i < inspection->backends.count; i++) {
        const struct probe *probe = &inspection->probes[i];
        const char *backend = "";
        for (size_t at = 0; at < probe->note_count; at++) {
            const struct probe_note *note = &probe->notes[at];
            backend = note->kind == NOTE_BACKEND ? note->name : backend;
            char *key = string_format("%s.%s", backend, note->name);
            if (note->kind == NOTE_OPTION)
                nearest_offer(&nearest, text_of(key));
            else if (note->kind == NOTE_BACKEND || note->kind == NOTE_NAME)
                nearest_offer(&nearest, text_of(note->name));
            free(key);
        }
    }
    cli_fail("nothing matches '%s'%s", pattern, nearest_hint(&nearest, ""));
}

void list_text(FILE *out, const struct inspection *inspection, const char *pattern)
{
    struct page page = page_on(out);
    size_t shown = 0;
    for (size_t i = 0; i < inspection->backends.count; i++) {
        struct listing listing = select_entries(inspection, i, pattern, true);
        if (listing.is_shown) {
            fputs(shown++ ? "\n" : "", out);
            print_backend(&page, inspection, i);
            for (size_t at = 0; at < listing.count; at++)
                print_entry(&page, listing.backend, &listing.entries[at]);
            print_findings(&page, &inspection->probes[i]);
        }
        listing_free(&listing);
    }
    if (!inspection->backends.count)
        cli_fail("no backend is installed; see pmtap doctor");
    else if (!shown && pattern)
        explain_no_match(inspection, pattern);
}

static void json_names(struct json *json, const struct entry *entry)
{
    for (size_t i = 0; i < entry->count; i++) {
        json_line(json);
        json_open(json, NULL, '{');
        json_word(json, "name", entry->names[i].name);
        json_word_or_null(json, "help", entry->names[i].detail);
        json_close(json, '}');
    }
}

static void json_option(struct json *json, const struct entry *entry)
{
    static const char *const types[] = {"text", "switch", "count", "bytes", "duration"};
    const struct probe_note *option = entry->option;
    json_line(json);
    json_open(json, NULL, '{');
    json_word(json, "key", option->name);
    json_word(json, "type", types[(size_t)option->number < COUNT_OF(types) ? option->number : 0]);
    json_word(json, "default", option->advice);
    json_word_or_null(json, "help", option->detail);
    json_open(json, "names", '[');
    json_names(json, entry);
    json_close(json, ']');
    json_close(json, '}');
}

static void json_listing(struct json *json, const struct listing *listing)
{
    const struct entry *devices = NULL;
    json_open(json, "options", '[');
    for (size_t i = 0; i < listing->count; i++) {
        if (listing->entries[i].option->number == DEVICE_LIST)
            devices = &listing->entries[i];
        else
            json_option(json, &listing->entries[i]);
    }
    json_close(json, ']');
    json_open(json, DEVICES, '[');
    if (devices)
        json_names(json, devices);
    json_close(json, ']');
}

void list_json(FILE *out, const struct inspection *inspection, const char *pattern)
{
    struct json json = {.out = out};
    json_open(&json, NULL, '{');
    json_count(&json, "version", 1);
    json_open(&json, "backends", '[');
    for (size_t i = 0; i < inspection->backends.count; i++) {
        struct listing listing = select_entries(inspection, i, pattern, false);
        if (listing.is_shown) {
            json_open_backend(&json, inspection, i);
            json_listing(&json, &listing);
            json_close(&json, '}');
        }
        listing_free(&listing);
    }
    json_close(&json, ']');
    json_close(&json, '}');
}
