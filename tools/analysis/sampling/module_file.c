#include "analysis/sampling/module_file.h"

#include "reader/memory.h"

#include <stdlib.h>

#ifdef PMTAP_HAVE_LIBDW
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY "libdw.so.1"
#define DEBUG_DIRECTORY "/usr/lib/debug"

/* clang-format off */
#define EACH_FUNCTION(X) \
    X(elf_version) X(elf_begin) X(elf_end) X(elf_getphdrnum) X(elf_getdata_rawchunk) \
    X(gelf_getphdr) X(dwelf_elf_gnu_build_id) X(dwfl_begin) X(dwfl_end) X(dwfl_report_elf) \
    X(dwfl_report_end) X(dwfl_module_getelf) X(dwfl_module_getsymtab) X(dwfl_module_getsym_info)
/* clang-format on */

/* Loaded on demand, so that the command runs on nodes that lack it. It brings libelf along. */
static struct {
#define DECLARE(name) __typeof__(name) *(name);
    EACH_FUNCTION(DECLARE)
} libdw;

static bool load(void)
{
    static bool is_loaded;
    void *library = is_loaded ? NULL : dlopen(LIBRARY, RTLD_NOW);
    if (library) {
        is_loaded = true;
#define BIND(name) is_loaded &= (*(void **)&libdw.name = dlsym(library, #name)) != NULL;
        EACH_FUNCTION(BIND)
    }
    return is_loaded && libdw.elf_version(EV_CURRENT) != EV_NONE;
}

static bool has_build_id(int file, const char *wanted)
{
    Elf *elf = libdw.elf_begin(file, ELF_C_READ, NULL);
    const void *bytes = NULL;
    ssize_t length = elf ? libdw.dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    char *id = string_format("%s", "");
    for (ssize_t i = 0; i < length; i++)
        string_append(&id, "%02x", ((const uint8_t *)bytes)[i]);
    libdw.elf_end(elf);
    bool is_same = strcmp(id, wanted) == 0;
    free(id);
    return is_same;
}

/* A recording may name anything, and opening a pipe or a device can block or have effects. */
static int open_regular(const char *path, struct stat *status)
{
    if (stat(path, status) != 0)
        return -1;
    errno = ENOENT;
    return S_ISREG(status->st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
}

/* This process's own, which is the recorded one if the kernel is the same. */
static int open_vdso(void)
{
    unsigned long address = getauxval(AT_SYSINFO_EHDR);
    const ElfW(Ehdr) * image;
    memcpy((void *)&image, &address, sizeof address);
    int file = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    size_t size = image ? image->e_shoff + (size_t)image->e_shnum * image->e_shentsize : 0;
    if (file >= 0 && write(file, image, size) != (ssize_t)size) {
        close(file);
        return -1;
    }
    return file;
}

/* libdw's own search ends by asking the servers in $DEBUGINFOD_URLS. This one looks in the same
 * local places, and nowhere else. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *build_id, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)base, (void)checksum, (void)found;
    if (strlen(build_id) < 2)
        return -1;
    struct lines places = {0};
    lines_add(&places, DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
    const char *slash = strrchr(path, '/');
    if (slash && link) {
        int length = (int)(slash - path);
        lines_add(&places, "%.*s/%s", length, path, link);
        lines_add(&places, "%.*s/.debug/%s", length, path, link);
        lines_add(&places, DEBUG_DIRECTORY "%.*s/%s", length, path, link);
    }
    int file = -1;
    for (size_t i = 0; i < places.count && file < 0; i++) {
        file =
            strcmp(places.items[i], path) ? open_regular(places.items[i], &(struct stat){0}) : -1;
        if (file >= 0 && !has_build_id(file, build_id)) {
            close(file);
            file = -1;
        }
    }
    lines_free(&places);
    return file;
}

static int symbol_order(const void *a, const void *b)
{
    const struct module_symbol *left = a, *right = b;
    if (left->address != right->address)
        return ORDER(left->address, right->address);
    return left->obscurity != right->obscurity ? ORDER(right->obscurity, left->obscurity)
                                               : ORDER(right->name, left->name);
}

/* So that malloc wins over __libc_malloc. */
static uint32_t obscurity_of(const char *name, const GElf_Sym *symbol)
{
    size_t length = strlen(name);
    return (uint32_t)(GELF_ST_BIND(symbol->st_info) == STB_LOCAL) << 17 |
           (uint32_t)(name[0] == '_') << 16 | (length < UINT16_MAX ? (uint32_t)length : UINT16_MAX);
}

static void read_symbols(struct module_file *file, Dwfl_Module *module, GElf_Addr bias)
{
    int count = libdw.dwfl_module_getsymtab(module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        const char *name =
            libdw.dwfl_module_getsym_info(module, i, &symbol, &address, &section, NULL, NULL);
        if (!name || !*name || !symbol.st_size || section == SHN_UNDEF ||
            (GELF_ST_TYPE(symbol.st_info) != STT_FUNC &&
             GELF_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC))
            continue;
        struct text unversioned = {name, strcspn(name, "@")};
        *APPEND(file->symbols, file->symbol_count) = (struct module_symbol){
            address - bias, symbol.st_size, names_add(&file->names, unversioned),
            obscurity_of(name, &symbol)};
    }
    array_sort(file->symbols, file->symbol_count, sizeof *file->symbols, symbol_order);
}

/* From the search table of .eh_frame_hdr, which stripping keeps. Linkers write only this form. */
static void read_entries(struct module_file *file, Elf *elf, const GElf_Phdr *segment)
{
    struct {
        uint8_t version, frame_form, count_form, table_form;
        int32_t frame;
        uint32_t count;
    } header;
    struct {
        int32_t entry, description;
    } row;
    Elf_Data *data =
        libdw.elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_BYTE);
    if (!data || data->d_size < sizeof header)
        return;
    memcpy(&header, data->d_buf, sizeof header);
    if (header.version != 1 || header.frame_form != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        header.count_form != DW_EH_PE_udata4 ||
        header.table_form != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        header.count > (data->d_size - sizeof header) / sizeof row)
        return;
    for (size_t i = 0; i < header.count; i++) {
        memcpy(&row, (const char *)data->d_buf + sizeof header + i * sizeof row, sizeof row);
        *APPEND(file->entries, file->entry_count) = segment->p_vaddr + (uint64_t)(int64_t)row.entry;
    }
    sort_numbers(file->entries, file->entry_count);
}

