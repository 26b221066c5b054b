/* Where the running command is installed, which need not be where it was built. */
#ifndef PMTAP_CONSOLE_PREFIX_H
#define PMTAP_CONSOLE_PREFIX_H

/* The path of `relative`, such as "lib/pmtap", in the parent of the command's directory; or null,
 * with errno set. The caller frees it. */
char *path_in_prefix(const char *relative);

#endif
