/* A team of the processes in MPI_COMM_WORLD. MPI's default handler ends them all on any error. */
#ifndef PMTAP_MPI_TRANSPORT_H
#define PMTAP_MPI_TRANSPORT_H

void transport_start(int *argc, char ***argv);

/* A member that exits without this ends the others. */
void transport_finish(void);

#endif
