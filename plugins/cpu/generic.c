/* The kernel's generic events and raw codes, spelt as the perf command spells them. Knowing these
 * saves most runs the milliseconds that libpfm4 takes to load. */
#include "events.h"

#include <string.h>

struct generic {
    const char *name, *help;
    uint32_t type;
    uint64_t config;
};

#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event
#define CACHE(cache, operation, result)                                                         \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct generic generics[] = {
    {"instructions", "Instructions retired", HARDWARE(INSTRUCTIONS)},
    {"cycles", "Core cycles", HARDWARE(CPU_CYCLES)},
    {"cpu-cycles", "The same as cycles", HARDWARE(CPU_CYCLES)},
    {"ref-cycles", "Cycles at a constant frequency", HARDWARE(REF_CPU_CYCLES)},
    {"bus-cycles", "Bus cycles", HARDWARE(BUS_CYCLES)},
    {"stalled-cycles-frontend", "Cycles stalled in issue", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", "Cycles stalled in retirement", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"branches", "Branches retired", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-instructions", "The same as branches", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", "Mispredicted branches", HARDWARE(BRANCH_MISSES)},
    {"cache-references", "Cache accesses; the level depends on the CPU",
     HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", "Misses among cache-references", HARDWARE(CACHE_MISSES)},
    {"L1-dcache-loads", "Level 1 data cache reads", CACHE(L1D, READ, ACCESS)},
    {"L1-dcache-load-misses", "Level 1 data cache read misses", CACHE(L1D, READ, MISS)},
    {"L1-dcache-stores", "Level 1 data cache writes", CACHE(L1D, WRITE, ACCESS)},
    {"L1-dcache-store-misses", "Level 1 data cache write misses", CACHE(L1D, WRITE, MISS)},
    {"L1-icache-loads", "Level 1 instruction cache reads", CACHE(L1I, READ, ACCESS)},
    {"L1-icache-load-misses", "Level 1 instruction cache misses", CACHE(L1I, READ, MISS)},
    {"LLC-loads", "Last-level cache reads", CACHE(LL, READ, ACCESS)},
    {"LLC-load-misses", "Last-level cache read misses", CACHE(LL, READ, MISS)},
    {"LLC-stores", "Last-level cache writes", CACHE(LL, WRITE, ACCESS)},
    {"LLC-store-misses", "Last-level cache write misses", CACHE(LL, WRITE, MISS)},
    {"dTLB-loads", "Data TLB reads", CACHE(DTLB, READ, ACCESS)},
    {"dTLB-load-misses", "Data TLB read misses", CACHE(DTLB, READ, MISS)},
    {"dTLB-stores", "Data TLB writes", CACHE(DTLB, WRITE, ACCESS)},
    {"dTLB-store-misses", "Data TLB write misses", CACHE(DTLB, WRITE, MISS)},
    {"iTLB-loads", "Instruction TLB reads", CACHE(ITLB, READ, ACCESS)},
    {"iTLB-load-misses", "Instruction TLB misses", CACHE(ITLB, READ, MISS)},
    {"task-clock", "Time that the thread ran on a CPU", SOFTWARE(TASK_CLOCK)},
    {"cpu-clock", "The same by the CPU's own clock", SOFTWARE(CPU_CLOCK)},
    {"page-faults", "Page faults", SOFTWARE(PAGE_FAULTS)},
    {"faults", "The same as page-faults", SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", "Page faults without I/O", SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", "Page faults that waited for I/O", SOFTWARE(PAGE_FAULTS_MAJ)},
    {"context-switches", "Times that the thread left its CPU", SOFTWARE(CONTEXT_SWITCHES)},
    {"cs", "The same as context-switches", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", "Moves to another CPU", SOFTWARE(CPU_MIGRATIONS)},
    {"migrations", "The same as cpu-migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"alignment-faults", "Unaligned accesses that trapped", SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", "Instructions that the kernel emulated", SOFTWARE(EMULATION_FAULTS)},
    {0},
};

#define PRESET(name, generic) "PAPI_" #name, "the closest generic event is '" generic "'"

static const struct {
    const char *name, *advice;
} presets[] = {
    {PRESET(TOT_CYC, "cycles")},
    {PRESET(TOT_INS, "instructions")},
    {PRESET(REF_CYC, "ref-cycles")},
    {PRESET(BR_INS, "branches")},
    {PRESET(BR_MSP, "branch-misses")},
    {PRESET(LD_INS, "L1-dcache-loads")},
    {PRESET(SR_INS, "L1-dcache-stores")},
    {PRESET(L1_DCR, "L1-dcache-loads")},
    {PRESET(L1_DCW, "L1-dcache-stores")},
    {PRESET(L1_DCM, "L1-dcache-load-misses")},
    {PRESET(L1_LDM, "L1-dcache-load-misses")},
    {PRESET(L1_STM, "L1-dcache-store-misses")},
    {PRESET(L1_ICR, "L1-icache-loads")},
    {PRESET(L1_ICM, "L1-icache-load-misses")},
    {PRESET(L3_TCA, "cache-references")},
    {PRESET(L3_TCM, "cache-misses")},
    {PRESET(L3_DCR, "LLC-loads")},
    {PRESET(L3_DCW, "LLC-stores")},
    {PRESET(L3_LDM, "LLC-load-misses")},
    {PRESET(L3_STM, "LLC-store-misses")},
    {PRESET(TLB_DM, "dTLB-load-misses")},
    {PRESET(TLB_IM, "iTLB-load-misses")},
};

static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool pmtap_cpu_same_name(const char *a, size_t a_length, const char *b, size_t b_length)
{
    if (a_length != b_length)
        return false;
    for (size_t i = 0; i < a_length; i++)
        if (lower(a[i]) != lower(b[i]))
            return false;
    return true;
}

static bool encode_name(const char *name, size_t length, struct event_code *code)
{
    for (const struct generic *generic = generics; generic->name; generic++) {
        if (pmtap_cpu_same_name(name, length, generic->name, strlen(generic->name))) {
            code->type = generic->type;
            code->config = generic->config;
            return true;
        }
    }
    return false;
}

/* "r01c7" */
static bool encode_raw(const char *name, size_t length, struct event_code *code)
{
    static const char digits[] = "0123456789abcdef";
    if (length < 2 || length > 17 || lower(name[0]) != 'r')
        return false;
    for (size_t i = 1; i < length; i++) {
        const char *digit = strchr(digits, lower(name[i]));
        if (!digit)
            return false;
        code->config = code->config << 4 | (uint64_t)(digit - digits);
    }
    code->type = PERF_TYPE_RAW;
    return true;
}

/* ":u", ":k", ":uk" or ":u:k" */
bool pmtap_cpu_encode_modes(const char *modes, size_t length, struct event_code *code)
{
    for (size_t i = 0; i < length; i++) {
        if (lower(modes[i]) == 'u')
            code->in_user = true;
        else if (lower(modes[i]) == 'k')
            code->in_kernel = true;
        else if (modes[i] != ':')
            return false;
    }
    return code->in_user || code->in_kernel;
}

bool pmtap_cpu_encode_generic(struct event *event)
{
    const char *colon = memchr(event->name, ':', event->length);
    size_t length = colon ? (size_t)(colon - event->name) : event->length;
    struct event_code code = {0};
    if (!encode_name(event->name, length, &code) && !encode_raw(event->name, length, &code))
        return false;
    if (!colon) {
        code.in_user = true;
        code.in_kernel = happens_in_kernel(&code);
    } else if (!pmtap_cpu_encode_modes(colon, event->length - length, &code)) {
        return false;
    }
    event->code = code;
    event->is_plain = !colon;
    return true;
}

void pmtap_cpu_list_generic(pmtap_offer offer, void *listener)
{
    for (const struct generic *generic = generics; generic->name; generic++)
        offer(listener, generic->name, generic->help);
}

const char *pmtap_cpu_advise_on_preset(const struct event *event)
{
    static const char prefix[] = "PAPI_";
    const size_t length = sizeof prefix - 1;
    if (event->length <= length || !pmtap_cpu_same_name(event->name, length, prefix, length))
        return NULL;
    for (size_t i = 0; i < sizeof presets / sizeof *presets; i++) {
        const char *name = presets[i].name;
        if (pmtap_cpu_same_name(event->name, event->length, name, strlen(name)))
            return presets[i].advice;
    }
    return "use the CPU's own event, which papi_avail -e names";
}
