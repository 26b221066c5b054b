#include "private_copy.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* Far above the program's own files, one of which a debugger would otherwise take for the copy. */
enum { HIGH_DESCRIPTOR = 255 };

/* One entry is changed: the copy then binds to its own functions first, and no later dlopen of the
 * program's finds it by name. RTLD_DEEPBIND would also bypass the program's malloc. */
static bool make_private(ElfW(Dyn) * entry)
{
    while (entry->d_tag != DT_NULL && entry->d_tag != DT_SONAME)
        entry++;
    if (entry->d_tag == DT_NULL)
        return false;
    *entry = (ElfW(Dyn)){.d_tag = DT_SYMBOLIC};
    return true;
}

/* The loader takes a hidden, absolute symbol's value as it stands, on every architecture. */
static void substitute_symbol(ElfW(Sym) * symbol, const char *name, const struct substitute *list)
{
    for (; list->name; list++) {
        if (strcmp(list->name, name) == 0) {
            symbol->st_other = STV_HIDDEN;
            symbol->st_shndx = SHN_ABS;
            symbol->st_value = list->address;
        }
    }
}

/* The loader has accepted this file, but never looks at its table of sections. */
static bool edit_image(char *image, size_t size, const struct substitute *substitutes)
{
    const ElfW(Ehdr) *header = (void *)image;
    if (header->e_shoff > size || header->e_shnum > (size - header->e_shoff) / sizeof(ElfW(Shdr)))
        return false;
    const ElfW(Shdr) *sections = (void *)(image + header->e_shoff);
    bool is_private = false, has_symbols = false;
    for (unsigned i = 0; i < header->e_shnum; i++) {
        if (sections[i].sh_type == SHT_DYNAMIC)
            is_private = make_private((void *)(image + sections[i].sh_offset));
        if (sections[i].sh_type != SHT_DYNSYM)
            continue;
        ElfW(Sym) *symbols = (void *)(image + sections[i].sh_offset);
        const char *names = image + sections[sections[i].sh_link].sh_offset;
        for (size_t n = 0; n < sections[i].sh_size / sizeof *symbols; n++)
            substitute_symbol(&symbols[n], names + symbols[n].st_name, substitutes);
        has_symbols = true;
    }
    return is_private && has_symbols;
}

static const char *fill(int copy, int source, const struct substitute *substitutes)
{
    struct stat file;
    struct rlimit limit;
    if (fstat(source, &file) != 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0)
        return strerror(errno);
    size_t size = (size_t)file.st_size;
    if (limit.rlim_cur < size) /* Writing would raise SIGXFSZ. */
        return "it is larger than ulimit -f";
    for (off_t done = 0; done < file.st_size;)
        if (sendfile(copy, source, &done, size - (size_t)done) <= 0)
            return strerror(errno);
    char *image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, copy, 0);
    if (image == MAP_FAILED)
        return strerror(errno);
    bool is_edited = edit_image(image, size, substitutes);
    munmap(image, size);
    return is_edited ? NULL : "it has no soname or no table of sections";
}

/* The loader knows a library by its path, so each copy's has one more slash than the last. */
static void *load_descriptor(int copy, const char **problem)
{
    static size_t copies;
    char path[PATH_MAX], process[32] = "";
    if (readlink("/proc/self", process, sizeof process - 1) < 0) {
        *problem = "/proc is not mounted";
        return NULL;
    }
    size_t slashes = copies++ % (sizeof path / 2);
    int high = fcntl(copy, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    memset(path, '/', slashes);
    snprintf(path + slashes, sizeof path - slashes, "/proc/%s/fd/%d", process,
             high < 0 ? copy : high);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        *problem = dlerror();
    if (high >= 0)
        close(high);
    return handle;
}

void *pmtap_papi_load_copy(void *original, const struct substitute *substitutes,
                           const char **problem)
{
    struct link_map *map;
    if (!__GLIBC_PREREQ(2, 28) || dlinfo(original, RTLD_DI_LINKMAP, &map) != 0) {
        *problem = "that takes glibc 2.28 or later"; /* Earlier ones move absolute symbols. */
        return NULL;
    }
    int source = open(map->l_name, O_RDONLY | O_CLOEXEC);
    int copy = source < 0 ? -1 : memfd_create("pmtap-libpapi", MFD_CLOEXEC);
    *problem = copy < 0 ? strerror(errno) : fill(copy, source, substitutes);
    void *handle = *problem ? NULL : load_descriptor(copy, problem);
    if (copy >= 0)
        close(copy);
    if (source >= 0)
        close(source);
    return handle;
}
