/* Which module is where. It never asks the dynamic loader, whose lock a fork would leave taken. */
#ifndef PMTAP_SAMPLE_CODE_MAP_H
#define PMTAP_SAMPLE_CODE_MAP_H

#include "module.h"

void code_map_start(const pmtap_host *host);

/* Code was mapped. It replaces what was there, which stays known until then, even if unloaded. */
void code_map_add(uint64_t start, uint64_t end, uint64_t offset, const char *path);

/* Adds what is mapped now. */
void code_map_scan(void);

/* Null if no readable module is there. */
const struct module *code_map_find(uint64_t address);

/* Changes whenever a module that was in use is replaced. */
uint64_t code_map_edition(void);

#endif
