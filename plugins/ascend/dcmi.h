/* Binds DCMI, and explains its errors. It forbids concurrent calls, so in a program only the
 * backend's thread makes any. */
#ifndef PMTAP_ASCEND_DCMI_H
#define PMTAP_ASCEND_DCMI_H

#include "dcmi_api.h"
#include "problem.h"

/* Ours: the call succeeded, and gave a sentinel or a value that cannot be. */
enum { DCMI_E_NONSENSE = 1 };

/* Any of them may be null. */
extern struct dcmi_functions {
    bool is_v2;
    int (*init)(void), (*init_v2)(void);
    int (*cards)(int *count, int *cards, int capacity);
    int (*devices_v2)(int *logic_ids, int *count, int capacity);
    int (*chip_count)(int card, int *count);
    int (*logic_id)(int *logic_id, int card, int chip);
    int (*card_power)(int card, int *deciwatts);
    int (*driver_version)(char *text, unsigned size), (*driver_version_v2)(char *, unsigned);
#define DECLARE(name, v1, v2, ...) \
    int (*name)(int, int, __VA_ARGS__), (*name##_v2)(int, __VA_ARGS__);
    DCMI_QUERIES(DECLARE)
#undef DECLARE
} dcmi;

#define DCMI(name, ...) (dcmi.name ? dcmi.name(__VA_ARGS__) : DCMI_E_UNSUPPORTED)

/* One of DCMI_QUERIES, about a struct npu. */
#define DCMI_ASK(name, npu, ...)                                \
    (dcmi.is_v2 ? DCMI(name##_v2, (npu)->logic_id, __VA_ARGS__) \
                : DCMI(name, (npu)->card, (npu)->chip, __VA_ARGS__))

/* Loads the library, and calls nothing in it. */
struct problem dcmi_load(void);

/* Finds out which version of the calls this driver serves. It may take seconds. */
int dcmi_start(void);

/* Whether asking again is pointless. */
bool dcmi_is_final(int error);
int dcmi_to_pmtap(int error);
const char *dcmi_error_text(int error);
struct problem dcmi_problem(int error, const char *subject);

#endif
