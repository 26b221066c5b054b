#include "forged_file.h"

#include <string.h>

enum { CHUNK_TARGET = 16 << 10, LIBRARY_ID = 2, FIRST_PATH_ID = 8 };

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PUT(encoding, ...)                                 \
    put_numbers(encoding, (const uint64_t[]){__VA_ARGS__}, \
                COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

static void put_numbers(struct encoding *encoding, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t rest = numbers[i];
        for (; rest >= 0x80; rest >>= 7)
            encoding->bytes[encoding->length++] = (uint8_t)(rest | 0x80);
        encoding->bytes[encoding->length++] = (uint8_t)rest;
    }
}

static void put_bytes(struct encoding *encoding, const void *bytes, size_t length)
{
    memcpy(encoding->bytes + encoding->length, bytes, length);
    encoding->length += length;
}

static void put_text(struct encoding *encoding, const void *bytes, size_t length)
{
    PUT(encoding, length);
    put_bytes(encoding, bytes, length);
}

/* The fields of the record that is being made. */
static struct encoding fields;

static void put_record(struct encoding *encoding, uint64_t kind)
{
    PUT(encoding, kind);
    put_text(encoding, fields.bytes, fields.length);
    fields.length = 0;
}

static void write_chunk(FILE *out, struct pmtap_chunk_header header, const struct encoding *payload)
{
    header.length = (uint32_t)payload->length;
    pmtap_chunk_seal(&header, payload->bytes);
    fwrite(&header, sizeof header, 1, out);
    fwrite(payload->bytes, 1, payload->length, out);
}

static uint64_t pid_of(const struct forged_file *file)
{
    return 1000 + (uint64_t)file->process.rank;
}

static void start_chunk(struct forged_file *file)
{
    uint32_t stack[FORGED_PATHS], depth = 0;
    for (uint32_t node = file->open; node; node = file->paths[node].up)
        stack[depth++] = node;
    file->chunk.length = 0;
    file->time_base = file->ticks;
    PUT(&file->chunk, pid_of(file), 0, depth);
    while (depth--)
        PUT(&file->chunk, stack[depth], file->paths[stack[depth]].last_begin, 0);
}

static void finish_chunk(struct forged_file *file)
{
    write_chunk(file->out,
                (struct pmtap_chunk_header){.type = PMTAP_CHUNK_TIMELINE,
                                            .flags = PMTAP_CHUNK_ENDS_BLOCK,
                                            .sequence = file->sequence++,
                                            .time_base = file->time_base},
                &file->chunk);
}

static void put_lead(struct forged_file *file, uint64_t ns, unsigned lead)
{
    if (file->chunk.length > CHUNK_TARGET) {
        finish_chunk(file);
        start_chunk(file);
    }
    PUT(&file->chunk, (ns - file->ticks) << (lead == PMTAP_LEAD_END ? 1 : 2) | lead);
    file->ticks = ns;
}

bool forged_open(struct forged_file *file, const char *path, struct forged_process process)
{
    *file = (struct forged_file){fopen(path, "w"), process, .ticks = process.start_ns};
    start_chunk(file);
    return file->out && fseek(file->out, sizeof(struct pmtap_file_header), SEEK_SET) == 0;
}

void forged_begin(struct forged_file *file, uint64_t ns, const char *name)
{
    uint32_t node = file->open + 1;
    while (node <= file->path_count &&
           (file->paths[node].up != file->open || file->paths[node].name != name))
        node++;
    if (node > file->path_count)
        file->paths[++file->path_count] = (struct forged_path){name, file->open, .first_begin = ns};
    put_lead(file, ns, PMTAP_LEAD_BEGIN);
    PUT(&file->chunk, node);
    file->paths[node].last_begin = ns;
    file->open = node;
}

void forged_end(struct forged_file *file, uint64_t ns)
{
    put_lead(file, ns, PMTAP_LEAD_END);
    struct forged_path *path = &file->paths[file->open];
    path->calls++;
    path->ticks += ns - path->last_begin;
    path->last_end = ns;
    file->open = path->up;
}

