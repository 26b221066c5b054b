/* strerror for a backend's thread. Translating would call getenv, and perhaps dlopen. */
#ifndef PMTAP_COMMON_ERROR_TEXT_H
#define PMTAP_COMMON_ERROR_TEXT_H

/* In English; the text lasts until this thread's next call. */
const char *error_text(int error);

#endif
