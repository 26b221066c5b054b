/* Loads NVML, and puts its errors into words. */
#ifndef PMTAP_NVIDIA_NVML_LIBRARY_H
#define PMTAP_NVIDIA_NVML_LIBRARY_H

#include "nvml_api.h"
#include "problem.h"

#include <stdbool.h>

extern struct nvml_functions nvml;

/* Calls a function that the driver may be too old to have. */
#define NVML(name, ...) (nvml.name ? nvml.name(__VA_ARGS__) : NVML_E_FUNCTION_NOT_FOUND)

/* Fills `nvml`, once, and never unloads. It does not talk to the driver. */
struct problem nvml_load(void);

/* `subject` is what NVML could not use, such as "the driver" or "GPU 1". */
struct problem nvml_problem(nvml_status error, const char *subject);

int nvml_to_pmtap(nvml_status error);
const char *nvml_error_text(nvml_status error);
bool nvml_is_lost(nvml_status error);

#endif
