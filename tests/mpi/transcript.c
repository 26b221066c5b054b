/* Stands in for the recorder, and writes all that the wrappers tell it to transcript.RANK. */
#include <inttypes.h>
#include <pmtap_hook.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *names[1024];
static pmtap_id name_count;
static _Atomic uint64_t now;
static _Thread_local uint64_t began;
static FILE *file;

pmtap_id pmtap_region(const char *name)
{
    pthread_mutex_lock(&lock);
    pmtap_id id = 1;
    while (id <= name_count && strcmp(names[id], name) != 0)
        id++;
    if (id > name_count)
        names[++name_count] = name;
    pthread_mutex_unlock(&lock);
    return id;
}

void pmtap_set_rank(int rank, int size)
{
    char path[32];
    snprintf(path, sizeof path, "transcript.%d", rank);
    file = fopen(path, "w");
    fprintf(file, "size %d\n", size);
}

int pmtap_flush(void)
{
    return fflush(file);
}

uint64_t pmtap_hook_ticks(void)
{
    return ++now;
}

uint64_t pmtap_hook_enter(pmtap_id region, uint64_t since)
{
    (void)region;
    return began = since ? since : ++now;
}

void pmtap_hook_messages(const pmtap_message *messages, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        uint64_t fields[sizeof *messages / sizeof(uint64_t)];
        memcpy(fields, &messages[i], sizeof fields);
        flockfile(file);
        fprintf(file, "message %" PRIu64, began);
        for (size_t field = 0; field < sizeof fields / sizeof *fields; field++)
            fprintf(file, " %" PRIu64, fields[field]);
        fputc('\n', file);
        funlockfile(file);
    }
}

uint64_t pmtap_hook_leave(const pmtap_hook_call *call)
{
    pmtap_hook_messages(call->messages, call->message_count);
    fprintf(file, "call %" PRIu64 " %s %" PRIu64 " %" PRIu64 "\n", began, names[call->region],
            call->bytes_out, call->bytes_in);
    return ++now;
}

/* Once in a row, since a loop may make millions. */
uint64_t pmtap_hook_tally(const pmtap_hook_call *call, uint64_t since)
{
    static _Thread_local pmtap_id last;
    if (call->region != last)
        fprintf(file, "vain %s\n", names[last = call->region]);
    return ++now - since;
}

void pmtap_hook_warn(const char *text)
{
    fprintf(file, "warning %s\n", text);
}
