#ifndef PMTAP_TESTS_ANNOTATIONS_ROCTX_H
#define PMTAP_TESTS_ANNOTATIONS_ROCTX_H

#include <stdint.h>

int roctxRangePushA(const char *message);
int roctxRangePop(void);
uint64_t roctxRangeStartA(const char *message);
void roctxRangeStop(uint64_t id);
void roctxMarkA(const char *message);

#endif
