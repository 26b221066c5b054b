#include "import/standalone.h"

#include "clock.h"
#include "import/writer.h"
#include "reader/chunks.h"

#include <inttypes.h>
#include <stdlib.h>

/* To the core, a time of 0 means that there is none. */
enum { LEAD_NS = 1 };

struct standalone {
    struct input *input;
    struct profile_process process;
    const char *run_id;
};

/* The same rows get the same id, and so the same file. */
static void identify(const struct input *input, uint8_t *id)
{
    const struct import_source *source = &input->source;
    const uint64_t extent[] = {source->row_count, source->end_ns};
    const uint32_t sums[] = {pmtap_checksum(input->path, strlen(input->path)),
                             pmtap_checksum(extent, sizeof extent)};
    memcpy(id, sums, sizeof sums);
    memcpy(id + sizeof sums, &source->begin_ns, sizeof source->begin_ns);
}

/* Ticks are the source's nanoseconds. `boot_ns` dates a clock that counts from the boot. */
static struct profile_process process_of(const struct input *input, uint64_t boot_ns)
{
    const struct import_source *source = &input->source;
    uint64_t begin = source->begin_ns + LEAD_NS, end = source->end_ns + LEAD_NS;
    struct profile_process process = {
        .ending = PMTAP_ENDING_CLEAN,
        .pid = source->pid,
        .rank = NO_RANK,
        .start = {begin, begin},
        .latest = {end, end},
        .end_ticks = end,
        .start_realtime_ns = source->begin_ns + (source->clock == SOURCE_BOOT_CLOCK ? boot_ns : 0),
        .has_timeline = true,
    };
    identify(input, process.recording);
    return process;
}

static void write_command(const char *command)
{
    char *words = string_format("%s ", command);
    size_t length = strlen(words);
    for (char *blank = words; (blank = strchr(blank, ' '));)
        *blank++ = '\0';
    import_property("command", (struct text){words, length});
    free(words);
}

static char *write_recording(void *self, int descriptor)
{
    const struct standalone *standalone = self;
    struct import_source *source = &standalone->input->source;
    char *error = import_start(descriptor, &standalone->process, NULL);
    if (error)
        return error;
    import_property("origin", text_of("imported"));
    import_property("version", text_of(PMTAP_VERSION));
    import_property("run_id", text_of(standalone->run_id));
    if (source->host_name)
        import_property("host", text_of(source->host_name));
    if (source->command)
        write_command(source->command);
    const pmtap_host *host = import_host(source->backend, import_emit);
    input_describe(standalone->input, host, source->row_count, 0, UINT64_MAX);
    error = source_emit(source, &(struct source_target){.host = host, .shift_ns = LEAD_NS});
    return error ? error : import_finish();
}

static bool is_copy(const struct import_source *a, const struct import_source *b)
{
    return a->row_count == b->row_count && a->begin_ns == b->begin_ns && a->end_ns == b->end_ns &&
           a->devices->number == b->devices->number && (a->pid == b->pid || !a->pid || !b->pid);
}

/* Such as a directory and a file in it, or one capture's op_summary and kernel_details. */
static void refuse_copy(const struct inputs *inputs, size_t index, struct import_outcome *outcome)
{
    const struct input *input = inputs->items[index];
    size_t other = 0;
    while (other < index && !is_copy(&inputs->items[other]->source, &input->source))
        other++;
    if (other == index)
        return;
    char *message =
        string_format("%s has the same kernels as %s, which would count twice; name one of them",
                      input->path, inputs->items[other]->path);
    outcome_add_error(outcome, text_printable(text_of(message)));
    free(message);
}

void import_standalone(const struct inputs *inputs, const char *directory,
                       struct import_outcome *outcome)
{
    uint32_t run = 0;
    uint64_t last_ns = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        uint8_t id[PMTAP_RECORDING_ID_SIZE];
        refuse_copy(inputs, i, outcome);
        identify(inputs->items[i], id);
        run += pmtap_checksum(id, sizeof id);
        if (inputs->items[i]->source.clock == SOURCE_BOOT_CLOCK)
            last_ns = larger(last_ns, inputs->items[i]->source.end_ns);
    }
    uint64_t boot_ns = capped_difference(pmtap_realtime_ns(), last_ns);
    char *run_id = string_format("%08" PRIx32, run);
    for (size_t i = 0; i < inputs->count && !outcome->errors.count; i++) {
        struct input *input = inputs->items[i];
        struct standalone standalone = {input, process_of(input, boot_ns), run_id};
        const uint8_t *id = standalone.process.recording;
        char *name =
            string_format("%s-%08" PRIx32 "-imported" RECORDING_EXTENSION, input->source.backend,
                          pmtap_checksum(id, PMTAP_RECORDING_ID_SIZE));
        publish(&(struct publication){directory, name, id, &standalone, write_recording}, outcome);
        free(name);
    }
    free(run_id);
}
