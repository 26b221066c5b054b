/* Settings. An input is a config file; its lines that start with PMTAP_ also serve as variables,
 * and those that start with -s as flags. Backends are linked in, so no named file is loaded. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "catalog.h"
#include "plugin.h"
#include "reader/memory.h"
#include "settings.h"

enum { VARIABLE_LIMIT = 16, SHORT_FILE = 4096 };

static const pmtap_option options[] = {
    {"events", PMTAP_OPTION_TEXT, "cycles", ""}, {"interval", PMTAP_OPTION_DURATION, "1s", ""},
    {"size", PMTAP_OPTION_BYTES, "1M", ""},      {"count", PMTAP_OPTION_COUNT, "1", ""},
    {"trace", PMTAP_OPTION_SWITCH, "off", ""},   {NULL, 0, NULL, NULL}};

static int list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    (void)host, (void)key;
    offer(listener, "cycles", NULL);
    return PMTAP_OK;
}

static int check(const pmtap_host *host)
{
    for (const pmtap_option *option = options; option->key; option++) {
        uint64_t value;
        REQUIRE(pmtap_parse_value(option->type, host->option(host, option->key), &value));
        REQUIRE(option->type == PMTAP_OPTION_TEXT ||
                value == host->option_number(host, option->key));
    }
    if (strcmp(host->option(host, "events"), "cycles") == 0)
        return PMTAP_OK;
    host->reject(host, "events", "unknown event", host->option(host, "events"));
    return PMTAP_E_CONFIG;
}

static const pmtap_backend *entry(uint32_t host_abi_major)
{
    static const pmtap_backend backend = {.size = sizeof backend,
                                          .abi_major = PMTAP_ABI_MAJOR,
                                          .flags = PMTAP_BACKEND_AUTO,
                                          .name = "cpu",
                                          .options = options,
                                          .check = check,
                                          .list = list};
    return host_abi_major == PMTAP_ABI_MAJOR ? &backend : NULL;
}

static void read_file(const char *bytes, size_t size)
{
    pmtap_catalog_forget();
    pmtap_config_reset();
    pmtap_config_read_bytes(bytes, size, "input");
}

/* All that the last file said. The caller frees it. */
static char *describe(void)
{
    char *all;
    size_t length;
    FILE *stream = open_memstream(&all, &length);
    const struct pmtap_setting *setting;
    fprintf(stream, "%u errors\n", pmtap_config_errors());
    for (size_t i = 0; (setting = pmtap_config_at(i)); i++)
        fprintf(stream, "%u [%s] [%s]\n", setting->line, setting->key, setting->value);
    fclose(stream);
    return all;
}

/* Saved again with a BOM and CRLF, a file must say the same. */
static void compare_with_windows_copy(const char *bytes, size_t size)
{
    if (size > SHORT_FILE || memchr(bytes, '\0', size) || memchr(bytes, '\xff', size))
        return;
    char copy[3 + 2 * SHORT_FILE] = "\xef\xbb\xbf", *end = copy + 3;
    for (size_t i = 0; i < size; *end++ = bytes[i++]) {
        if (bytes[i] == '\n' && end[-1] != '\r')
            *end++ = '\r';
    }
    read_file(bytes, size);
    char *original = describe();
    read_file(copy, (size_t)(end - copy));
    char *windows = describe();
    REQUIRE(strcmp(original, windows) == 0);
    free(original);
    free(windows);
}

static void read_variables_and_flags(const char *bytes, size_t size)
{
    char *text = memcpy(allocate(size + 1, 1), bytes, size), *variables[VARIABLE_LIMIT + 1] = {0};
    size_t count = 0;
    for (char *rest = text; rest;) {
        char *line = strsep(&rest, "\n");
        if (strncmp(line, "-s", 2) == 0)
            pmtap_config_read_flag(line + 2);
        else if (strncmp(line, "PMTAP_", 6) == 0 && count < VARIABLE_LIMIT)
            variables[count++] = line;
    }
    char **real_environment = environ;
    environ = variables;
    pmtap_config_read_variables();
    environ = real_environment;
    free(text);
}

static void check_bounds(void)
{
    for (const struct pmtap_key *key = pmtap_keys; key->section; key++) {
        const void *field = (const char *)&pmtap_settings + key->offset;
        uint64_t value = key->option.type == PMTAP_OPTION_TEXT ? strlen(*(const char *const *)field)
                                                               : *(const uint64_t *)field;
        REQUIRE(key->least <= value && value <= key->most);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const pmtap_entry linked[] = {entry, NULL};
    const char *bytes = (const char *)data;
    compare_with_windows_copy(bytes, size);
    read_file(bytes, size);
    read_variables_and_flags(bytes, size);
    pmtap_settings_apply();
    check_bounds();
    pmtap_plugins_load(linked);
    PMTAP_EACH_PLUGIN (plugin)
        plugin->table.check(&plugin->host);
    return 0;
}
