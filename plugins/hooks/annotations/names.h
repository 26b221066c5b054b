/* Names put together on the stack, and names kept for as long as the process lives. */
#ifndef PMTAP_ANNOTATIONS_NAMES_H
#define PMTAP_ANNOTATIONS_NAMES_H

#include <pmtap.h>
#include <wchar.h>

/* It holds a byte more than the core takes, so that the core reports a name that is too long. */
struct name {
    size_t length;
    char text[PMTAP_NAME_MAX + 2];
};

/* These return the whole text. name_add_wide writes UTF-8, whatever the locale. */
const char *name_start(struct name *name, const char *text);
const char *name_add(struct name *name, const char *text);
const char *name_add_wide(struct name *name, const wchar_t *text);

/* "domain:text", or without a domain, `text` itself. */
const char *name_in_domain(struct name *name, const char *domain, const char *text);

/* For a null or empty text, "(unnamed)". */
const char *name_or_default(const char *text);

/* A lasting copy, the same one for equal texts; "(other)" once there is no room. */
const char *name_keep(const char *text);

#endif
