/* What a program's file tells about it. `program` is found as the shell would find it, and one
 * that cannot be read has none of these traits. */
#ifndef PMTAP_LAUNCH_EXECUTABLE_H
#define PMTAP_LAUNCH_EXECUTABLE_H

#include <stdbool.h>

enum executable_kind {
    EXECUTABLE_UNKNOWN,
    EXECUTABLE_SCRIPT,
    EXECUTABLE_DYNAMIC,
    EXECUTABLE_STATIC
};

enum executable_kind executable_kind(const char *program);

/* Whether it would run as another user or group. */
bool executable_changes_user(const char *program);

/* Whether its bytes hold `text`, of at most 32 characters. */
bool executable_mentions(const char *program, const char *text);

#endif
