/* For the build: prints as JSON the tables of the commands, of the core's keys, and of the keys of
 * each plugin that is named. Unlike `pmtap list`, it asks no plugin about the machine. */
#include "cli/commands.h"
#include "cli/help.h"
#include "report/json_writer.h"
#include "settings.h"

#include <dlfcn.h>
#include <stdlib.h>

static void put_word(struct json *json, const char *key, const char *word)
{
    json_word(json, key, word ? word : "");
}

static void put_words(struct json *json, const char *key, const char *const *words)
{
    json_open(json, key, '[');
    for (; words && *words; words++)
        json_word(json, NULL, *words);
    json_close(json, ']');
}

static void put_option(struct json *json, const struct command_option *option)
{
    char *help = help_of_option(option);
    json_open(json, NULL, '{');
    put_word(json, "name", option->name);
    put_word(json, "letter", (char[]){option->letter, '\0'});
    put_word(json, "value", option->value);
    put_word(json, "help", help);
    put_words(json, "choices", option->choices);
    json_bool(json, "is_list", option->is_list);
    json_close(json, '}');
    free(help);
}

static void put_examples(struct json *json, const struct command_example *examples)
{
    json_open(json, "examples", '[');
    for (; examples->line; examples++)
        put_words(json, NULL, WORDS(examples->purpose, examples->line));
    json_close(json, ']');
}

static void put_statuses(struct json *json, const struct command *command)
{
    json_open(json, "statuses", '[');
    for (int status = 0; status <= LAST_STATUS; status++) {
        if (!help_of_status(command, status))
            continue;
        json_open(json, NULL, '[');
        json_count(json, NULL, (uint64_t)status);
        put_word(json, NULL, help_of_status(command, status));
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void put_command(struct json *json, const struct command *command)
{
    static const char *const operands[] = {[OPERANDS_NONE] = "none",
                                           [OPERANDS_PATHS] = "paths",
                                           [OPERANDS_BACKENDS] = "backends",
                                           [OPERANDS_PROGRAM] = "program"};
    json_open(json, NULL, '{');
    put_word(json, "name", command->name);
    put_word(json, "summary", command->summary);
    put_words(json, "synopses", command->synopses);
    put_word(json, "description", command->description);
    put_word(json, "operands", operands[command->operands]);
    json_open(json, "options", '[');
    for (const struct command_option *option = command->options; option && option->name; option++)
        put_option(json, option);
    put_option(json, &help_option);
    json_close(json, ']');
    put_examples(json, command->examples);
    put_statuses(json, command);
    json_close(json, '}');
}

static void put_key(struct json *json, const char *section, pmtap_option option)
{
    static const char *const types[] = {[PMTAP_OPTION_TEXT] = "text",
                                        [PMTAP_OPTION_SWITCH] = "switch",
                                        [PMTAP_OPTION_COUNT] = "count",
                                        [PMTAP_OPTION_BYTES] = "size",
                                        [PMTAP_OPTION_DURATION] = "time"};
    json_open(json, NULL, '{');
    put_word(json, "section", section);
    put_word(json, "key", option.key);
    put_word(json, "type", types[option.type]);
    put_word(json, "default", option.fallback);
    put_word(json, "help", option.help);
    json_close(json, '}');
}

static void put_core_keys(struct json *json)
{
    for (const struct pmtap_key *key = pmtap_keys; key->section; key++) {
        pmtap_option option = key->option;
        if (key->offset == offsetof(struct pmtap_settings, plugin_path))
            option.fallback = "PREFIX/lib/pmtap"; /* and not where it was built */
        put_key(json, key->section, option);
    }
}

/* Null if it cannot be loaded here, as when its library is only on the compute nodes. */
static const pmtap_backend *load(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY);
    pmtap_entry entry = library ? (pmtap_entry)dlsym(library, "pmtap_plugin_entry") : NULL;
    if (!entry)
        cli_fail("the manual leaves out a backend: %s", dlerror());
    return entry ? entry(PMTAP_ABI_MAJOR) : NULL;
}

int main(int argc, char **argv)
{
    struct json json = {.out = stdout};
    json_open(&json, NULL, '{');
    put_word(&json, "version", PMTAP_VERSION);
    put_examples(&json, help_first_steps);
    json_open(&json, "commands", '[');
    for (const struct command *const *command = commands; *command; command++)
        put_command(&json, *command);
    json_close(&json, ']');

    struct lines backends = {0};
    json_open(&json, "keys", '[');
    put_core_keys(&json);
    for (int i = 1; i < argc; i++) {
        const pmtap_backend *backend = load(argv[i]);
        if (!backend)
            continue;
        lines_add(&backends, "%s", backend->name);
        for (const pmtap_option *option = backend->options; option && option->key; option++)
            put_key(&json, backend->name, *option);
    }
    json_close(&json, ']');
    json_open(&json, "backends", '[');
    for (size_t i = 0; i < backends.count; i++)
        put_word(&json, NULL, backends.items[i]);
    json_close(&json, ']');
    json_close(&json, '}');
    lines_free(&backends);
    return output_finish(STATUS_OK);
}
