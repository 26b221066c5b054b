/* What doctor and list share: the settings, and a child for each backend. */
#ifndef PMTAP_INSPECT_INSPECTION_H
#define PMTAP_INSPECT_INSPECTION_H

#include "launch/probe.h"
#include "plugin.h"
#include "report/json_writer.h"
#include "report/page.h"

enum {
    NOTE_BACKEND = PROBE_FIRST_KIND, /* flags; name, version */
    NOTE_FINDING,                    /* status; feature, detail, cure */
    INSPECT_FIRST_KIND
};

struct inspection {
    struct lines backends; /* names and paths */
    struct probe *probes;  /* one for each of them, then one for the core */
    struct probe settings; /* its findings are the bad ones */
};

/* Reads the settings, as run_settings_read does. */
void inspection_start(struct inspection *inspection, const char *config, const struct lines *flags);

/* Takes the backends in `words`, or without any, those installed and those that the settings name.
 * Calls `ask` for each, and `ask_core` if it is given, side by side, each in a child. A backend
 * that cannot be loaded, or whose child fails, gets a finding. Returns an exit status. */
int inspection_run(struct inspection *inspection, char *const *words,
                   void (*ask)(struct pmtap_plugin *plugin), void (*ask_core)(void *unused));

void inspection_free(struct inspection *inspection);

/* In a child: sends what pmtap and backends have logged since the last call, as findings. Returns
 * whether any was an error. */
bool send_messages(const char *feature, const char *cure);

/* Its NOTE_BACKEND, or null if it was not loaded. */
const struct probe_note *identity_of(const struct probe *probe);

/* findings.c */

/* page_say for any bytes. */
void print_line(const struct page *page, size_t hang, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A backend's heading; and the start of its object. */
void print_backend(const struct page *page, const struct inspection *inspection, size_t index);
void json_open_backend(struct json *json, const struct inspection *inspection, size_t index);

/* A probe's findings, as lines; and as items of an array. */
void print_findings(const struct page *page, const struct probe *probe);
void json_findings(struct json *json, const struct probe *probe);

void json_word_or_null(struct json *json, const char *key, const char *word);

#endif
