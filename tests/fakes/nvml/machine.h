/* A fake libnvidia-ml.so.1. Two variables describe its machine:
 *
 *   FAKE_NVML_CARDS   cards parted by ",", each a model and then traits; "h100" if it is unset
 *   FAKE_NVML_DRIVER  traits of the functions that take no device
 *
 * The models are h100, a100 (no GPM) and k80 (nor energy, nor instant power). Card N's UUID is
 * sixteen bytes of 0x11 * (N + 1); that of its MIG instance at place P ends in 0xa0 + P instead.
 *
 *   FUNCTION=ERROR     that function, without "nvml", or "all", returns the error
 *   FUNCTION=ERROR@N   the same once it has been called N times for this card
 *   FUNCTION=-1        it hangs until fake_nvml_release
 *   FUNCTION=-2@N      after N calls, the next takes 110 ms
 *   field=ERROR        the error of the instant power field alone
 *   metricID=ERROR     the error of that GPM metric alone; -1 gives NaN and no error
 *   mig=PLACES         MIG is on, with an instance for each bit of this number
 *   bus=N              its place on the PCI bus, instead of 16 + its index
 *   step=MS            its energy counter moves only this often
 *   reasons=MASK       why its clocks are held down
 *   entries=N          (of the driver) the length of the GPM array that it was built for */
#ifndef FAKE_NVML_MACHINE_H
#define FAKE_NVML_MACHINE_H

#include <nvml.h>
#include <stdbool.h>
#include <stdint.h>

#ifndef nvmlTemperature_v1
#error "this nvml.h is older than the driver that is faked"
#endif

enum { CARD_LIMIT = 8, MIG_PLACES = 7, TRAITS_SIZE = 256 };
enum { FIRST_GPU_INSTANCE = 3 };

struct traits {
    char text[TRAITS_SIZE];
    _Atomic unsigned calls[TRAITS_SIZE]; /* by the trait's place in the text */
};

struct nvmlDevice_st {
    struct card *card;
    int place; /* of a MIG instance; -1 for the card */
};

struct card {
    unsigned index;
    enum { K80, A100, H100 } model;
    struct traits traits;
    struct nvmlDevice_st whole, instances[MIG_PLACES];
};

extern struct traits driver;

long trait(const struct traits *traits, const char *name, long fallback);
uint64_t clock_ns(void);

/* What a call is scripted to return. The device is null for the driver's own functions. */
nvmlReturn_t scripted(nvmlDevice_t device, const char *function);

#define OBEY_SCRIPT(device)                              \
    do {                                                 \
        nvmlReturn_t error = scripted(device, __func__); \
        if (error)                                       \
            return error;                                \
    } while (0)

/* For what only a whole card answers. */
#define OBEY_SCRIPT_AS_CARD(device)             \
    do {                                        \
        OBEY_SCRIPT(device);                    \
        if ((device)->place >= 0)               \
            return NVML_ERROR_INVALID_ARGUMENT; \
    } while (0)

static inline bool is_split(const struct card *card)
{
    return trait(&card->traits, "mig", -1) >= 0;
}

/* Watts. The mean is lower, so that tests can tell which was read. */
static inline unsigned instant_power(const struct card *card)
{
    return 300 + 100 * card->index;
}

/* For tests, by dlsym. */
int64_t fake_nvml_users(void);
int64_t fake_nvml_hanging(void);
int64_t fake_nvml_release(void);
int64_t fake_nvml_samples(void);

#endif
