/* The part of DCMI, the driver's management library, that we use. */
#ifndef PMTAP_ASCEND_DCMI_API_H
#define PMTAP_ASCEND_DCMI_API_H

#include "layout.h"

#include <stdint.h>

enum {
    DCMI_OK = 0,
    DCMI_E_ARGUMENT = -8001,
    DCMI_E_NOT_PERMITTED = -8002,
    DCMI_E_INTERNAL = -8005,
    DCMI_E_TIMEOUT = -8006,
    DCMI_E_BAD_ID = -8007,
    DCMI_E_NO_DEVICE = -8008,
    DCMI_E_IOCTL = -8009,
    DCMI_E_SEND = -8010,
    DCMI_E_RECEIVE = -8011,
    DCMI_E_NOT_READY = -8012,
    DCMI_E_IN_CONTAINER = -8013,
    DCMI_E_UPGRADING = -8017,
    DCMI_E_OCCUPIED = -8020,
    DCMI_E_UNSUPPORTED = -8255
};

enum {
    DCMI_LOAD_OF_AICORE = 2,
    DCMI_LOAD_OF_AICPU = 3,
    DCMI_LOAD_OF_DDR_BANDWIDTH = 5,
    DCMI_LOAD_OF_HBM_BANDWIDTH = 10,
    DCMI_LOAD_OF_VECTOR = 12,
    DCMI_LOAD_OF_CUBE = 14
};
enum { DCMI_CLOCK_OF_AICORE = 7 };
enum { DCMI_ABOUT_HCCS = 16, DCMI_HCCS_WIDE_COUNTERS = 5 };
enum { DCMI_CARD_LIMIT = 64, DCMI_TEXT_SIZE = 32, DCMI_HCCS_LINKS = 16 };

/* What a sensor gives, with success, when it has no value or has failed. */
enum { DCMI_NO_VALUE = 0x7ffd, DCMI_BAD_VALUE = 0x7fff };

/* The first version of the call fills in all but the last member. */
struct dcmi_chip {
    char type[DCMI_TEXT_SIZE], name[DCMI_TEXT_SIZE], version[DCMI_TEXT_SIZE];
    uint32_t aicore_count;
    char npu_name[DCMI_TEXT_SIZE];
};
HAS_SIZE(dcmi_chip, 132);
LIES_AT(dcmi_chip, name, 32);
LIES_AT(dcmi_chip, npu_name, 100);

struct dcmi_pci {
    uint32_t identity[4];
    uint32_t domain, bus, device, function;
    uint8_t reserved[32];
};
HAS_SIZE(dcmi_pci, 64);
LIES_AT(dcmi_pci, domain, 16);
LIES_AT(dcmi_pci, function, 28);

struct dcmi_hbm {
    uint64_t size_mib;
    uint32_t megahertz;
    uint64_t used_mib;
    int32_t celsius;
    uint32_t bandwidth_percent;
};
HAS_SIZE(dcmi_hbm, 32);
LIES_AT(dcmi_hbm, megahertz, 8);
LIES_AT(dcmi_hbm, used_mib, 16);

struct dcmi_ddr {
    uint64_t size_mib, free_mib;
    uint32_t megahertz;
    uint64_t huge_page_kib, huge_pages, free_huge_pages;
    uint32_t used_percent;
    uint8_t reserved[60];
};
HAS_SIZE(dcmi_ddr, 112);
LIES_AT(dcmi_ddr, free_mib, 8);
LIES_AT(dcmi_ddr, megahertz, 16);

struct dcmi_hccs_rates {
    int32_t window_ms;
    double sent_gib, received_gib; /* a second; the call adds to them */
    double of_links[2][DCMI_HCCS_LINKS];
};
HAS_SIZE(dcmi_hccs_rates, 280);
LIES_AT(dcmi_hccs_rates, sent_gib, 8);
LIES_AT(dcmi_hccs_rates, received_gib, 16);

struct dcmi_hccs_packets {
    uint64_t sent[DCMI_HCCS_LINKS], received[DCMI_HCCS_LINKS];
    uint64_t faults[2][DCMI_HCCS_LINKS], reserved[64];
};
HAS_SIZE(dcmi_hccs_packets, 1024);
LIES_AT(dcmi_hccs_packets, received, 128);

/* Our name, the names after dcmi_ and dcmiv2_, and the arguments that follow the device. The first
 * version takes a card and a chip in it, and the second a logic id. */
#define DCMI_QUERIES(X)                                                                    \
    X(chip, "get_device_chip_info", "get_device_chip_info", struct dcmi_chip *)            \
    X(pci, "get_device_pcie_info_v2", "get_device_pcie_info", struct dcmi_pci *)           \
    X(power, "get_device_power_info", "get_device_power_info", int *)                      \
    X(temperature, "get_device_temperature", "get_device_temperature", int *)              \
    X(load, "get_device_utilization_rate", "get_device_utilization_rate", int, unsigned *) \
    X(clock, "get_device_frequency", "get_device_frequency", int, unsigned *)              \
    X(hbm, "get_device_hbm_info", "get_device_hbm_info", struct dcmi_hbm *)                \
    X(ddr, "get_device_memory_info_v3", "", struct dcmi_ddr *)                             \
    X(hccs_rates, "get_hccs_link_bandwidth_info", "", struct dcmi_hccs_rates *)            \
    X(information, "get_device_info", "get_device_info", int, unsigned, void *, unsigned *)

#endif
