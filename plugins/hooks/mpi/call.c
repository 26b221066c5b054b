#include "call.h"

#include "channels.h"
#include "completion.h"

#include <pthread.h>

enum { LOOP_PER_POLL = 4 };

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    bool is_inside;
    uint64_t polled, poll_end;
} thread;

static _Atomic pmtap_id library;
static pthread_mutex_t tables = PTHREAD_MUTEX_INITIALIZER;
static bool needs_lock = true;

void call_lock(void)
{
    if (needs_lock)
        pthread_mutex_lock(&tables);
}

void call_unlock(void)
{
    if (needs_lock)
        pthread_mutex_unlock(&tables);
}

void call_set_threaded(bool is_threaded)
{
    if (is_threaded)
        return;
    call_unlock();
    needs_lock = false;
}

static __attribute__((cold, noinline)) pmtap_id name(struct function *function)
{
    library = pmtap_region("mpi");
    pmtap_id region = pmtap_region(function->name);
    function->region = region;
    return region;
}

bool call_open(struct call *call, struct function *function, const struct language *language)
{
    if (thread.is_inside)
        return false;
    thread.is_inside = true;
    pmtap_id region = function->region;
    region = region ? region : name(function);
    call->record = (pmtap_hook_call){.size = sizeof call->record,
                                     .region = region,
                                     .library = library,
                                     .messages = call->messages};
    call->language = language;
    call->is_vain = function->is_poll;
    call->has_requests = call->is_probe = call->is_persistent = false;
    call->request = call->statuses = NULL;
    call->claimed = NULL;
    call->held = NULL;
    call->borrowed = NULL;
    call->began = function->is_poll ? pmtap_hook_ticks() : pmtap_hook_enter(region, 0);
    return true;
}

bool call_returns(struct call *call, int error)
{
    int class = error;
    if (error != MPI_SUCCESS)
        PMPI_Error_class(error, &class);
    call->error = error;
    call_lock();
    return class == MPI_SUCCESS || class == MPI_ERR_TRUNCATE;
}

/* A gap that is not much longer than a poll is the loop around it, and not the program's work. */
static void add_polling(uint64_t began, uint64_t ticks)
{
    uint64_t gap = began - thread.poll_end;
    thread.polled += ticks + (thread.polled && gap <= LOOP_PER_POLL * ticks ? gap : 0);
    thread.poll_end = began + ticks;
}

static void add_probing(uint64_t began)
{
    uint64_t now = pmtap_hook_ticks();
    thread.polled += now > began ? now - began : 0;
}

int call_close(struct call *call)
{
    if (call->claimed || call->borrowed)
        completion_let_go(call);
    if (call->held)
        channel_release(call->held);
    call_unlock();
    if (call->began && call->is_vain) {
        add_polling(call->began, pmtap_hook_tally(&call->record, call->began));
    } else if (call->began) {
        pmtap_hook_leave(&call->record);
        if (call->is_probe)
            add_probing(call->began);
        else
            thread.polled = 0;
    }
    thread.is_inside = false;
    return call->error;
}

bool call_finds(struct call *call, bool has_found)
{
    if (has_found && call->is_vain) {
        call->is_vain = false;
        call->began = call->began ? pmtap_hook_enter(call->record.region, call->began) : 0;
    }
    return has_found;
}

pmtap_message *call_add(struct call *call, uint64_t kind, uint64_t flags, uint64_t bytes)
{
    if (call->record.message_count == CALL_MESSAGES) {
        if (call->began)
            pmtap_hook_messages(call->messages, CALL_MESSAGES);
        call->record.message_count = 0;
    }
    pmtap_message *message = &call->messages[call->record.message_count++];
    *message =
        (pmtap_message){.kind = kind, .flags = flags, .bytes = bytes, .polled = thread.polled};
    return message;
}

void *call_keep_status(struct call *call, void *status)
{
    return call->statuses = status == call->language->ignored_status ? call->own_statuses : status;
}

/* In both families a Fortran status is as large as C's, though it may be less aligned. */
const MPI_Status *call_status_at(const struct call *call, int index, MPI_Status *converted)
{
    if (!call->language->is_fortran)
        return (const MPI_Status *)call->statuses + index;
    size_t numbers = sizeof(MPI_Status) / sizeof(MPI_Fint);
    PMPI_Status_f2c((const MPI_Fint *)call->statuses + (size_t)index * numbers, converted);
    return converted;
}

uint64_t call_status_bytes(const struct call *call)
{
    MPI_Status converted;
    return bytes_in_status(call_status_at(call, 0, &converted));
}

/* With a count of 0, the type need not be valid. */
uint64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count > 0)
        PMPI_Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

uint64_t bytes_in_status(const MPI_Status *status)
{
    int small = MPI_UNDEFINED;
    PMPI_Get_count(status, MPI_BYTE, &small);
    MPI_Count bytes = small;
    if (small == MPI_UNDEFINED)
        PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes > 0 ? (uint64_t)bytes : 0;
}
