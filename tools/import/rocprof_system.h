/* What the files beside rocprof's counters say of a GPU: Omniperf's sysinfo.csv, or rocprofv3's
 * agent_info.csv. */
#ifndef PMTAP_IMPORT_ROCPROF_SYSTEM_H
#define PMTAP_IMPORT_ROCPROF_SYSTEM_H

#include <stdint.h>

enum { GPU_CONSTANT_COUNT = 6 };

/* As sysinfo.csv and the amd backend's groups name them. */
extern const char *const gpu_constant_names[GPU_CONSTANT_COUNT];

/* What is not known is null, or 0. */
struct gpu_facts {
    char *arch, *model, *host_name, *command;
    double constants[GPU_CONSTANT_COUNT];
};

/* Fills zeroed facts for the GPU that has this number in `counters_path`. Returns an error for a
 * bad file; that there is none is no error. */
char *gpu_facts_read(struct gpu_facts *facts, const char *counters_path, uint32_t number);
void gpu_facts_free(struct gpu_facts *facts);

#endif
