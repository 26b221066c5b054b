#include "pmtap_hook.h"

enum { PMTAP_UNCONSTRUCTED, PMTAP_PIN_WANTED, PMTAP_CONSTRUCTED, PMTAP_PINNED };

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
