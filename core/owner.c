#include "owner.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>

#include "entry.h"
#include "system.h"

#define NOTE_NAME "pmtap"
#define NOTE_TYPE 1

int pmtap_is_off;

__attribute__((used, visibility("hidden"))) struct pmtap_owner pmtap_own_table = {
    .size = sizeof(struct pmtap_owner),
    .version = PMTAP_VERSION_NUMBER,
    .site_begin = pmtap_entry_site_begin,
    .site_end = pmtap_entry_site_end,
    .begin = pmtap_entry_begin,
    .end = pmtap_entry_end,
    .enter = pmtap_entry_enter,
    .leave = pmtap_entry_leave,
    .region = pmtap_entry_region,
    .context = pmtap_entry_context,
    .span_begin = pmtap_entry_span_begin,
    .span_end = pmtap_entry_span_end,
    .count = pmtap_entry_count,
    .gauge = pmtap_entry_gauge,
    .tag_int = pmtap_entry_tag_int,
    .tag_text = pmtap_entry_tag_text,
    .mark = pmtap_entry_mark,
    .step = pmtap_entry_step,
    .set_paused = pmtap_entry_set_paused,
    .set_rank = pmtap_entry_set_rank,
    .read = pmtap_entry_read,
    .init = pmtap_entry_init,
    .flush = pmtap_entry_flush,
    .finalize = pmtap_entry_finalize,
    .hook_ticks = pmtap_entry_hook_ticks,
    .hook_enter = pmtap_entry_hook_enter,
    .hook_messages = pmtap_entry_hook_messages,
    .hook_leave = pmtap_entry_hook_leave,
    .hook_files = pmtap_entry_hook_files,
    .hook_warn = pmtap_entry_hook_warn};

/* It holds the distance to the table, which unlike an address needs no relocation. */
__asm__(".pushsection .note.pmtap, \"a\", %note\n"
        ".balign 4\n"
        ".long 6, 4, 1\n"
        ".asciz \"" NOTE_NAME "\"\n"
        ".balign 4\n"
        ".long pmtap_own_table - .\n"
        ".popsection");

const struct pmtap_owner *pmtap_known_owner;

struct search {
    bool (*visit)(struct pmtap_owner *table); /* true ends the search */
    struct pmtap_owner *table;
    const char *library;
};

static struct pmtap_owner *table_in(const uint8_t *notes, size_t size, size_t alignment)
{
    for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + offset);
        size_t content = pmtap_round_up(offset + sizeof *note + note->n_namesz, alignment);
        offset = pmtap_round_up(content + note->n_descsz, alignment);
        if (offset <= size && note->n_type == NOTE_TYPE && note->n_namesz == sizeof NOTE_NAME &&
            note->n_descsz == sizeof(int32_t) && memcmp(note + 1, NOTE_NAME, sizeof NOTE_NAME) == 0)
            return (void *)((uintptr_t)notes + content +
                            (uintptr_t) * (const int32_t *)(notes + content));
    }
    return NULL;
}

static int search_object(struct dl_phdr_info *object, size_t unused_size, void *argument)
{
    (void)unused_size;
    struct search *search = argument;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++) {
        struct pmtap_owner *table =
            part->p_type != PT_NOTE ? NULL
                                    : table_in((const void *)(object->dlpi_addr + part->p_vaddr),
                                               part->p_memsz, part->p_align == 8 ? 8 : 4);
        if (table && search->visit(table)) {
            search->table = table;
            search->library = object->dlpi_name;
            return 1;
        }
    }
    return 0;
}

static struct search find(bool (*visit)(struct pmtap_owner *table))
{
    struct search search = {visit, &pmtap_own_table, NULL};
    dl_iterate_phdr(search_object, &search);
    return search;
}

static bool is_any(struct pmtap_owner *table)
{
    return table;
}

static bool is_own(struct pmtap_owner *table)
{
    return table == &pmtap_own_table;
}

/* dlopen would run a library's constructors out of turn, so one that awaits them pins itself. */
static void pin(struct search copy)
{
    const char *unused_error;
    int state = PMTAP_UNCONSTRUCTED;
    if (pmtap_swap_if(&copy.table->pinning, &state, PMTAP_PIN_WANTED) || state != PMTAP_CONSTRUCTED)
        return;
    if (copy.library && *copy.library)
        pmtap_load_library(copy.library, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE, &unused_error);
    pmtap_store(&copy.table->pinning, PMTAP_PINNED);
}

void pmtap_owner_pin(void)
{
    pin(find(is_own));
}

const struct pmtap_owner *pmtap_owner_find(void)
{
    int saved_errno = errno;
    struct search first = find(is_any);
    if (!is_own(first.table))
        pin(first);
    pmtap_release(&pmtap_known_owner, first.table);
    errno = saved_errno;
    return first.table;
}

/* A first call might be where the loader's locks are not to be had: in a signal handler, in a
 * forked child, or on a thread that a constructor waits for. */
__attribute__((constructor(101))) static void on_load(void)
{
    int saved_errno = errno;
    if (pmtap_exchange(&pmtap_own_table.pinning, PMTAP_CONSTRUCTED) == PMTAP_PIN_WANTED)
        pmtap_owner_pin();
    pmtap_owner();
    errno = saved_errno;
}

const struct pmtap_owner *pmtap_owner_if_on(void)
{
    const struct pmtap_owner *table = pmtap_owner();
    if (pmtap_likely(!pmtap_load(&table->is_off)))
        return table;
    if (pmtap_load(&pmtap_is_off))
        return NULL;
    /* If the owner turns on meanwhile, either it finds the flag or the second look finds it on. */
    __atomic_store_n(&pmtap_own_table.inline_flag, &pmtap_is_off, __ATOMIC_SEQ_CST);
    pmtap_exchange(&pmtap_is_off, true);
    if (__atomic_load_n(&table->is_off, __ATOMIC_SEQ_CST))
        return NULL;
    pmtap_store(&pmtap_is_off, false);
    return table;
}

static bool turn_on(struct pmtap_owner *table)
{
    int *flag = __atomic_load_n(&table->inline_flag, __ATOMIC_SEQ_CST);
    if (flag)
        pmtap_exchange(flag, false);
    return false;
}

void pmtap_owner_set_off(bool is_off)
{
    if (pmtap_exchange(&pmtap_own_table.is_off, is_off) && !is_off) {
        turn_on(&pmtap_own_table);
        find(turn_on);
    }
}
