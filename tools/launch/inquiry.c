#include "launch/inquiry.h"

#include "console/say.h"
#include "formula.h"
#include "launch/check.h"
#include "launch/probe.h"
#include "message.h"
#include "plugin.h"
#include "reader/map.h"
#include "settings.h"

#include <stdlib.h>
#include <string.h>

enum { NOTE_STATUS = PROBE_FIRST_KIND, NOTE_VARIABLE, NOTE_BAD_VARIABLE, NOTE_WARNING };
enum { VARIABLE_MAX = 128 * 1024 - 2 }; /* name and value; with more, exec fails */

struct inquiry {
    struct names asked;
    struct lines *variables;
    char *output;
    bool has_bad_setting, is_short;
};

static void set_variable(void *unused_listener, const char *name, const char *value)
{
    (void)unused_listener;
    size_t length = name ? strlen(name) : 0;
    const char *problem = !length || formula_name_length(name, length) != length
                              ? "that is not the name of a variable"
                          : !value                                ? "it gave no value"
                          : length + strlen(value) > VARIABLE_MAX ? "the value is too long"
                                                                  : NULL;
    probe_send(problem ? NOTE_BAD_VARIABLE : NOTE_VARIABLE, 0, name, problem ? problem : value,
               NULL);
    if (!problem) /* the next backend may want to add to it */
        setenv(name, value, true);
}

/* Unlike those of check, nobody would repeat it. */
static void send_warning(const pmtap_host *unused_host, int status, const char *text)
{
    (void)unused_host;
    if (status < 0 && text)
        probe_send(NOTE_WARNING, status, NULL, text, NULL);
}

static void send_status(int status)
{
    probe_send(NOTE_STATUS, pmtap_config_errors() ? PMTAP_E_CONFIG : status, NULL, NULL, NULL);
}

/* What a backend that nobody named cannot do is no shortfall. */
static int check(const struct pmtap_plugin *plugin)
{
    int status = plugin->table.check ? plugin->table.check(&plugin->host) : PMTAP_OK;
    bool counts = status == PMTAP_E_CONFIG || !(plugin->host.flags & PMTAP_HOST_CHOSEN_BY_AUTO);
    return counts ? status : PMTAP_OK;
}

static void ask_in_child(void *argument)
{
    struct inquiry *inquiry = argument;
    for (size_t i = 0; i < inquiry->variables->count; i++)
        putenv(inquiry->variables->items[i]);
    pmtap_messages_leave_to_others(inquiry->asked.count); /* an earlier child has said it */
    pmtap_plugins_load(NULL);
    pmtap_messages_leave_to_others(false);
    send_status(PMTAP_OK);
    PMTAP_EACH_PLUGIN (plugin) {
        if (names_find(&inquiry->asked, text_of(plugin->table.name)))
            continue;
        probe_begin(plugin->table.name);
        send_status(check(plugin));
        plugin->host.log = send_warning;
        if (plugin->table.launch)
            plugin->table.launch(&plugin->host, set_variable, NULL);
        send_status(PMTAP_OK);
    }
}

static void take_notes(struct inquiry *inquiry, const struct probe *probe)
{
    const char *backend = "";
    for (size_t i = 0; i < probe->note_count; i++) {
        const struct probe_note *note = &probe->notes[i];
        if (note->kind == PROBE_STAGE) {
            backend = note->name;
            names_add(&inquiry->asked, text_of(backend));
        } else if (note->kind == NOTE_STATUS) {
            inquiry->has_bad_setting |= note->number == PMTAP_E_CONFIG;
            inquiry->is_short |= note->number < 0;
        } else if (note->kind == NOTE_BAD_VARIABLE) {
            cli_fail("backend %s cannot set '%.200s': %s", backend, note->name, note->detail);
            inquiry->is_short = true;
        } else if (note->kind == NOTE_WARNING) {
            cli_fail("%s: %s", backend, note->detail);
        } else if (!probe->failure || backend != probe->stage) { /* not half of what it wanted */
            lines_add(inquiry->variables, "%s=%s", note->name, note->detail);
        }
    }
    string_append(&inquiry->output, "%s", probe->output);
}

/* One child asks all, which is cheap. After one that hangs, a new child asks the rest. Returns why
 * the program must not start, which the caller frees, or null. */
static char *ask_all(struct inquiry *inquiry)
{
    char *refusal = NULL;
    for (bool has_more = true; has_more;) {
        struct probe probe;
        probe_start(&probe, ask_in_child, inquiry);
        probes_wait(&probe, 1);
        take_notes(inquiry, &probe);
        const char *who = *probe.stage ? "backend " : "a backend";
        const char *when = *probe.stage ? "checking its settings" : "loading";
        if (probe.has_hung)
            cli_fail("%s%s %s on %s, so its data may be missing; see pmtap doctor, or raise "
                     "io_timeout",
                     who, probe.stage, probe.failure, when);
        else if (probe.failure)
            refusal = string_format("%s%s %s on %s", who, probe.stage, probe.failure, when);
        inquiry->is_short |= probe.has_hung;
        has_more = probe.has_hung && *probe.stage;
        probe_free(&probe);
    }
    return refusal;
}

/* The child's messages are shown only with a refusal: otherwise the program's start-up says the
 * same. */
int run_ask_backends(struct lines *variables)
{
    struct inquiry inquiry = {.variables = variables, .has_bad_setting = pmtap_config_errors()};
    char *failure = ask_all(&inquiry);
    const char *refusal = failure;
    if (!refusal && inquiry.has_bad_setting)
        refusal = "the settings are wrong";
    else if (!refusal && inquiry.is_short && pmtap_settings.strict)
        refusal = "a backend cannot do all that was asked, and strict is on";
    int status = STATUS_OK;
    if (refusal) {
        fputs(inquiry.output, stderr);
        status = cli_fail("%s" NOT_STARTED, refusal);
    }
    free(failure);
    free(inquiry.output);
    names_free(&inquiry.asked);
    return status;
}
