/* One recorder in a process, however many copies of pmtap it holds. Each copy has an ELF note that
 * points at its table. The first one loaded is the owner, and the others call through its table. */
#ifndef PMTAP_OWNER_H
#define PMTAP_OWNER_H

#include "pmtap_hook.h"
#include "sync.h"

/* Any copy may move the owner's `pinning` on, so these are as frozen as the table. */
enum { PMTAP_UNCONSTRUCTED, PMTAP_PIN_WANTED, PMTAP_CONSTRUCTED, PMTAP_PINNED };

/* Copies of different versions meet, as when a program is linked with an older one than its hooks.
 * So this only grows. Every owner has the members of version 1.0; a call that needs a later one
 * checks `size`, and without it does nothing or returns PMTAP_E_UNSUPPORTED. The owner's version
 * decides the settings, the arena and the file. Another major version takes another type of note.
 */
struct pmtap_owner {
    uint32_t size;
    uint32_t version; /* PMTAP_VERSION_NUMBER */
    int is_off;       /* as the owner: calls may be skipped */
    int pinning;      /* as the owner: how far it is from being safe from dlclose */
    int *inline_flag; /* as any copy: its pmtap_is_off, once that has been set */

    void (*site_begin)(pmtap_site *site);
    void (*site_end)(pmtap_site *site);
    void (*begin)(pmtap_path context, const char *name, size_t length);
    void (*end)(const char *name, size_t length);
    void (*enter)(pmtap_path context, pmtap_id region);
    void (*leave)(pmtap_id region);
    pmtap_id (*region)(const char *name, size_t length);
    pmtap_path (*context)(void);
    pmtap_span (*span_begin)(const char *name, size_t length);
    void (*span_end)(pmtap_span span);
    void (*count)(const char *name, size_t length, double amount);
    void (*gauge)(const char *name, size_t length, double value);
    void (*tag_int)(const char *key, size_t length, int64_t value);
    void (*tag_text)(const char *key, size_t length, const char *text, size_t text_length);
    void (*mark)(const char *text, size_t length);
    void (*step)(void);
    void (*set_paused)(int is_paused);
    void (*set_rank)(int rank, int size);
    int (*read)(const char *region, const char *metric, pmtap_totals *totals);
    int (*init)(const char *config_path, const pmtap_setup *setup);
    int (*flush)(void);
    int (*finalize)(void);
    uint64_t (*hook_ticks)(void);
    uint64_t (*hook_enter)(pmtap_id region, uint64_t since, int may_show);
    void (*hook_messages)(const pmtap_message *messages, uint32_t count);
    uint64_t (*hook_leave)(const pmtap_hook_call *call);
    void (*hook_warn)(const char *text);
    const pmtap_files *(*hook_files)(void);
};
_Static_assert(offsetof(struct pmtap_owner, hook_files) == 16 + 28 * sizeof(void *),
               "version 1.0 ends here, and new members go after it");

PMTAP_HIDDEN_DATA const struct pmtap_owner *pmtap_known_owner;
const struct pmtap_owner *pmtap_owner_find(void);

PMTAP_INLINE const struct pmtap_owner *pmtap_owner(void)
{
    const struct pmtap_owner *known = pmtap_acquire(&pmtap_known_owner);
    return pmtap_likely(known) ? known : pmtap_owner_find();
}

/* Null if nothing is being recorded, which the inline checks then learn too. */
const struct pmtap_owner *pmtap_owner_if_on(void);

/* For the owner. Turning on reaches every copy. */
void pmtap_owner_set_off(bool is_off);

/* For the owner: keeps dlclose from unloading this copy. */
void pmtap_owner_pin(void);

#endif
