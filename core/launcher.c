#include "launcher.h"

#include <stdio.h>
#include <string.h>

#include "settings.h"

/* Innermost first: torchrun and mpirun both run inside Slurm steps, and inherit their variables.
 * RANK without LOCAL_RANK may number a whole container, in which mpirun starts the real ranks. */
static const struct launcher {
    const char *name, *rank, *size, *id, *also_sets;
} launchers[] = {
    {"torchrun", "RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID", "LOCAL_RANK"},
    {"pmix", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE", NULL},
    {"pmi", "PMI_RANK", "PMI_SIZE", "", NULL},
    {"pmix", "PMIX_RANK", "", "PMIX_NAMESPACE", NULL},
    {"torchrun", "RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID", NULL},
};

/* -1 unless the variable is a number that an int holds. */
static int64_t number(const char *name)
{
    const char *text = pmtap_variable(name);
    size_t length = text ? strspn(text, "0123456789") : 0;
    int64_t value = 0;
    if (!length || length > 10 || text[length])
        return -1;
    while (*text)
        value = 10 * value + (*text++ - '0');
    return value < INT32_MAX ? value : -1;
}

static void set_rank(struct pmtap_launch *launch, int64_t rank, int64_t size)
{
    launch->rank = (uint64_t)(size > rank ? size : 0) << 32 | (uint64_t)(rank + 1);
}

static void find_slurm(struct pmtap_launch *launch)
{
    int64_t rank = number("SLURM_PROCID"), size = number("SLURM_STEP_NUM_TASKS");
    int64_t step = number(pmtap_variable("SLURM_STEP_ID") ? "SLURM_STEP_ID" : "SLURM_STEPID");
    const char *job = pmtap_variable("SLURM_JOB_ID");
    /* A batch script or an interactive shell claims rank 0 of the whole allocation. */
    if (rank < 0 || (step < 0 && pmtap_variable("SLURMD_NODENAME")))
        return;
    size = size < 0 ? number("SLURM_NTASKS") : size;
    set_rank(launch, rank, size);
    /* A step of one task is often a shell, in which many runs follow each other. */
    if (job && size != 1)
        snprintf(launch->id, sizeof launch->id, step < 0 ? "slurm:%.200s" : "slurm:%.200s.%d", job,
                 (int)step);
}

void pmtap_launch_find(struct pmtap_launch *launch)
{
    *launch = (struct pmtap_launch){0};
    find_slurm(launch);
    /* A launcher that agrees with the one around it only passes its rank on. */
    for (size_t i = sizeof launchers / sizeof *launchers; i-- > 0;) {
        const struct launcher *launcher = &launchers[i];
        int64_t rank = number(launcher->rank), size = number(launcher->size);
        const char *id = pmtap_variable(launcher->id);
        if (rank < 0 || (launcher->also_sets && !pmtap_variable(launcher->also_sets)))
            continue;
        if (size < 0 && rank + 1 == (uint32_t)launch->rank)
            size = (int64_t)(launch->rank >> 32);
        set_rank(launch, rank, size);
        if (size == 1)
            launch->id[0] = '\0';
        else if (id && strcmp(id, "none") != 0)
            snprintf(launch->id, sizeof launch->id, "%s:%.200s", launcher->name, id);
    }
}
