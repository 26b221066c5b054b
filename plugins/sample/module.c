#include "module.h"

#include "small_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BLOCK_SIZE = 4096, BLOCK_COUNT = 1024, BLOCKS_APART = 389, BUILD_ID_MAX = 64 };

/* Static, since poll has no heap. What is never touched takes no memory. */
static uint8_t blocks[BLOCK_COUNT][BLOCK_SIZE];
static struct label {
    uint64_t serial, number;
    long size;
} labels[BLOCK_COUNT];

static uint64_t last_serial, bytes_read;

long module_read_at(int file, void *bytes, size_t size, uint64_t offset)
{
    const long length = syscall(SYS_pread64, file, bytes, size, offset);
    if (length > 0)
        __atomic_fetch_add(&bytes_read, (uint64_t)length, __ATOMIC_RELAXED);
    return length;
}

uint64_t module_bytes_read(void)
{
    return __atomic_load_n(&bytes_read, __ATOMIC_RELAXED);
}

static bool is_vdso(const struct module *module)
{
    return strcmp(module->path, VDSO_NAME) == 0;
}

static long load_block(const struct module *module, uint64_t offset, uint8_t *block)
{
    if (is_vdso(module)) {
        if (offset >= module->end - module->start)
            return 0;
        memcpy(block, (const void *)(module->start + offset), BLOCK_SIZE);
        return BLOCK_SIZE;
    }
    const int file = small_file_open(AT_FDCWD, module->path, O_NONBLOCK);
    const long size = module_read_at(file, block, BLOCK_SIZE, offset);
    small_file_close(file);
    return size;
}

/* Returns how many bytes there were. The rest are zeroed. */
static size_t read_bytes(const struct module *module, uint64_t offset, void *bytes, size_t size)
{
    size_t done = 0;
    memset(bytes, 0, size);
    while (done < size) {
        const uint64_t number = (offset + done) / BLOCK_SIZE;
        const long within = (long)((offset + done) % BLOCK_SIZE);
        const size_t place = (module->serial * BLOCKS_APART + number) % BLOCK_COUNT;
        struct label *label = &labels[place];
        if (label->serial != module->serial || label->number != number)
            *label = (struct label){module->serial, number,
                                    load_block(module, number * BLOCK_SIZE, blocks[place])};
        if (label->size <= within)
            break;
        const size_t left = (size_t)(label->size - within);
        const size_t part = left < size - done ? left : size - done;
        memcpy((char *)bytes + done, blocks[place] + within, part);
        done += part;
    }
    return done;
}

static bool read_all(const struct module *module, uint64_t offset, void *bytes, size_t size)
{
    return read_bytes(module, offset, bytes, size) == size;
}

bool module_read_word(const struct module *module, uint64_t address, uint64_t *word)
{
    for (unsigned i = 0; i < module->segment_count; i++) {
        const struct segment *segment = &module->segments[i];
        const uint64_t within = address - module->bias - segment->address;
        if (within >= segment->size)
            continue;
        *word = 0;
        return within >= segment->file_size ||
               read_bytes(module, segment->offset + within, word, sizeof *word);
    }
    return false;
}

static uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static void find_build_id(const struct module *module, const Elf64_Phdr *notes, char *text)
{
    const uint64_t unit = notes->p_align == 8 ? 8 : 4;
    struct {
        Elf64_Nhdr head;
        char name[sizeof ELF_NOTE_GNU];
        uint8_t id[BUILD_ID_MAX];
    } note;
    for (uint64_t at = 0;
         at < notes->p_filesz && read_bytes(module, notes->p_offset + at, &note, sizeof note);) {
        if (note.head.n_type == NT_GNU_BUILD_ID && note.head.n_namesz == sizeof note.name &&
            memcmp(note.name, ELF_NOTE_GNU, sizeof note.name) == 0 &&
            note.head.n_descsz <= BUILD_ID_MAX) {
            for (size_t i = 0; i < note.head.n_descsz; i++)
                snprintf(text + 2 * i, sizeof "ff", "%02x", note.id[i]);
        }
        at = round_up(at + sizeof note.head + note.head.n_namesz, unit);
        at = round_up(at + note.head.n_descsz, unit);
    }
}

/* Every linker writes version 1, with a 32-bit pointer and count and a table of 32-bit offsets. */
static void take_index(struct module *module, const Elf64_Phdr *part)
{
    static const uint8_t usual[] = {1, 0x1b, 0x03, 0x3b};
    struct {
        uint8_t form[sizeof usual];
        uint32_t frames, entries;
    } header;
    if (read_all(module, part->p_offset, &header, sizeof header) &&
        memcmp(header.form, usual, sizeof usual) == 0) {
        module->index = part->p_vaddr;
        module->index_entries = header.entries;
    }
}

/* Returns whether the mapping is of this segment. */
static bool take_segment(struct module *module, const Elf64_Phdr *part)
{
    if (module->segment_count < SEGMENT_MAX)
        module->segments[module->segment_count++] =
            (struct segment){part->p_vaddr, part->p_offset, part->p_filesz, part->p_memsz};
    if (!(part->p_flags & PF_X) || module->offset >= part->p_offset + part->p_filesz ||
        module->offset + (module->end - module->start) <= part->p_offset)
        return false;
    module->bias = module->start - module->offset + part->p_offset - part->p_vaddr;
    return true;
}

static bool read_headers(struct module *module, char *build_id)
{
    Elf64_Ehdr header;
    Elf64_Phdr part;
    bool is_placed = false;
    if (!read_all(module, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof part)
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (!read_all(module, header.e_phoff + i * sizeof part, &part, sizeof part))
            return false;
        if (part.p_type == PT_LOAD)
            is_placed |= take_segment(module, &part);
        else if (part.p_type == PT_GNU_EH_FRAME)
            take_index(module, &part);
        else if (part.p_type == PT_NOTE)
            find_build_id(module, &part, build_id);
    }
    module->index += module->bias;
    return is_placed;
}

void module_describe(struct module *module, const pmtap_host *host)
{
    char build_id[2 * BUILD_ID_MAX + 1] = "", size[24], changed_ns[24];
    pmtap_attribute attributes[4] = {{0}}, *next = attributes;
    struct stat facts;
    module->serial = ++last_serial;
    const bool is_file = !is_vdso(module) &&
                         syscall(SYS_newfstatat, AT_FDCWD, module->path, &facts, 0) == 0 &&
                         S_ISREG(facts.st_mode);
    if ((!is_file && !is_vdso(module)) || !read_headers(module, build_id))
        return;
    if (*build_id)
        *next++ = (pmtap_attribute){"build_id", build_id};
    if (is_file) {
        snprintf(size, sizeof size, "%" PRId64, (int64_t)facts.st_size);
        snprintf(changed_ns, sizeof changed_ns, "%" PRIu64,
                 (uint64_t)facts.st_mtim.tv_sec * 1000000000 + (uint64_t)facts.st_mtim.tv_nsec);
        *next++ = (pmtap_attribute){"size", size};
        *next = (pmtap_attribute){"mtime_ns", changed_ns};
    }
    module->id = host->define(host, "module", module->path, 0, attributes);
}