/* Takes over the descriptor. */
static bool read_functions(struct module_file *file, int descriptor, const char *path,
                           const char *build_id)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file};
    Dwfl *session = libdw.dwfl_begin(&callbacks);
    Dwfl_Module *module =
        session ? libdw.dwfl_report_elf(session, build_id, path, descriptor, 0, true) : NULL;
    GElf_Addr bias = 0;
    Elf *elf = NULL;
    if (!module)
        close(descriptor);
    else if (libdw.dwfl_report_end(session, NULL, NULL) == 0)
        elf = libdw.dwfl_module_getelf(module, &bias);
    size_t segments = 0;
    if (elf && libdw.elf_getphdrnum(elf, &segments) == 0)
        read_symbols(file, module, bias);
    for (size_t i = 0; i < segments; i++) {
        GElf_Phdr segment;
        if (libdw.gelf_getphdr(elf, (int)i, &segment) && segment.p_type == PT_GNU_EH_FRAME)
            read_entries(file, elf, &segment);
    }
    libdw.dwfl_end(session);
    return segments;
}

static bool has_stamp(const struct stat *status, const char *stamp)
{
    char *found = string_format("%lld %llu", (long long)status->st_size,
                                status->st_mtim.tv_sec * 1000000000ULL + status->st_mtim.tv_nsec);
    bool is_same = strcmp(found, stamp) == 0;
    free(found);
    return is_same;
}

struct module_file module_file_read(const char *path, const char *build_id, const char *stamp)
{
    if (!load())
        return (struct module_file){.trouble = "cannot be read without " LIBRARY " (libdw1)"};
    bool is_vdso = strcmp(path, VDSO_PATH) == 0;
    struct stat status = {0};
    int descriptor = is_vdso ? open_vdso() : open_regular(path, &status);
    struct module_file file = {0};
    if (descriptor < 0)
        file.trouble = errno == ENOENT || errno == ENOTDIR ? "is gone" : "cannot be opened";
    else if (!has_build_id(descriptor, build_id) || (!*build_id && !has_stamp(&status, stamp)))
        file.trouble = is_vdso ? "is another kernel's" : "has changed since the run";
    else if (!read_functions(&file, dup(descriptor), path, build_id))
        file.trouble = "is not a program or a library";
    if (descriptor >= 0)
        close(descriptor);
    return file;
}
#else
struct module_file module_file_read(const char *path, const char *build_id, const char *stamp)
{
    (void)path, (void)build_id, (void)stamp;
    return (struct module_file){.trouble = "cannot be read: pmtap was built without libdw-dev"};
}
#endif
