/* The owner's side of the application's calls. A null name is counted, and otherwise ignored. */
#ifndef PMTAP_ENTRY_H
#define PMTAP_ENTRY_H

#include <stdbool.h>

#include "pmtap_hook.h"

/* entry_region.c */
void pmtap_entry_site_begin(pmtap_site *site);
void pmtap_entry_site_end(pmtap_site *site);
void pmtap_entry_begin(pmtap_path context, const char *name, size_t length);
void pmtap_entry_end(const char *name, size_t length);
void pmtap_entry_enter(pmtap_path context, pmtap_id region);
void pmtap_entry_leave(pmtap_id region);
pmtap_path pmtap_entry_context(void);

/* entry_annotation.c */
pmtap_span pmtap_entry_span_begin(const char *name, size_t length);
void pmtap_entry_span_end(pmtap_span span);
void pmtap_entry_count(const char *name, size_t length, double amount);
void pmtap_entry_gauge(const char *name, size_t length, double value);
void pmtap_entry_tag_int(const char *key, size_t length, int64_t value);
void pmtap_entry_tag_text(const char *key, size_t length, const char *text, size_t text_length);
void pmtap_entry_mark(const char *text, size_t length);

/* entry_hook.c */
uint64_t pmtap_entry_hook_ticks(void);
uint64_t pmtap_entry_hook_enter(pmtap_id region, uint64_t since, int may_show);
void pmtap_entry_hook_messages(const pmtap_message *messages, uint32_t count);
uint64_t pmtap_entry_hook_leave(const pmtap_hook_call *ended);
void pmtap_entry_hook_warn(const char *text);
const pmtap_files *pmtap_entry_hook_files(void);

/* schedule.c */
void pmtap_entry_step(void);
void pmtap_entry_set_paused(int is_paused);
void pmtap_entry_set_rank(int rank, int size);

/* query.c */
int pmtap_entry_read(const char *region, const char *metric, pmtap_totals *totals);

/* lifecycle.c */
pmtap_id pmtap_entry_region(const char *name, size_t length);
int pmtap_entry_init(const char *config_path, const pmtap_setup *given);
int pmtap_entry_flush(void);
int pmtap_entry_finalize(void);

#endif
