#include "dcmi.h"

#include "library.h"

#define ASK_FOR_ACCESS                                                                        \
    "check that you may open /dev/davinci_manager and /dev/davinci*; a container also needs " \
    "/dev/devmm_svm and /dev/hisi_hdc"
#define FREE_IT "another container may hold the device: stop it, or ask for a device of your own"

struct dcmi_functions dcmi;

static const struct known_error {
    int error, status;
    bool is_final;
    const char *text, *cure;
} known_errors[] = {
    {DCMI_E_UNSUPPORTED, PMTAP_E_UNSUPPORTED, true, "the device or its driver does not support it",
     "update pmtap or the driver"},
    {DCMI_E_ARGUMENT, PMTAP_E_UNSUPPORTED, true, "the driver does not know the request",
     "update pmtap or the driver"},
    {DCMI_E_NOT_PERMITTED, PMTAP_E_DENIED, true, "permission is denied", ASK_FOR_ACCESS},
    {DCMI_E_IN_CONTAINER, PMTAP_E_DENIED, true, "the driver bars it in a container",
     "run on the host, or in a privileged container"},
    {DCMI_E_BAD_ID, PMTAP_E_GONE, true, "the driver does not know the device", NULL},
    {DCMI_E_NO_DEVICE, PMTAP_E_GONE, true, "the device is not there", NULL},
    {DCMI_E_OCCUPIED, PMTAP_E_BUSY, false, "the device is occupied", FREE_IT},
    {DCMI_E_INTERNAL, PMTAP_E_FAILED, false, "the driver has an internal error", FREE_IT},
    {DCMI_E_UPGRADING, PMTAP_E_BUSY, false, "the firmware is being upgraded", NULL},
    {DCMI_E_NOT_READY, PMTAP_E_BUSY, false, "the device is not ready", NULL},
    {DCMI_E_TIMEOUT, PMTAP_E_BUSY, false, "the device did not answer in time", NULL},
    {DCMI_E_IOCTL, PMTAP_E_FAILED, false, "the kernel module refused", ASK_FOR_ACCESS},
    {DCMI_E_SEND, PMTAP_E_FAILED, false, "a message to the device was lost", NULL},
    {DCMI_E_RECEIVE, PMTAP_E_FAILED, false, "a message from the device was lost", NULL},
    {DCMI_E_NONSENSE, PMTAP_E_FAILED, false, "the sensor gave no valid value", NULL},
    {DCMI_OK, PMTAP_E_FAILED, false, "the driver gave an unknown error", NULL}};

static const struct known_error *look_up(int error)
{
    const struct known_error *known = known_errors;
    while (known->error && known->error != error)
        known++;
    return known;
}

bool dcmi_is_final(int error)
{
    return look_up(error)->is_final;
}

int dcmi_to_pmtap(int error)
{
    return look_up(error)->status;
}

const char *dcmi_error_text(int error)
{
    return look_up(error)->text;
}

struct problem dcmi_problem(int error, const char *subject)
{
    const struct known_error *known = look_up(error);
    struct problem problem;
    problem_set(&problem, known->status,
                known->cure ? known->cure : "see whether `npu-smi info` works here",
                "DCMI cannot use %s: %s (%d)", subject, known->text, error);
    return problem;
}

struct problem dcmi_load(void)
{
    struct problem problem;
    void *library = library_of_driver("libdcmi.so", &problem);
    if (!library)
        return problem;
    symbol_bind(library, "dcmi_init", &dcmi.init);
    symbol_bind(library, "dcmiv2_init", &dcmi.init_v2);
    symbol_bind(library, "dcmi_get_card_list", &dcmi.cards);
    symbol_bind(library, "dcmiv2_get_device_list", &dcmi.devices_v2);
    symbol_bind(library, "dcmi_get_device_num_in_card", &dcmi.chip_count);
    symbol_bind(library, "dcmi_get_device_logic_id", &dcmi.logic_id);
    symbol_bind(library, "dcmi_mcu_get_power_info", &dcmi.card_power);
    symbol_bind(library, "dcmi_get_driver_version", &dcmi.driver_version);
    symbol_bind(library, "dcmiv2_get_driver_version", &dcmi.driver_version_v2);
#define BIND(name, v1, v2, ...)                   \
    symbol_bind(library, "dcmi_" v1, &dcmi.name); \
    symbol_bind(library, "dcmiv2_" v2, &dcmi.name##_v2);
    DCMI_QUERIES(BIND)
#undef BIND
    return problem;
}

int dcmi_start(void)
{
    int error = dcmi.init ? dcmi.init() : DCMI_E_UNSUPPORTED;
    dcmi.is_v2 = error == DCMI_E_UNSUPPORTED && dcmi.init_v2;
    return dcmi.is_v2 ? dcmi.init_v2() : error;
}
