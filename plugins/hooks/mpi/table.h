/* The functions that are wrapped; rows.h explains the columns and includes this. Arguments are read
 * through INT, COMM and the like, because Fortran passes addresses and has handles of its own. */
/* clang-format off */

#define OUT(count_type) (const void *, out)(count_type, out_count)(MPI_Datatype, out_type)
#define IN(count_type) (void *, in)(count_type, in_count)(MPI_Datatype, in_type)
#define TO (int, destination)(int, out_tag)
#define FROM (int, source)(int, in_tag)
#define ON (MPI_Comm, comm)
#define STATUS (MPI_Status *, status)
#define REQUEST (MPI_Request *, request)
#define OUT_BYTES bytes_of(INT(out_count), TYPE(out_type))
#define IN_BYTES bytes_of(INT(in_count), TYPE(in_type))
#define KEEP_STATUS status = call_keep_status(&call, status)
#define STARTS call.request = request

/* Start and end ----------------------------------------------------------------------------- */

C_CALL(Init, (int *, argc)(char ***, argv), , world_start(&call))
C_CALL(Init_thread, (int *, argc)(char ***, argv)(int, required)(int *, provided), ,
       world_start(&call))
FORTRAN_CALL(Init, init, INIT, , , world_start(&call))
FORTRAN_CALL(Init_thread, init_thread, INIT_THREAD, (int, required)(int *, provided), ,
             world_start(&call))
BARE_CALL(Finalize, finalize, FINALIZE, world_end(&call), )
CALL(Abort, abort, ABORT, ON(int, code), world_abort(), )

/* Point to point ---------------------------------------------------------------------------- */

