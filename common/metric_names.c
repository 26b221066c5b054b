#include "metric_names.h"

#include <stdio.h>
#include <string.h>

static bool reject(const pmtap_host *host, const char *reason)
{
    host->reject(host, "metrics", reason, NULL);
    return false;
}

bool metric_names_read(struct metric_names *list, const pmtap_host *host)
{
    char *rest = NULL, *text = list->text;
    list->count = 0;
    if (snprintf(text, sizeof list->text, "%s", host->option(host, "metrics")) >=
        (int)sizeof list->text)
        return reject(host, "the list is too long");
    for (char *name; (name = strtok_r(text, NAME_SEPARATORS, &rest)); text = NULL) {
        if (list->count == METRIC_NAME_LIMIT)
            return reject(host, "there are more than 64 metrics");
        list->names[list->count++] = name;
    }
    return true;
}
