#include "import/joined_file.h"

#include "import/backdrop.h"
#include "import/writer.h"

#include <inttypes.h>
#include <stdlib.h>

/* Looks at each row on its way to the writer, of which a process has only one. */
static struct {
    const struct backdrop *backdrop;
    struct stretch life;
    uint64_t joined, outside;
} sieve;

/* The files do not say who launched a kernel, so its token names a region but no call of it. */
static int sift(const pmtap_host *host, const pmtap_record *given)
{
    pmtap_record record = *given;
    if (record.kind != PMTAP_RECORD_ACTIVITY)
        return import_emit(host, &record);
    if (record.begin_ns < sieve.life.begin || record.begin_ns > sieve.life.end) {
        sieve.outside++;
        return PMTAP_OK;
    }
    sieve.joined++;
    record.token = (uint64_t)backdrop_region_at(sieve.backdrop, record.begin_ns)
                   << PMTAP_TOKEN_CALL_BITS;
    return import_emit(host, &record);
}

static void warn(const pmtap_host *host, char *text)
{
    host->log(host, PMTAP_E_FAILED, text);
    free(text);
}

static char *write_rows(const struct fit *fit)
{
    const pmtap_host *host = import_host(fit->input->source.backend, sift);
    sieve.joined = sieve.outside = 0;
    char *error = source_emit(&fit->input->source,
                              &(struct source_target){host, fit->shift_ns, fit->devices});
    struct stretch covered = fit->stretch;
    if (fit->capture) {
        struct stretch window = backdrop_window_at(sieve.backdrop, covered.begin);
        covered = (struct stretch){window.begin, larger(window.end, covered.end)};
    }
    input_describe(fit->input, host, sieve.joined, covered.begin, covered.end);
    if (fit->has_stranger)
        warn(host,
             string_format("the device of these rows cannot be told among the recording's, so "
                           "it is shown apart and has no energy: %s",
                           fit->input->path));
    if (sieve.outside)
        warn(host, string_format("%" PRIu64 " of %" PRIu64 " rows lie outside the recording's "
                                 "time, and are left out: %s",
                                 sieve.outside, sieve.joined + sieve.outside, fit->input->path));
    return error;
}

char *joined_file_write(void *self, int descriptor)
{
    const struct joined_file *file = self;
    const struct fits *fits = file->fits;
    char *error = import_start(descriptor, &file->profile->process, file->profile);
    if (error)
        return error;
    import_property("origin", text_of("joined"));
    struct stretch all = {UINT64_MAX, 0};
    for (size_t i = 0; i < fits->count; i++) {
        struct stretch stretch = fits->items[i].stretch;
        all.begin = stretch.begin < all.begin ? stretch.begin : all.begin;
        all.end = larger(all.end, stretch.end);
    }
    struct backdrop backdrop = backdrop_read(file->recording, file->profile, all);
    sieve.backdrop = &backdrop;
    sieve.life = life_of(file->profile);
    for (size_t i = 0; i < fits->count && !error; i++)
        error = write_rows(&fits->items[i]);
    if (file->missing)
        warn(import_host(fits->items->input->source.backend, sift),
             string_format(
                 "captures that are empty or not joined, and count as time not traced: %zu",
                 file->missing));
    sieve.backdrop = NULL;
    backdrop_free(&backdrop);
    return error ? error : import_finish();
}
