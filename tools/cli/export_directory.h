/* The directory of an OTF2 archive: whole or not at all, and never at the cost of other files.
 * There is one at a time. Failures are reported here. */
#ifndef PMTAP_CLI_EXPORT_DIRECTORY_H
#define PMTAP_CLI_EXPORT_DIRECTORY_H

/* Returns a temporary directory to write into, which goes however the command ends; or null. It
 * refuses a `path` that holds an archive that is not pmtap's. */
const char *archive_begin(const char *path);

/* Moves the archive to its place, in that of any earlier one. Returns an exit status. */
int archive_publish(void);

/* Removes what is left of the temporary directory. */
void archive_end(void);

_Noreturn void archive_give_up(const char *reason);

#endif