void forged_message(struct forged_file *file, uint64_t ns, const pmtap_message *message)
{
    struct forged_path *path = &file->paths[file->open];
    path->is_call = true;
    if (!message)
        return;
    if (message->kind == PMTAP_MESSAGE_RECEIVE)
        path->bytes_in += message->bytes;
    else if (!message->started)
        path->bytes_out += message->bytes;
    put_lead(file, ns, PMTAP_LEAD_EVENT);
    PUT(&fields, message->kind, message->flags, message->channel, message->peer, message->tag,
        message->sequence, message->bytes, message->members,
        message->started ? 1 + ns - message->started : 0, 0);
    put_record(&file->chunk, PMTAP_EVENT_MESSAGE);
}

static void put_string(struct encoding *profile, uint64_t id, const char *string)
{
    PUT(&fields, id);
    put_bytes(&fields, string, strlen(string));
    put_record(profile, PMTAP_PROFILE_STRING);
}

static void put_property(struct encoding *profile, uint64_t id, const char *key, const char *value)
{
    PUT(&fields, id);
    put_text(&fields, key, strlen(key));
    put_text(&fields, value, strlen(value));
    put_record(profile, PMTAP_PROFILE_PROPERTY);
}

static void put_tally(struct encoding *profile, uint32_t node, uint64_t kind, uint64_t calls,
                      double bytes)
{
    PUT(&fields, kind * FORGED_PATHS + node, 0, node, kind, LIBRARY_ID, 0, calls);
    put_bytes(&fields, (const double[4]){bytes}, sizeof(double[4]));
    put_record(profile, PMTAP_PROFILE_TALLY);
}

static void put_path(struct encoding *profile, uint32_t node, const struct forged_path *path)
{
    put_string(profile, FIRST_PATH_ID + node, path->name);
    PUT(&fields, node, 0, path->up, FIRST_PATH_ID + node, 0, path->calls, 0, path->ticks, 1,
        path->ticks, 0, PMTAP_HIDDEN, 0, path->first_begin, path->last_end);
    put_record(profile, PMTAP_PROFILE_REGION);
    if (path->is_call)
        put_tally(profile, node, PMTAP_NODE_BYTES_OUT, path->calls, (double)path->bytes_out);
    if (path->bytes_in)
        put_tally(profile, node, PMTAP_NODE_BYTES_IN, path->calls, (double)path->bytes_in);
}

static void put_profile(struct encoding *profile, const struct forged_file *file, const uint8_t *id)
{
    const struct forged_process *process = &file->process;
    profile->length = 0;
    PUT(&fields, PMTAP_ENDING_CLEAN);
    put_text(&fields, id, PMTAP_RECORDING_ID_SIZE);
    PUT(&fields, pid_of(file), process->rank + 1, process->size, process->start_ns,
        process->start_ns, file->ticks, file->ticks, file->ticks, process->start_realtime_ns,
        1000000000, (uint64_t)ftell(file->out), 1);
    put_record(profile, PMTAP_PROFILE_PROCESS);
    put_string(profile, LIBRARY_ID, "mpi");
    put_property(profile, LIBRARY_ID + 1, "host", process->host);
    put_property(profile, LIBRARY_ID + 2, "run_id", process->run_id);
    put_property(profile, LIBRARY_ID + 3, "command", "solver");
    PUT(&fields, 0, pid_of(file), 0, 1, process->start_ns);
    put_record(profile, PMTAP_PROFILE_THREAD);
    for (uint32_t node = 1; node <= file->path_count; node++)
        put_path(profile, node, &file->paths[node]);
}

bool forged_close(struct forged_file *file)
{
    finish_chunk(file);
    const uint32_t id[4] = {file->process.rank + 1, file->process.size};
    struct pmtap_file_header header;
    pmtap_file_header_init(&header, (const uint8_t *)id);
    put_profile(&file->chunk, file, header.recording);
    for (size_t slot = 0; slot < COUNT_OF(header.profile_offset); slot++) {
        header.profile_offset[slot] = (uint64_t)ftell(file->out);
        write_chunk(file->out,
                    (struct pmtap_chunk_header){.type = PMTAP_CHUNK_PROFILE, .sequence = slot + 1},
                    &file->chunk);
        write_chunk(file->out, (struct pmtap_chunk_header){.type = PMTAP_CHUNK_PADDING}, &fields);
    }
    bool is_written = fseek(file->out, 0, SEEK_SET) == 0 &&
                      fwrite(&header, sizeof header, 1, file->out) == 1 && !ferror(file->out);
    return fclose(file->out) == 0 && is_written;
}
