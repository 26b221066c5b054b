#include "urgency.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DEFAULT_START_AFTER_NS = 50000000 };

extern int PMPI_Init(int *argc, char ***argv) __attribute__((weak));

/* `pmtap run` gives nanoseconds. The backend complains of a bad value. */
uint64_t start_after_ns(void)
{
    static const struct {
        const char *name;
        uint64_t ns;
    } units[] = {{"ns", 1}, {"us", 1000}, {"ms", 1000000}, {"s", 1000000000}};
    const char *text = getenv("PMTAP_SAMPLE_START_AFTER");
    char *unit = NULL;
    const uint64_t number = text ? strtoull(text, &unit, 10) : 0;
    for (size_t i = 0; unit != text && i < sizeof units / sizeof *units; i++)
        if (strcmp(unit, units[i].name) == 0 || (!number && !*unit))
            return number * units[i].ns;
    return DEFAULT_START_AFTER_NS;
}

/* By system calls, which an I/O hook does not see. */
static bool is_child_of_pmtap(void)
{
    static const char wanted[] = "pmtap\n";
    char path[32], name[sizeof wanted] = "";
    snprintf(path, sizeof path, "/proc/%d/comm", getppid());
    const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    syscall(SYS_read, file, name, sizeof name);
    syscall(SYS_close, file);
    return memcmp(name, wanted, sizeof wanted) == 0;
}

/* Each copy of pmtap carries a note. The program is the first object. */
static int look_for_note(struct dl_phdr_info *object, size_t size, void *has_note)
{
    (void)size;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        if (part->p_type == PT_NOTE && memmem((const void *)(object->dlpi_addr + part->p_vaddr),
                                              part->p_memsz, "pmtap", sizeof "pmtap"))
            *(bool *)has_note = true;
    return 1;
}

bool is_worth_recording_at_once(void)
{
    bool links_pmtap = false;
    dl_iterate_phdr(look_for_note, &links_pmtap);
    return links_pmtap || PMPI_Init || is_child_of_pmtap();
}