/* MPI 4 has each of these a second time, with counts of 64 bits. */
#define COUNTED(Name, name, NAME, parameters, before, after) \
    CALL(Name, name, NAME, parameters(int), before, after)   \
    MPI4_CALL(Name##_c, parameters(MPI_Count), before, after)

#define SEND_(count_type) OUT(count_type) TO ON
#define ISEND_(count_type) OUT(count_type) TO ON REQUEST
#define RECV_(count_type) IN(count_type) FROM ON STATUS
#define IRECV_(count_type) IN(count_type) FROM ON REQUEST
#define SENDRECV_(count_type) OUT(count_type) TO IN(count_type) FROM ON STATUS
#define REPLACE_(count_type) IN(count_type) TO FROM ON STATUS
#define SENT(bytes, flags) \
    message_send(&call, COMM(comm), INT(destination), INT(out_tag), bytes, flags)
#define RECEIVED \
    message_receive(&call, COMM(comm), INT(source), INT(in_tag), call.error ? IN_BYTES : 0)
#define SENDS(Name, Iname, name, NAME, flags)                                            \
    COUNTED(Name, name, NAME, SEND_, , SENT(OUT_BYTES, flags))                           \
    COUNTED(Iname, i##name, I##NAME, ISEND_, STARTS, SENT(OUT_BYTES, flags))             \
    COUNTED(Name##_init, name##_init, NAME##_INIT, ISEND_, STARTS,                       \
            message_prepare(&call, PMTAP_SEND, COMM(comm), INT(destination), INT(out_tag), \
                            OUT_BYTES, flags))

SENDS(Send, Isend, send, SEND, 0)
SENDS(Ssend, Issend, ssend, SSEND, 0)
SENDS(Rsend, Irsend, rsend, RSEND, 0)
SENDS(Bsend, Ibsend, bsend, BSEND, PMTAP_EAGER)
COUNTED(Recv, recv, RECV, RECV_, KEEP_STATUS, RECEIVED)
COUNTED(Irecv, irecv, IRECV, IRECV_, STARTS,
        message_post(&call, COMM(comm), INT(source), INT(in_tag)))
COUNTED(Recv_init, recv_init, RECV_INIT, IRECV_, STARTS,
        message_prepare(&call, PMTAP_RECEIVE, COMM(comm), INT(source), INT(in_tag), 0, 0))
COUNTED(Sendrecv, sendrecv, SENDRECV, SENDRECV_, KEEP_STATUS, SENT(OUT_BYTES, 0); RECEIVED)
COUNTED(Sendrecv_replace, sendrecv_replace, SENDRECV_REPLACE, REPLACE_, KEEP_STATUS,
        SENT(IN_BYTES, 0); RECEIVED)

/* A matched probe takes the message, and is where the program waits for it. */
#define PROBED message_receive(&call, COMM(comm), INT(source), INT(in_tag), 0)
#define MESSAGE (MPI_Message *, message)
#define FLAG (int *, flag)
CALL(Probe, probe, PROBE, FROM ON STATUS, , call.is_probe = true)
POLL(Iprobe, iprobe, IPROBE, FROM ON FLAG STATUS, ,
     call.is_probe = call_finds(&call, INT_AT(flag)))
CALL(Mprobe, mprobe, MPROBE, FROM ON MESSAGE STATUS, KEEP_STATUS, PROBED)
POLL(Improbe, improbe, IMPROBE, FROM ON FLAG MESSAGE STATUS, KEEP_STATUS,
     if (call_finds(&call, INT_AT(flag))) PROBED)
CALL(Mrecv, mrecv, MRECV, IN(int) MESSAGE STATUS, , )
CALL(Imrecv, imrecv, IMRECV, IN(int) MESSAGE REQUEST, , )

/* Requests ---------------------------------------------------------------------------------- */

#define REQUESTS (int, count)(MPI_Request *, request)
#define INDEX (int *, index)
#define SOME (int *, done)(int *, indices)
#define CLAIM_ONE status = completion_claim(&call, request, 1, status, false)
#define CLAIM_ANY status = completion_claim(&call, request, INT(count), status, false)
#define CLAIM_MANY status = completion_claim(&call, request, INT(count), status, true)
CALL(Start, start, START, REQUEST, , message_start(&call, request, 1))
CALL(Startall, startall, STARTALL, REQUESTS, , message_start(&call, request, INT(count)))
CALL(Wait, wait, WAIT, REQUEST STATUS, CLAIM_ONE, completion_all(&call, true))
CALL(Waitall, waitall, WAITALL, REQUESTS STATUS, CLAIM_MANY, completion_all(&call, true))
CALL(Waitany, waitany, WAITANY, REQUESTS INDEX STATUS, CLAIM_ANY,
     completion_some(&call, 1, index))
CALL(Waitsome, waitsome, WAITSOME, REQUESTS SOME STATUS, CLAIM_MANY,
     completion_some(&call, INT_AT(done), indices))
POLL(Test, test, TEST, REQUEST FLAG STATUS, CLAIM_ONE, completion_all(&call, INT_AT(flag)))
POLL(Testall, testall, TESTALL, REQUESTS FLAG STATUS, CLAIM_MANY,
     completion_all(&call, INT_AT(flag)))
POLL(Testany, testany, TESTANY, REQUESTS INDEX FLAG STATUS, CLAIM_ANY,
     completion_some(&call, INT_AT(flag) != 0, index))
POLL(Testsome, testsome, TESTSOME, REQUESTS SOME STATUS, CLAIM_MANY,
     completion_some(&call, INT_AT(done), indices))
POLL(Request_get_status, request_get_status, REQUEST_GET_STATUS,
     (MPI_Request, request) FLAG STATUS, , call_finds(&call, INT_AT(flag)))
CALL(Cancel, cancel, CANCEL, REQUEST, completion_cancel(&call, request), )
CALL(Request_free, request_free, REQUEST_FREE, REQUEST, completion_look_last(&call, request),
     completion_free(&call))

/* Collectives ------------------------------------------------------------------------------- */

#define COLLECTIVE(Name, Iname, name, NAME, parameters, after) \
    CALL(Name, name, NAME, parameters, , after)                \
    CALL(Iname, i##name, I##NAME, parameters REQUEST, STARTS, after)

#define OUT_V (const void *, out)(const int *, out_count)(const int *, out_at)(MPI_Datatype, out_type)
#define IN_V (void *, in)(const int *, in_count)(const int *, in_at)(MPI_Datatype, in_type)
#define OUT_W(offset) \
    (const void *, out)(const int *, out_count)(const offset *, out_at)(const MPI_Datatype *, out_type)
#define IN_W(offset) \
    (void *, in)(const int *, in_count)(const offset *, in_at)(const MPI_Datatype *, in_type)
#define COMBINED(count_type) \
    (const void *, out)(void *, in)(count_type, in_count)(MPI_Datatype, in_type)(MPI_Op, op)
#define ROOT (int, root)
#define EVEN(side) (&(struct blocks){.count = INT(side##_count), .type = TYPE(side##_type)})
#define UNEVEN(side) (&(struct blocks){.is_uneven = true, .counts = side##_count, .type = TYPE(side##_type)})
#define MIXED(side) (&(struct blocks){.is_uneven = true, .counts = side##_count, .types = side##_type})
#define UNLESS_IN_PLACE(shape, side) (IS_IN_PLACE(side) ? NULL : shape(side))

COLLECTIVE(Barrier, Ibarrier, barrier, BARRIER, ON,
           collective_on(&call, KEY(COMM(comm)), PMTAP_ALL_TO_ALL))
COLLECTIVE(Bcast, Ibcast, bcast, BCAST, IN(int) ROOT ON,
           collective_rooted(&call, COMM(comm), PMTAP_FROM_ROOT, INT(root), EVEN(in)))
COLLECTIVE(Reduce, Ireduce, reduce, REDUCE, COMBINED(int) ROOT ON,
           collective_rooted(&call, COMM(comm), PMTAP_TO_ROOT, INT(root), EVEN(in)))
COLLECTIVE(Allreduce, Iallreduce, allreduce, ALLREDUCE, COMBINED(int) ON,
           collective_combine(&call, COMM(comm), PMTAP_ALL_TO_ALL, IN_BYTES))
COLLECTIVE(Scan, Iscan, scan, SCAN, COMBINED(int) ON,
           collective_combine(&call, COMM(comm), PMTAP_FROM_EARLIER, IN_BYTES))
COLLECTIVE(Exscan, Iexscan, exscan, EXSCAN, COMBINED(int) ON,
           collective_combine(&call, COMM(comm), PMTAP_FROM_EARLIER, IN_BYTES))
COLLECTIVE(Reduce_scatter, Ireduce_scatter, reduce_scatter, REDUCE_SCATTER,
           COMBINED(const int *) ON, collective_reduce_scatter(&call, COMM(comm), UNEVEN(in)))
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, reduce_scatter_block, REDUCE_SCATTER_BLOCK,
           COMBINED(int) ON, collective_reduce_scatter(&call, COMM(comm), EVEN(in)))
COLLECTIVE(Gather, Igather, gather, GATHER, OUT(int) IN(int) ROOT ON,
           collective_deal(&call, COMM(comm), PMTAP_TO_ROOT, INT(root), EVEN(in),
                           UNLESS_IN_PLACE(EVEN, out)))
COLLECTIVE(Gatherv, Igatherv, gatherv, GATHERV, OUT(int) IN_V ROOT ON,
           collective_deal(&call, COMM(comm), PMTAP_TO_ROOT, INT(root), UNEVEN(in),
                           UNLESS_IN_PLACE(EVEN, out)))
COLLECTIVE(Scatter, Iscatter, scatter, SCATTER, OUT(int) IN(int) ROOT ON,
           collective_deal(&call, COMM(comm), PMTAP_FROM_ROOT, INT(root), EVEN(out),
                           UNLESS_IN_PLACE(EVEN, in)))
COLLECTIVE(Scatterv, Iscatterv, scatterv, SCATTERV, OUT_V IN(int) ROOT ON,
           collective_deal(&call, COMM(comm), PMTAP_FROM_ROOT, INT(root), UNEVEN(out),
                           UNLESS_IN_PLACE(EVEN, in)))
COLLECTIVE(Allgather, Iallgather, allgather, ALLGATHER, OUT(int) IN(int) ON,
           collective_allgather(&call, COMM(comm), UNLESS_IN_PLACE(EVEN, out), EVEN(in)))
COLLECTIVE(Allgatherv, Iallgatherv, allgatherv, ALLGATHERV, OUT(int) IN_V ON,
           collective_allgather(&call, COMM(comm), UNLESS_IN_PLACE(EVEN, out), UNEVEN(in)))
COLLECTIVE(Alltoall, Ialltoall, alltoall, ALLTOALL, OUT(int) IN(int) ON,
           collective_alltoall(&call, COMM(comm), UNLESS_IN_PLACE(EVEN, out), EVEN(in)))
COLLECTIVE(Alltoallv, Ialltoallv, alltoallv, ALLTOALLV, OUT_V IN_V ON,
           collective_alltoall(&call, COMM(comm), UNLESS_IN_PLACE(UNEVEN, out), UNEVEN(in)))
COLLECTIVE(Alltoallw, Ialltoallw, alltoallw, ALLTOALLW, OUT_W(int) IN_W(int) ON,
           collective_alltoall(&call, COMM(comm), UNLESS_IN_PLACE(MIXED, out), MIXED(in)))

#define NEIGHBOR(name, NAME, parameters, out_shape, in_shape, is_out_shared)                  \
    COLLECTIVE(Neighbor_##name, Ineighbor_##name, neighbor_##name, NEIGHBOR_##NAME,           \
               parameters ON,                                                                 \
               collective_neighbors(&call, COMM(comm), out_shape(out), in_shape(in), is_out_shared))
NEIGHBOR(allgather, ALLGATHER, OUT(int) IN(int), EVEN, EVEN, true)
NEIGHBOR(allgatherv, ALLGATHERV, OUT(int) IN_V, EVEN, UNEVEN, true)
NEIGHBOR(alltoall, ALLTOALL, OUT(int) IN(int), EVEN, EVEN, false)
NEIGHBOR(alltoallv, ALLTOALLV, OUT_V IN_V, UNEVEN, UNEVEN, false)
NEIGHBOR(alltoallw, ALLTOALLW, OUT_W(MPI_Aint) IN_W(MPI_Aint), MIXED, MIXED, false)

/* Communicators ----------------------------------------------------------------------------- */

#define INFO (MPI_Info, info)
#define MADE (MPI_Comm *, made)
#define DUPLICATED communicator_duplicate(&call, COMM(comm), COMM_AT(made))
#define DERIVES(Name, name, NAME, parameters) \
    CALL(Name, name, NAME, ON parameters MADE, , communicator_derive(&call, COMM(comm), COMM_AT(made)))

CALL(Comm_dup, comm_dup, COMM_DUP, ON MADE, , DUPLICATED)
CALL(Comm_dup_with_info, comm_dup_with_info, COMM_DUP_WITH_INFO, ON INFO MADE, , DUPLICATED)
CALL(Comm_idup, comm_idup, COMM_IDUP, ON MADE REQUEST, STARTS, DUPLICATED)
DERIVES(Comm_split, comm_split, COMM_SPLIT, (int, color)(int, key))
DERIVES(Comm_split_type, comm_split_type, COMM_SPLIT_TYPE, (int, type)(int, key) INFO)
DERIVES(Comm_create, comm_create, COMM_CREATE, (MPI_Group, group))
DERIVES(Cart_create, cart_create, CART_CREATE,
        (int, count)(const int *, sizes)(const int *, periods)(int, reorder))
DERIVES(Cart_sub, cart_sub, CART_SUB, (const int *, kept))
DERIVES(Graph_create, graph_create, GRAPH_CREATE,
        (int, count)(const int *, index)(const int *, edges)(int, reorder))
DERIVES(Dist_graph_create, dist_graph_create, DIST_GRAPH_CREATE,
        (int, count)(const int *, sources)(const int *, degrees)(const int *, destinations)
        (const int *, weights) INFO (int, reorder))
DERIVES(Dist_graph_create_adjacent, dist_graph_create_adjacent, DIST_GRAPH_CREATE_ADJACENT,
        (int, in_degree)(const int *, sources)(const int *, in_weights)(int, out_degree)
        (const int *, destinations)(const int *, out_weights) INFO (int, reorder))
DERIVES(Intercomm_merge, intercomm_merge, INTERCOMM_MERGE, (int, high))
CALL(Comm_create_group, comm_create_group, COMM_CREATE_GROUP,
     ON (MPI_Group, group)(int, tag) MADE, , communicator_gather(&call, COMM_AT(made), INT(tag)))
CALL(Intercomm_create, intercomm_create, INTERCOMM_CREATE,
     ON (int, leader)(MPI_Comm, bridge)(int, remote_leader)(int, tag) MADE, ,
     communicator_gather(&call, COMM_AT(made), 0))
CALL(Comm_free, comm_free, COMM_FREE, (MPI_Comm *, comm),
     communicator_hold(&call, KEY(COMM_AT(comm))), communicator_close(&call, false))
CALL(Comm_disconnect, comm_disconnect, COMM_DISCONNECT, (MPI_Comm *, comm),
     communicator_hold(&call, KEY(COMM_AT(comm))), communicator_close(&call, true))

/* Files ------------------------------------------------------------------------------------- */

#define IN_FILE (MPI_File, file)
#define AT (MPI_Offset, offset)
#define TOGETHER collective_on(&call, KEY(FILE_OF(file)), PMTAP_AMONG_SOME)
#define WRITTEN call.record.bytes_out = OUT_BYTES
#define READ_IN call.record.bytes_in = call_status_bytes(&call)
#define FILE_CALL(name, NAME, parameters, before, after) \
    CALL(File_##name, file_##name, FILE_##NAME, IN_FILE parameters, before, after)
#define TRANSFERS(suffix, SUFFIX, place, also)                                                \
    FILE_CALL(write##suffix, WRITE##SUFFIX, place OUT(int) STATUS, , WRITTEN; also)           \
    FILE_CALL(read##suffix, READ##SUFFIX, place IN(int) STATUS, KEEP_STATUS, READ_IN; also)
#define STARTED_TRANSFERS(suffix, SUFFIX, place, also)                                        \
    FILE_CALL(iwrite##suffix, IWRITE##SUFFIX, place OUT(int) REQUEST, STARTS, WRITTEN; also)  \
    FILE_CALL(iread##suffix, IREAD##SUFFIX, place IN(int) REQUEST, STARTS,                    \
              also; completion_expect_bytes(&call))
#define SPLIT_TRANSFERS(suffix, SUFFIX, place)                                                  \
    FILE_CALL(write##suffix##_begin, WRITE##SUFFIX##_BEGIN, place OUT(int), , WRITTEN; TOGETHER) \
    FILE_CALL(read##suffix##_begin, READ##SUFFIX##_BEGIN, place IN(int), , TOGETHER)            \
    FILE_CALL(write##suffix##_end, WRITE##SUFFIX##_END, (const void *, out) STATUS, , TOGETHER) \
    FILE_CALL(read##suffix##_end, READ##SUFFIX##_END, (void *, in) STATUS, KEEP_STATUS,         \
              READ_IN; TOGETHER)

TEXT_CALL(File_open, file_open, FILE_OPEN, ON (const char *, path)(int, mode) INFO (MPI_File *, file),
          communicator_open(&call, COMM(comm), KEY(FILE_AT(file))))
TEXT_CALL(File_delete, file_delete, FILE_DELETE, (const char *, path) INFO, )
TEXT_CALL(File_set_view, file_set_view, FILE_SET_VIEW,
          IN_FILE AT (MPI_Datatype, unit)(MPI_Datatype, layout)(const char *, encoding) INFO, TOGETHER)
CALL(File_close, file_close, FILE_CLOSE, (MPI_File *, file),
     communicator_hold(&call, KEY(FILE_AT(file))), communicator_close(&call, true))
FILE_CALL(sync, SYNC, , , TOGETHER)
FILE_CALL(set_size, SET_SIZE, AT, , TOGETHER)
FILE_CALL(preallocate, PREALLOCATE, AT, , TOGETHER)
FILE_CALL(seek, SEEK, AT (int, whence), , )
FILE_CALL(seek_shared, SEEK_SHARED, AT (int, whence), , TOGETHER)
TRANSFERS(, , , )
TRANSFERS(_at, _AT, AT, )
TRANSFERS(_shared, _SHARED, , )
TRANSFERS(_all, _ALL, , TOGETHER)
TRANSFERS(_at_all, _AT_ALL, AT, TOGETHER)
TRANSFERS(_ordered, _ORDERED, , TOGETHER)
STARTED_TRANSFERS(, , , )
STARTED_TRANSFERS(_at, _AT, AT, )
STARTED_TRANSFERS(_shared, _SHARED, , )
STARTED_TRANSFERS(_all, _ALL, , TOGETHER)
STARTED_TRANSFERS(_at_all, _AT_ALL, AT, TOGETHER)
SPLIT_TRANSFERS(_all, _ALL, )
SPLIT_TRANSFERS(_at_all, _AT_ALL, AT)
SPLIT_TRANSFERS(_ordered, _ORDERED, )

/* One-sided --------------------------------------------------------------------------------- */

#define WINDOW (MPI_Win, window)
#define NEW_WINDOW (MPI_Win *, window)
#define OPENED communicator_open(&call, COMM(comm), KEY(WINDOW_AT(window)))
#define EXTENT (MPI_Aint, size)(int, unit)
#define TARGET (int, target)
#define PLACE TARGET (MPI_Aint, offset)
#define REMOTE PLACE (int, count)(MPI_Datatype, type)
#define OP (MPI_Op, op)
#define PUT_OUT if (INT(target) != MPI_PROC_NULL) call.record.bytes_out = OUT_BYTES
#define GOT_IN if (INT(target) != MPI_PROC_NULL) call.record.bytes_in = IN_BYTES
#define ACCESS(Name, Rname, name, NAME, parameters, after) \
    CALL(Name, name, NAME, parameters WINDOW, , after)     \
    CALL(Rname, r##name, R##NAME, parameters WINDOW REQUEST, , after)
#define WINDOW_CALL(name, NAME, parameters) \
    CALL(Win_##name, win_##name, WIN_##NAME, parameters WINDOW, , )

CALL(Win_create, win_create, WIN_CREATE, (void *, base) EXTENT INFO ON NEW_WINDOW, , OPENED)
CALL(Win_create_dynamic, win_create_dynamic, WIN_CREATE_DYNAMIC, INFO ON NEW_WINDOW, , OPENED)
CALL(Win_allocate, win_allocate, WIN_ALLOCATE, EXTENT INFO ON (void *, base) NEW_WINDOW, , OPENED)
CALL(Win_allocate_shared, win_allocate_shared, WIN_ALLOCATE_SHARED,
     EXTENT INFO ON (void *, base) NEW_WINDOW, , OPENED)
CALL(Win_free, win_free, WIN_FREE, NEW_WINDOW, communicator_hold(&call, KEY(WINDOW_AT(window))),
     communicator_close(&call, true))
CALL(Win_fence, win_fence, WIN_FENCE, (int, promises) WINDOW, ,
     collective_on(&call, KEY(WINDOW_OF(window)), PMTAP_AMONG_SOME))
ACCESS(Put, Rput, put, PUT, OUT(int) REMOTE, PUT_OUT)
ACCESS(Get, Rget, get, GET, IN(int) REMOTE, GOT_IN)
ACCESS(Accumulate, Raccumulate, accumulate, ACCUMULATE, OUT(int) REMOTE OP, PUT_OUT)
ACCESS(Get_accumulate, Rget_accumulate, get_accumulate, GET_ACCUMULATE, OUT(int) IN(int) REMOTE OP,
       GOT_IN; if (!IS_NO_OP(op)) PUT_OUT)
CALL(Fetch_and_op, fetch_and_op, FETCH_AND_OP,
     (const void *, out)(void *, in)(MPI_Datatype, type) PLACE OP WINDOW, , )
CALL(Compare_and_swap, compare_and_swap, COMPARE_AND_SWAP,
     (const void *, out)(const void *, expected)(void *, in)(MPI_Datatype, type) PLACE WINDOW, , )
WINDOW_CALL(start, START, (MPI_Group, group)(int, promises))
WINDOW_CALL(post, POST, (MPI_Group, group)(int, promises))
WINDOW_CALL(complete, COMPLETE, )
WINDOW_CALL(wait, WAIT, )
WINDOW_CALL(lock, LOCK, (int, type) TARGET (int, promises))
WINDOW_CALL(lock_all, LOCK_ALL, (int, promises))
WINDOW_CALL(unlock, UNLOCK, TARGET)
WINDOW_CALL(unlock_all, UNLOCK_ALL, )
WINDOW_CALL(flush, FLUSH, TARGET)
WINDOW_CALL(flush_all, FLUSH_ALL, )
WINDOW_CALL(flush_local, FLUSH_LOCAL, TARGET)
WINDOW_CALL(flush_local_all, FLUSH_LOCAL_ALL, )
POLL(Win_test, win_test, WIN_TEST, WINDOW FLAG, , call_finds(&call, INT_AT(flag)))
