/* Files and descriptors, handled so that the application does not notice. None of it allocates. */
#ifndef PMTAP_SYSTEM_H
#define PMTAP_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PMTAP_PATH_SIZE 4096

/* Reads up to size - 1 bytes and terminates them. Returns their number, or -1 with errno. */
long pmtap_read_text(const char *path, char *text, size_t size);

/* Expands a leading ~/ and the working directory. False if the result is too long. */
bool pmtap_absolute_path(const char *path, char absolute[PMTAP_PATH_SIZE]);

/* Like mkdir -p, and safe beside other processes doing the same. Returns 0 or an errno value. */
int pmtap_make_directory(const char *path);

/* Opens close-on-exec, on a number that the application is unlikely to meet. */
int pmtap_open_high(const char *path, int flags);

/* Tells one open file from another; 0 if the descriptor is closed. */
uint64_t pmtap_file_identity(int descriptor);

/* Writing past this would raise SIGXFSZ. */
uint64_t pmtap_file_size_limit(void);

/* Gives this thread a descriptor table of its own, with /dev/null as the standard three. */
bool pmtap_unshare_descriptors(void);

/* Writes to the application's stderr without raising a signal. False if this thread cannot reach
 * it, or it is full. Nothing is written once descriptor 2 is not the file that was remembered. */
void pmtap_remember_stderr(void);
bool pmtap_write_stderr(const char *text, size_t length);

/* A guess: the thread blocks a signal that has a handler, as it does while that handler runs. */
bool pmtap_seems_in_signal_handler(void);

const char *pmtap_error_text(int error);
uint32_t pmtap_thread_id(void);

/* The dlopen family, or null in a static program. Naming it would make the linker warn. */
void *pmtap_load_library(const char *path, int flags, const char **error);

#endif
