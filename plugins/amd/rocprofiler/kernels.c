#include "kernels.h"

#include "library.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#define DESCRIPTOR_SUFFIX ".kd"
#define UNNAMED "(unnamed kernel)"

/* Address space, touched only as it fills. The SDK numbers kernels from 1. */
enum { KERNEL_LIMIT = 1 << 20, TEXT_BYTES = 128 << 20 };

static struct table {
    struct kernel {
        _Atomic uint32_t length, turns;
        uint32_t offset;
        _Atomic pmtap_id name;
    } kernels[KERNEL_LIMIT];
    _Atomic uint64_t text_used;
    char text[TEXT_BYTES];
} * table;

static atomic_bool were_loaded;

static void keep(uint64_t id, const char *name)
{
    size_t length = strlen(name), suffix = strlen(DESCRIPTOR_SUFFIX);
    if (length > suffix && strcmp(name + length - suffix, DESCRIPTOR_SUFFIX) == 0)
        length -= suffix;
    uint64_t offset = atomic_fetch_add(&table->text_used, length);
    if (!id || id >= KERNEL_LIMIT || offset + length > TEXT_BYTES)
        return;
    memcpy(table->text + offset, name, length);
    table->kernels[id].offset = (uint32_t)offset;
    table->kernels[id].length = (uint32_t)length; /* publishes it to kernels_name */
}

static void on_code_object(struct sdk_callback_record record, uint64_t *user_data, void *unused)
{
    (void)user_data, (void)unused;
    const struct sdk_kernel_symbol *symbol = record.payload;
    were_loaded = true;
    if (record.kind == SDK_CODE_OBJECT && record.operation == SDK_KERNEL_SYMBOL &&
        record.phase == SDK_PHASE_LOAD && symbol->name)
        keep(symbol->kernel, symbol->name);
}

bool kernels_listen(struct problem *problem)
{
    uint64_t context = 0;
    table = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (table == MAP_FAILED)
        return problem_set(problem, PMTAP_E_FULL, "raise `ulimit -v`",
                           "there is no room for the names of kernels");
    return SDK_CALL(problem, create_context, &context) &&
           SDK_CALL(problem, configure_callback_tracing_service, context, SDK_CODE_OBJECT, NULL, 0,
                    on_code_object, NULL) &&
           SDK_CALL(problem, start_context, context);
}

bool kernels_were_loaded(void)
{
    return were_loaded;
}

/* Those past the limit share the first, which has no name. */
static struct kernel *find(uint64_t id)
{
    return &table->kernels[id < KERNEL_LIMIT ? id : 0];
}

pmtap_id kernels_name(uint64_t id, const pmtap_host *host)
{
    struct kernel *kernel = find(id);
    uint32_t length = kernel->length;
    if (kernel->name)
        return kernel->name;
    if (!length)
        host->log(host, PMTAP_E_FULL,
                  "some kernels are summed as " UNNAMED ": they were loaded before pmtap was "
                  "attached, or after a million others or 128 MiB of names");
    kernel->name = length ? host->intern(host, table->text + kernel->offset, length)
                          : host->intern(host, UNNAMED, strlen(UNNAMED));
    return kernel->name;
}

uint32_t kernels_count_turn(uint64_t id)
{
    return find(id)->turns++;
}
