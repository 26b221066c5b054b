/* The functions that are wrapped; rows.h explains the columns and includes this. Arguments are read
 * through INT, COMM and the like, because Fortran passes addresses and has handles of its own. */
/* clang-format off */

#define OUT (const void *, out)(COUNT_TYPE, out_count)(MPI_Datatype, out_type)
#define IN (void *, in)(COUNT_TYPE, in_count)(MPI_Datatype, in_type)
#define TO (int, destination)(int, out_tag)
#define FROM (int, source)(int, in_tag)
#define ON (MPI_Comm, comm)
#define INFO (MPI_Info, info)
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

#define SENT(bytes, flags) \
    message_send(&call, COMM(comm), INT(destination), INT(out_tag), bytes, flags)
#define RECEIVED \
    message_receive(&call, COMM(comm), INT(source), INT(in_tag), call.error ? IN_BYTES : 0)
#define SENDS(Name, Iname, name, NAME, flags)                                              \
    COUNTED(Name, name, NAME, OUT TO ON, , SENT(OUT_BYTES, flags))                         \
    COUNTED(Iname, i##name, I##NAME, OUT TO ON REQUEST, STARTS, SENT(OUT_BYTES, flags))    \
    COUNTED(Name##_init, name##_init, NAME##_INIT, OUT TO ON REQUEST, STARTS,              \
            message_prepare(&call, PMTAP_MESSAGE_SEND, COMM(comm), INT(destination), INT(out_tag), \
                            OUT_BYTES, flags))

SENDS(Send, Isend, send, SEND, 0)
SENDS(Ssend, Issend, ssend, SSEND, 0)
SENDS(Rsend, Irsend, rsend, RSEND, 0)
SENDS(Bsend, Ibsend, bsend, BSEND, PMTAP_MESSAGE_IS_EAGER)
COUNTED(Recv, recv, RECV, IN FROM ON STATUS, KEEP_STATUS, RECEIVED)
COUNTED(Irecv, irecv, IRECV, IN FROM ON REQUEST, STARTS,
        message_post(&call, COMM(comm), INT(source), INT(in_tag)))
COUNTED(Recv_init, recv_init, RECV_INIT, IN FROM ON REQUEST, STARTS,
        message_prepare(&call, PMTAP_MESSAGE_RECEIVE, COMM(comm), INT(source), INT(in_tag), 0, 0))
COUNTED(Sendrecv, sendrecv, SENDRECV, OUT TO IN FROM ON STATUS, KEEP_STATUS,
        SENT(OUT_BYTES, 0); RECEIVED)
COUNTED(Sendrecv_replace, sendrecv_replace, SENDRECV_REPLACE, IN TO FROM ON STATUS, KEEP_STATUS,
        SENT(IN_BYTES, 0); RECEIVED)
#define POSTED_AFTER(send) \
    message_post_after(&call, send, COMM(comm), INT(source), INT(in_tag), IN_BYTES)
MPI4(COUNTED(Isendrecv, isendrecv, ISENDRECV, OUT TO IN FROM ON REQUEST, STARTS,
             POSTED_AFTER(SENT(OUT_BYTES, 0))))
MPI4(COUNTED(Isendrecv_replace, isendrecv_replace, ISENDRECV_REPLACE, IN TO FROM ON REQUEST, STARTS,
             POSTED_AFTER(SENT(IN_BYTES, 0))))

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
COUNTED(Mrecv, mrecv, MRECV, IN MESSAGE STATUS, , )
COUNTED(Imrecv, imrecv, IMRECV, IN MESSAGE REQUEST, , )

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

#define PREPARES STARTS; call.is_persistent = true
#define THREE_WAYS(ROW, Name, Iname, name, NAME, parameters, after) \
    ROW(Name, name, NAME, parameters, , after)                      \
    ROW(Iname, i##name, I##NAME, parameters REQUEST, STARTS, after) \
    MPI4(ROW(Name##_init, name##_init, NAME##_INIT, parameters INFO REQUEST, PREPARES, after))
#define COLLECTIVE(...) THREE_WAYS(COUNTED, __VA_ARGS__)

#define OUT_BLOCKS(offset) (const void *, out)(const COUNT_TYPE *, out_count)(const offset *, out_at)
#define IN_BLOCKS(offset) (void *, in)(const COUNT_TYPE *, in_count)(const offset *, in_at)
#define OUT_V OUT_BLOCKS(OFFSET_TYPE) (MPI_Datatype, out_type)
#define IN_V IN_BLOCKS(OFFSET_TYPE) (MPI_Datatype, in_type)
#define OUT_W(offset) OUT_BLOCKS(offset) (const MPI_Datatype *, out_type)
#define IN_W(offset) IN_BLOCKS(offset) (const MPI_Datatype *, in_type)
#define COMBINED(count_type) \
    (const void *, out)(void *, in)(count_type, in_count)(MPI_Datatype, in_type)(MPI_Op, op)
#define ROOT (int, root)
#define EVEN(side) (&(struct blocks){.count = INT(side##_count), .type = TYPE(side##_type)})
#define COUNTS(side) \
    .is_uneven = true, .counts = side##_count, .is_wide = sizeof(COUNT_TYPE) > sizeof(int)
#define UNEVEN(side) (&(struct blocks){COUNTS(side), .type = TYPE(side##_type)})
#define MIXED(side) (&(struct blocks){COUNTS(side), .types = side##_type})
#define UNLESS_IN_PLACE(shape, side) (IS_IN_PLACE(side) ? NULL : shape(side))

THREE_WAYS(CALL, Barrier, Ibarrier, barrier, BARRIER, ON,
           collective_on(&call, KEY(COMM(comm)), PMTAP_MESSAGE_ALL_TO_ALL))
COLLECTIVE(Bcast, Ibcast, bcast, BCAST, IN ROOT ON,
           collective_rooted(&call, COMM(comm), PMTAP_MESSAGE_FROM_ROOT, INT(root), EVEN(in)))
COLLECTIVE(Reduce, Ireduce, reduce, REDUCE, COMBINED(COUNT_TYPE) ROOT ON,
           collective_rooted(&call, COMM(comm), PMTAP_MESSAGE_TO_ROOT, INT(root), EVEN(in)))
COLLECTIVE(Allreduce, Iallreduce, allreduce, ALLREDUCE, COMBINED(COUNT_TYPE) ON,
           collective_combine(&call, COMM(comm), PMTAP_MESSAGE_ALL_TO_ALL, IN_BYTES))
COLLECTIVE(Scan, Iscan, scan, SCAN, COMBINED(COUNT_TYPE) ON,
           collective_combine(&call, COMM(comm), PMTAP_MESSAGE_FROM_EARLIER, IN_BYTES))
COLLECTIVE(Exscan, Iexscan, exscan, EXSCAN, COMBINED(COUNT_TYPE) ON,
           collective_combine(&call, COMM(comm), PMTAP_MESSAGE_FROM_EARLIER, IN_BYTES))
COLLECTIVE(Reduce_scatter, Ireduce_scatter, reduce_scatter, REDUCE_SCATTER,
           COMBINED(const COUNT_TYPE *) ON, collective_reduce_scatter(&call, COMM(comm), UNEVEN(in)))
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, reduce_scatter_block, REDUCE_SCATTER_BLOCK,
           COMBINED(COUNT_TYPE) ON, collective_reduce_scatter(&call, COMM(comm), EVEN(in)))
COLLECTIVE(Gather, Igather, gather, GATHER, OUT IN ROOT ON,
           collective_deal(&call, COMM(comm), PMTAP_MESSAGE_TO_ROOT, INT(root), EVEN(in),
                           UNLESS_IN_PLACE(EVEN, out)))
COLLECTIVE(Gatherv, Igatherv, gatherv, GATHERV, OUT IN_V ROOT ON,
           collective_deal(&call, COMM(comm), PMTAP_MESSAGE_TO_ROOT, INT(root), UNEVEN(in),
                           UNLESS_IN_PLACE(EVEN, out)))
COLLECTIVE(Scatter, Iscatter, scatter, SCATTER, OUT IN ROOT ON,
           collective_deal(&call, COMM(comm), PMTAP_MESSAGE_FROM_ROOT, INT(root), EVEN(out),
                           UNLESS_IN_PLACE(EVEN, in)))
COLLECTIVE(Scatterv, Iscatterv, scatterv, SCATTERV, OUT_V IN ROOT ON,
           collective_deal(&call, COMM(comm), PMTAP_MESSAGE_FROM_ROOT, INT(root), UNEVEN(out),
                           UNLESS_IN_PLACE(EVEN, in)))
COLLECTIVE(Allgather, Iallgather, allgather, ALLGATHER, OUT IN ON,
           collective_allgather(&call, COMM(comm), UNLESS_IN_PLACE(EVEN, out), EVEN(in)))
COLLECTIVE(Allgatherv, Iallgatherv, allgatherv, ALLGATHERV, OUT IN_V ON,
           collective_allgather(&call, COMM(comm), UNLESS_IN_PLACE(EVEN, out), UNEVEN(in)))
COLLECTIVE(Alltoall, Ialltoall, alltoall, ALLTOALL, OUT IN ON,
           collective_alltoall(&call, COMM(comm), UNLESS_IN_PLACE(EVEN, out), EVEN(in)))
COLLECTIVE(Alltoallv, Ialltoallv, alltoallv, ALLTOALLV, OUT_V IN_V ON,
           collective_alltoall(&call, COMM(comm), UNLESS_IN_PLACE(UNEVEN, out), UNEVEN(in)))
COLLECTIVE(Alltoallw, Ialltoallw, alltoallw, ALLTOALLW, OUT_W(OFFSET_TYPE) IN_W(OFFSET_TYPE) ON,
           collective_alltoall(&call, COMM(comm), UNLESS_IN_PLACE(MIXED, out), MIXED(in)))

#define NEIGHBOR(name, NAME, parameters, out_shape, in_shape, is_out_shared)                  \
    COLLECTIVE(Neighbor_##name, Ineighbor_##name, neighbor_##name, NEIGHBOR_##NAME,           \
               parameters ON,                                                                 \
               collective_neighbors(&call, COMM(comm), out_shape(out), in_shape(in), is_out_shared))
NEIGHBOR(allgather, ALLGATHER, OUT IN, EVEN, EVEN, true)
NEIGHBOR(allgatherv, ALLGATHERV, OUT IN_V, EVEN, UNEVEN, true)
NEIGHBOR(alltoall, ALLTOALL, OUT IN, EVEN, EVEN, false)
NEIGHBOR(alltoallv, ALLTOALLV, OUT_V IN_V, UNEVEN, UNEVEN, false)
NEIGHBOR(alltoallw, ALLTOALLW, OUT_W(MPI_Aint) IN_W(MPI_Aint), MIXED, MIXED, false)

/* Communicators ----------------------------------------------------------------------------- */

#define MADE (MPI_Comm *, made)
#define DUPLICATED communicator_duplicate(&call, COMM(comm), COMM_AT(made))
#define DERIVES(Name, name, NAME, parameters) \
    CALL(Name, name, NAME, ON parameters MADE, , communicator_derive(&call, COMM(comm), COMM_AT(made)))

CALL(Comm_dup, comm_dup, COMM_DUP, ON MADE, , DUPLICATED)
CALL(Comm_dup_with_info, comm_dup_with_info, COMM_DUP_WITH_INFO, ON INFO MADE, , DUPLICATED)
CALL(Comm_idup, comm_idup, COMM_IDUP, ON MADE REQUEST, STARTS, DUPLICATED)
MPI4(CALL(Comm_idup_with_info, comm_idup_with_info, COMM_IDUP_WITH_INFO, ON INFO MADE REQUEST,
          STARTS, DUPLICATED))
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
#define TOGETHER collective_on(&call, KEY(FILE_OF(file)), PMTAP_MESSAGE_AMONG_SOME)
#define WRITTEN call.record.bytes_out = OUT_BYTES
#define READ_IN call.record.bytes_in = call_status_bytes(&call)
#define FILE_CALL(name, NAME, parameters, before, after) \
    CALL(File_##name, file_##name, FILE_##NAME, IN_FILE parameters, before, after)
#define FILE_COUNTED(name, NAME, parameters, before, after) \
    COUNTED(File_##name, file_##name, FILE_##NAME, IN_FILE parameters, before, after)
#define TRANSFERS(suffix, SUFFIX, place, also)                                    \
    FILE_COUNTED(write##suffix, WRITE##SUFFIX, place OUT STATUS, , WRITTEN; also) \
    FILE_COUNTED(read##suffix, READ##SUFFIX, place IN STATUS, KEEP_STATUS, READ_IN; also)
#define STARTED_TRANSFERS(suffix, SUFFIX, place, also)                                     \
    FILE_COUNTED(iwrite##suffix, IWRITE##SUFFIX, place OUT REQUEST, STARTS, WRITTEN; also) \
    FILE_COUNTED(iread##suffix, IREAD##SUFFIX, place IN REQUEST, STARTS,                   \
                 also; completion_expect_bytes(&call))
#define SPLIT_TRANSFERS(suffix, SUFFIX, place)                                                  \
    FILE_COUNTED(write##suffix##_begin, WRITE##SUFFIX##_BEGIN, place OUT, , WRITTEN; TOGETHER)  \
    FILE_COUNTED(read##suffix##_begin, READ##SUFFIX##_BEGIN, place IN, , TOGETHER)              \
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
#define EXTENT (MPI_Aint, size)(OFFSET_TYPE, unit)
#define TARGET (int, target)
#define PLACE TARGET (MPI_Aint, offset)
#define REMOTE PLACE (COUNT_TYPE, count)(MPI_Datatype, type)
#define OP (MPI_Op, op)
#define PUT_OUT if (INT(target) != MPI_PROC_NULL) call.record.bytes_out = OUT_BYTES
#define GOT_IN if (INT(target) != MPI_PROC_NULL) call.record.bytes_in = IN_BYTES
#define ACCESS(Name, Rname, name, NAME, parameters, after) \
    COUNTED(Name, name, NAME, parameters WINDOW, , after)  \
    COUNTED(Rname, r##name, R##NAME, parameters WINDOW REQUEST, , after)
#define WINDOW_CALL(name, NAME, parameters) \
    CALL(Win_##name, win_##name, WIN_##NAME, parameters WINDOW, , )

COUNTED(Win_create, win_create, WIN_CREATE, (void *, base) EXTENT INFO ON NEW_WINDOW, , OPENED)
CALL(Win_create_dynamic, win_create_dynamic, WIN_CREATE_DYNAMIC, INFO ON NEW_WINDOW, , OPENED)
COUNTED(Win_allocate, win_allocate, WIN_ALLOCATE, EXTENT INFO ON (void *, base) NEW_WINDOW, ,
        OPENED)
COUNTED(Win_allocate_shared, win_allocate_shared, WIN_ALLOCATE_SHARED,
        EXTENT INFO ON (void *, base) NEW_WINDOW, , OPENED)
CALL(Win_free, win_free, WIN_FREE, NEW_WINDOW, communicator_hold(&call, KEY(WINDOW_AT(window))),
     communicator_close(&call, true))
CALL(Win_fence, win_fence, WIN_FENCE, (int, promises) WINDOW, ,
     collective_on(&call, KEY(WINDOW_OF(window)), PMTAP_MESSAGE_AMONG_SOME))
ACCESS(Put, Rput, put, PUT, OUT REMOTE, PUT_OUT)
ACCESS(Get, Rget, get, GET, IN REMOTE, GOT_IN)
ACCESS(Accumulate, Raccumulate, accumulate, ACCUMULATE, OUT REMOTE OP, PUT_OUT)
ACCESS(Get_accumulate, Rget_accumulate, get_accumulate, GET_ACCUMULATE, OUT IN REMOTE OP,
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
