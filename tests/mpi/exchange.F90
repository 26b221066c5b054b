! Two ranks, through mpif.h (-DMPIF), `use mpi`, or `use mpi_f08` (-DF08). As in point_to_point.c,
! each message has a size of its own.
#ifdef F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif
program exchange
#if defined(F08)
    use mpi_f08
#elif !defined(MPIF)
    use mpi
#endif
    implicit none
#ifdef MPIF
    include 'mpif.h'
#endif
    HANDLE(MPI_Comm) :: reversed
    HANDLE(MPI_Request) :: requests(3)
    HANDLE(MPI_File) :: file
    integer :: rank, peer, error, which, done, i, indices(3), total(1), all(4)
    integer, asynchronous :: out(20), first(20), second(20), third(20)
    logical :: flag

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, error)
    peer = rank
    out = rank + 1

    do i = 1, 3
        requests(1) = MPI_REQUEST_NULL
        call MPI_Irecv(first, 20, MPI_INTEGER, MPI_ANY_SOURCE, 5, reversed, requests(3), error)
        call MPI_Irecv(second, 20, MPI_INTEGER, peer, 5, reversed, requests(2), error)
        call MPI_Testall(3, requests, flag, MPI_STATUSES_IGNORE, error)
        call MPI_Barrier(reversed, error)
        call MPI_Send(out, 3*i, MPI_INTEGER, peer, 5, reversed, error)
        call MPI_Ssend(out, 3*i + 1, MPI_INTEGER, peer, 5, reversed, error)
        if (i == 1) call MPI_Waitany(3, requests, which, MPI_STATUS_IGNORE, error)
        if (i == 2) call MPI_Waitsome(3, requests, done, indices, MPI_STATUSES_IGNORE, error)
        call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE, error)
        call MPI_Isend(out, 3*i + 2, MPI_INTEGER, peer, 5, reversed, requests(1), error)
        call MPI_Recv(third, 20, MPI_INTEGER, peer, MPI_ANY_TAG, reversed, MPI_STATUS_IGNORE, error)
        call MPI_Wait(requests(1), MPI_STATUS_IGNORE, error)
    end do

    total = first(9) + second(10) + third(11)
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, reversed, error)
    all = rank + 1
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 2, MPI_INTEGER, reversed, error)

    call MPI_File_open(MPI_COMM_WORLD, 'fortran.data', MPI_MODE_CREATE + MPI_MODE_WRONLY, &
                       MPI_INFO_NULL, file, error)
    call MPI_File_set_view(file, 8_MPI_OFFSET_KIND*rank, MPI_INTEGER, MPI_INTEGER, 'native', &
                           MPI_INFO_NULL, error)
    call MPI_File_write_all(file, out, 2, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_close(file, error)
    call MPI_Comm_free(reversed, error)
    if (rank == 0) print *, total, all
#ifdef F08
    call MPI_Finalize()
#else
    call MPI_Finalize(error)
#endif
end program
