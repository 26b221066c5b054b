/* The settings as they were given, each with where it came from. A later one beats an earlier. */
#ifndef PMTAP_CONFIG_H
#define PMTAP_CONFIG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "value.h"

#define PMTAP_CONFIG_FILE_MAX 65536

struct pmtap_setting {
    const char *key; /* in lower case, with its section: "cpu.events" */
    const char *value;
    const char *origin; /* a file, a variable or a flag */
    uint32_t line;      /* 0 unless it came from a file */
    bool is_variable;   /* whose name need not be a key: other programs use PMTAP_ too */
    bool is_rejected;
};

void pmtap_config_reset(void);

/* Each of these reports what is wrong with its input, and keeps the rest. */
void pmtap_config_read_file(const char *path);
void pmtap_config_read_bytes(const char *bytes, size_t length, const char *origin);
void pmtap_config_read_variables(void);
void pmtap_config_read_flag(const char *assignment);

/* For the readers above. A setting comes with its place, whose origin must have been kept. Keeping
 * gives null when there is no room. */
char *pmtap_config_keep(const char *text);
void pmtap_config_add(const char *section, const char *key, const char *value,
                      struct pmtap_setting *setting);

/* Null past the last one. */
struct pmtap_setting *pmtap_config_at(size_t index);

/* The part of the key after `section`, or null if it is in another section. */
const char *pmtap_setting_key_in(const struct pmtap_setting *setting, const char *section);

/* The setting in force, or null. The section may be empty. */
struct pmtap_setting *pmtap_config_find(const char *section, const char *key);

/* Warns with the setting's origin, and counts an error. `setting` may be null. */
void pmtap_config_complain(const struct pmtap_setting *setting, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* "WHAT 'WORD'; did you mean 'NEAREST'?" If that is not plausible, lists the choices, if few. */
void pmtap_config_suggest(const struct pmtap_setting *setting, const char *what,
                          const struct pmtap_nearest *nearest);

/* Rejects the setting, with a complaint, unless its value is of that option type. Unless that is
 * text, a '#' starts a comment, which is cut off. */
bool pmtap_config_check_type(struct pmtap_setting *setting, uint32_t type, uint64_t *value);

unsigned pmtap_config_errors(void);

#endif
