/* Files of sysfs by their paths, through small_file.h. No descriptor is kept, because the
 * application could close it and reuse the number. */
#ifndef PMTAP_AMD_SYSFS_H
#define PMTAP_AMD_SYSFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SYSFS_FILE_BYTES = 4096 };

struct directory {
    const char *root;
    char path[96];
};

/* These return 0 or an errno value. */
int sysfs_access(const struct directory *directory, const char *name, int mode);
int sysfs_read(const struct directory *directory, const char *name, void *bytes, size_t *size);

/* The text is cut to fit, and comes without the white space at its end. */
int sysfs_read_text(const struct directory *directory, const char *name, char *text, size_t size);

/* EBADMSG if the file holds anything but a decimal number. */
int sysfs_read_number(const struct directory *directory, const char *name, int64_t *number);

/* Finds the directory's NAME/NAME<number>, as hwmon/hwmon5. */
bool sysfs_find_numbered(const struct directory *directory, const char *name,
                         struct directory *found);

uint64_t sysfs_bytes_read(void);

#endif
