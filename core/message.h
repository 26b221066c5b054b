/* Messages. Each is kept in the recording once; a warning is also one line on stderr. */
#ifndef PMTAP_MESSAGE_H
#define PMTAP_MESSAGE_H

#include <stdbool.h>

#define PMTAP_MESSAGE_SIZE 1024

/* Keeps off stderr what every rank and child would say alike: bad settings, absent hardware. */
void pmtap_messages_leave_to_others(bool is_left);

/* `source` is a backend's name, or empty. A negative status makes it a warning. */
void pmtap_log(int status, const char *source, const char *text);
void pmtap_warn(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints the warnings of threads that could not reach stderr. */
void pmtap_messages_catch_up(void);

#endif
