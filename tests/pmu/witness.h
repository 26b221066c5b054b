/* What the programs find out from the kernel without pmtap. */
#ifndef PMTAP_PMU_WITNESS_H
#define PMTAP_PMU_WITNESS_H

#include <stdbool.h>
#include <stdint.h>

/* A pinned counter of the calling thread's instructions, or -1 if it gets no register. */
int pin_instructions(bool with_kernel);
uint64_t read_pinned(int counter);

/* Whether the kernel lets a thread read its counters' registers. */
bool offers_registers(void);

/* The calls of read() that this thread has made, less those of this function. */
long count_reads(void);

/* From now on, any system call but SYS_exit on this thread ends the process with SIGSYS. */
void forbid_system_calls(void);

/* From now on, a counter's page cannot be mapped, as when locked memory is spent. */
void refuse_counter_pages(void);

#endif
