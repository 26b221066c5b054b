/* Backends and their findings, as text and as JSON. */
#include "inspect/inspection.h"

#include <stdlib.h>
#include <string.h>

enum { STATUS_WIDTH = 11, HANG = STATUS_WIDTH + 4 };

static const char *status_word(int status)
{
    switch (status) {
    case PMTAP_ESTIMATED:
        return "limited";
    case PMTAP_E_ABSENT:
        return "absent";
    case PMTAP_E_DENIED:
        return "denied";
    case PMTAP_E_BUSY:
        return "busy";
    case PMTAP_E_UNSUPPORTED:
        return "unsupported";
    case PMTAP_E_CONFIG:
        return "wrong";
    case PMTAP_E_FULL:
        return "full";
    default:
        return status < 0 ? "failed" : "ok";
    }
}

void print_line(const struct page *page, size_t hang, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = string_vformat(format, arguments);
    va_end(arguments);
    for (char *blank = line; (blank = strpbrk(blank, "\t\r\n"));)
        *blank = ' ';
    char *printable = text_printable(text_of(line));
    page_say(page, hang, "%s", printable);
    free(printable);
    free(line);
}

void print_backend(const struct page *page, const struct inspection *inspection, size_t index)
{
    const struct probe_note *identity = identity_of(&inspection->probes[index]);
    const char *given = inspection->backends.items[index];
    if (!identity) {
        print_line(page, 2, "%s", given);
        return;
    }
    bool is_path = strcmp(given, identity->name) != 0;
    print_line(page, 2, "%s%s%s%s%s%s", identity->name, *identity->detail ? " " : "",
               identity->detail, is_path ? " from " : "", is_path ? given : "",
               identity->number & PMTAP_BACKEND_AUTO ? "" : " (only if backends names it)");
}

void print_findings(const struct page *page, const struct probe *probe)
{
    for (size_t i = 0; i < probe->note_count; i++) {
        const struct probe_note *note = &probe->notes[i];
        if (note->kind != NOTE_FINDING)
            continue;
        print_line(page, HANG, "  %-*s  %s%s%s", STATUS_WIDTH, status_word(note->number),
                   note->name, *note->name && *note->detail ? ": " : "", note->detail);
        if (*note->advice)
            print_line(page, HANG, "%*scure: %s", HANG, "", note->advice);
    }
}

void json_word_or_null(struct json *json, const char *key, const char *word)
{
    if (*word)
        json_word(json, key, word);
    else
        json_null(json, key);
}

void json_open_backend(struct json *json, const struct inspection *inspection, size_t index)
{
    const struct probe_note *identity = identity_of(&inspection->probes[index]);
    const char *given = inspection->backends.items[index];
    json_line(json);
    json_open(json, NULL, '{');
    json_word(json, "name", identity ? identity->name : given);
    json_word(json, "given", given);
    json_bool(json, "loaded", identity);
    json_word_or_null(json, "version", identity ? identity->detail : "");
    json_bool(json, "auto", identity && identity->number & PMTAP_BACKEND_AUTO);
    json_open(json, "findings", '[');
    json_findings(json, &inspection->probes[index]);
    json_close(json, ']');
}

void json_findings(struct json *json, const struct probe *probe)
{
    for (size_t i = 0; i < probe->note_count; i++) {
        const struct probe_note *note = &probe->notes[i];
        if (note->kind != NOTE_FINDING)
            continue;
        json_line(json);
        json_open(json, NULL, '{');
        json_word(json, "feature", note->name);
        json_word(json, "status", status_word(note->number));
        json_word_or_null(json, "detail", note->detail);
        json_word_or_null(json, "cure", note->advice);
        json_close(json, '}');
    }
}
