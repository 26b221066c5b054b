/* A plugin built for another version of the ABI. FOREIGN_TABLE says which. */
#include <pmtap_plugin.h>
#include <stdlib.h>
#include <string.h>

static int open_foreign(const pmtap_host *host, void **self)
{
    (void)self;
    host->log(host, PMTAP_OK, "opened");
    return PMTAP_OK;
}

static void must_not_run(void *self, const pmtap_phase *phase)
{
    (void)self, (void)phase;
    abort();
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static struct {
        pmtap_backend known;
        void (*later[8])(void);
    } table;
    const char *kind = getenv("FOREIGN_TABLE");
    table.known = (pmtap_backend){.size = sizeof table,
                                  .abi_major = PMTAP_ABI_MAJOR,
                                  .name = "foreign",
                                  .open = open_foreign};
    if (!kind || strcmp(kind, "declining") == 0)
        return NULL;
    if (strcmp(kind, "shorter") == 0) {
        table.known.size = offsetof(pmtap_backend, phase);
        table.known.phase = must_not_run;
    } else if (strcmp(kind, "unsized") == 0) {
        table.known.size = 0;
    } else if (strcmp(kind, "next-major") == 0) {
        table.known.abi_major++;
    } else if (strcmp(kind, "next-major-only") == 0) {
        return host_abi_major == ++table.known.abi_major ? &table.known : NULL;
    } else if (strcmp(kind, "any-major") == 0) {
        table.known.abi_major = host_abi_major;
    } else if (strcmp(kind, "misnamed") == 0) {
        table.known.name = "my_plugin";
    }
    return &table.known;
}
