#include "model.h"

#include "events.h"

#include <string.h>
#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

enum { GENERIC, SKX, CLX, ICX, SPR, ZEN2, ZEN3, ZEN4, N1, N2, V1, V2, KUNPENG, MODEL_COUNT };

static const struct model models[MODEL_COUNT] = {
    [GENERIC] = {"generic", NULL, "Any CPU, with the kernel's generic events"},
    [SKX] = {"skylake-x", "intel", "Intel Skylake-X and Skylake-SP"},
    [CLX] = {"cascadelake", "intel", "Intel Cascade Lake and Cooper Lake"},
    [ICX] = {"icelake-x", "intel", "Intel Ice Lake servers"},
    [SPR] = {"sapphirerapids", "intel", "Intel Sapphire Rapids and Emerald Rapids"},
    [ZEN2] = {"zen2", "zen", "AMD Zen 2"},
    [ZEN3] = {"zen3", "zen", "AMD Zen 3"},
    [ZEN4] = {"zen4", "zen", "AMD Zen 4"},
    [N1] = {"neoverse-n1", "arm", "Arm Neoverse N1"},
    [N2] = {"neoverse-n2", "arm", "Arm Neoverse N2"},
    [V1] = {"neoverse-v1", "arm", "Arm Neoverse V1"},
    [V2] = {"neoverse-v2", "arm", "Arm Neoverse V2"},
    [KUNPENG] = {"kunpeng920", "arm", "HiSilicon Kunpeng 920"},
};

static int identify_intel(unsigned model, unsigned stepping)
{
    switch (model) {
    case 0x55:
        return stepping < 5 ? SKX : CLX;
    case 0x6a:
    case 0x6c:
        return ICX;
    case 0x8f:
    case 0xcf:
        return SPR;
    default:
        return GENERIC;
    }
}

static int identify_amd(unsigned family, unsigned model)
{
    if (family == 0x17)
        return model >= 0x30 ? ZEN2 : GENERIC;
    if (family == 0x19)
        return model < 0x10 || (model >= 0x20 && model < 0x60) ? ZEN3 : ZEN4;
    return GENERIC;
}

const struct model *pmtap_cpu_identify_x86(const char *vendor, uint32_t signature)
{
    const unsigned family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    const unsigned model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
    if (strcmp(vendor, "GenuineIntel") == 0 && family == 6)
        return &models[identify_intel(model, signature & 0xf)];
    return &models[strcmp(vendor, "AuthenticAMD") == 0 ? identify_amd(family, model) : GENERIC];
}

const struct model *pmtap_cpu_identify_arm(uint32_t midr)
{
    const uint32_t implementer_and_part = (midr >> 24) << 12 | (midr >> 4 & 0xfff);
    switch (implementer_and_part) {
    case 0x41d0c:
        return &models[N1];
    case 0x41d49:
        return &models[N2];
    case 0x41d40:
        return &models[V1];
    case 0x41d4f:
        return &models[V2];
    case 0x48d01:
        return &models[KUNPENG];
    default:
        return &models[GENERIC];
    }
}

static const struct model *identify(void)
{
#if defined(__x86_64__)
    unsigned vendor[4] = {0}, signature, unused[3];
    if (__get_cpuid(0, &unused[0], &vendor[0], &vendor[2], &vendor[1]) &&
        __get_cpuid(1, &signature, &unused[0], &unused[1], &unused[2]))
        return pmtap_cpu_identify_x86((const char *)vendor, signature);
#elif defined(__aarch64__)
    if (getauxval(AT_HWCAP) & HWCAP_CPUID) { /* the kernel answers for the register */
        uint64_t midr;
        __asm__ volatile("mrs %0, midr_el1" : "=r"(midr));
        return pmtap_cpu_identify_arm((uint32_t)midr);
    }
#endif
    return &models[GENERIC];
}

const struct model *pmtap_cpu_model(const pmtap_host *host)
{
    const char *name = host->option(host, "model");
    if (is_word(name, "auto"))
        return identify();
    for (int i = 0; i < MODEL_COUNT; i++)
        if (is_word(name, models[i].name))
            return &models[i];
    return NULL;
}

void pmtap_cpu_list_models(pmtap_offer offer, void *listener)
{
    offer(listener, "auto", "That of the CPU on which the program runs");
    for (int i = 0; i < MODEL_COUNT; i++)
        offer(listener, models[i].name, models[i].title);
}
