#include "cli/options.h"

#include "analysis/regions/named_region.h"
#include "value.h"

#include <pmtap_plugin.h>
#include <stdlib.h>

bool is_count(const char *value)
{
    uint64_t count;
    return pmtap_parse_value(PMTAP_OPTION_COUNT, value, &count);
}

bool is_duration(const char *value)
{
    uint64_t time;
    return pmtap_parse_value(PMTAP_OPTION_DURATION, value, &time);
}

static uint64_t parsed_or(uint32_t type, const char *value, uint64_t fallback)
{
    uint64_t number;
    return value && pmtap_parse_value(type, value, &number) ? number : fallback;
}

uint64_t option_count(const struct arguments *arguments, const char *name, uint64_t fallback)
{
    return parsed_or(PMTAP_OPTION_COUNT, option_value(arguments, name), fallback);
}

uint64_t option_time(const struct arguments *arguments, const char *name, uint64_t fallback)
{
    return parsed_or(PMTAP_OPTION_DURATION, option_value(arguments, name), fallback);
}

struct lines option_settings(const struct arguments *arguments)
{
    struct lines settings = {0};
    for (size_t i = 0; i < arguments->option_count; i++)
        if (option_is(&arguments->options[i], "set"))
            lines_add(&settings, "%s", arguments->options[i].value);
    return settings;
}

int check_root(struct catalog *catalog, const char *root)
{
    char *absence = root ? region_absence(catalog->runs, catalog->run_count, root) : NULL;
    int status = absence ? cli_fail("%s", absence) : STATUS_OK;
    free(absence);
    return status;
}
