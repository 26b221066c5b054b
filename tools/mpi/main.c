/* pmtap-mpi: `pmtap report`, with the reading divided among the processes of an MPI job. */
#include "analysis/team/file_division.h"
#include "analysis/team/orders.h"
#include "cli/commands.h"
#include "mpi/transport.h"
#include "reader/memory.h"

#include <pmtap.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: mpirun -n K pmtap-mpi report [OPTION]... PATH...\n"
    "Writes what `pmtap report` does, with K processes reading the recordings.\n"
    "`pmtap-mpi report --help` lists the options.\n";

/* Under another MPI's launcher each process is a team of one, and would write the whole report. */
static int check_launcher(void)
{
    static const struct {
        const char *size, *rank;
    } launchers[] = {{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                     {"PMI_SIZE", "PMI_RANK"},
                     {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};
    for (size_t i = 0; team_size() == 1 && i < COUNT_OF(launchers); i++) {
        const char *size = getenv(launchers[i].size), *rank = getenv(launchers[i].rank);
        if (!size || !rank)
            continue;
        if (strcmp(size, "1") == 0)
            break;
        if (strcmp(rank, "0") != 0)
            return STATUS_FAILED;
        return cli_fail("%s is %s, but MPI did not join these processes; use the launcher of the "
                        "MPI that pmtap-mpi was built with",
                        launchers[i].size, size);
    }
    return STATUS_OK;
}

static int dispatch(int argc, char **argv)
{
    const char *word = argc > 0 ? argv[0] : "";
    if (strcmp(word, "report") == 0)
        return command_execute(&report_command, argc, argv);
    if (strcmp(word, "--version") == 0) {
        puts("pmtap-mpi " PMTAP_VERSION);
        return STATUS_OK;
    }
    bool wants_help = strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
    fputs(usage, wants_help ? stdout : stderr);
    return wants_help ? STATUS_OK : STATUS_MISUSE;
}

static int lead(int argc, char **argv)
{
    if (check_launcher() != STATUS_OK)
        return STATUS_FAILED;
    /* MPICH turns buffering off, which costs a system call for each character. */
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    if (team_size() > 1)
        catalog_delegate(identify_together);
    return output_finish(dispatch(argc - 1, argv + 1));
}

int main(int argc, char **argv)
{
    output_hold_standard();
    transport_start(&argc, &argv);
    int status = STATUS_OK;
    if (team_leads()) {
        status = lead(argc, argv);
        team_summon(TASK_NONE, NULL, 0);
    } else {
        team_serve();
    }
    transport_finish();
    return status;
}
