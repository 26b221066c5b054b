/* An application of version 1.0, with every name of pmtap.h. Its argument says how it starts. */
#include <pmtap.h>
#include <stdio.h>
#include <string.h>

#if PMTAP_VERSION_MAJOR != 1 || PMTAP_VERSION_NUMBER < 1000000
#error "not version 1"
#endif

static int append(void *file, const void *bytes, size_t length)
{
    return fwrite(bytes, 1, length, file) == length && fflush(file) == 0 ? 0 : 5;
}

/* What follows the struct is not zero, so a later pmtap must go by its size. */
static int embed(void)
{
    static uint64_t memory[1 << 20];
    static const pmtap_entry plugins[] = {NULL};
    struct {
        pmtap_setup setup;
        char beyond[256];
    } given;
    memset(&given, 0xff, sizeof given);
    given.setup = (pmtap_setup){.size = sizeof(pmtap_setup),
                                .config_text = "backends = none\nmax_threads = 4",
                                .memory = memory,
                                .memory_size = sizeof memory,
                                .write = append,
                                .sink = fopen("out/sink.pmtap", "wb"),
                                .plugins = plugins};
    return pmtap_init_ex(&given.setup);
}

static void nest(void)
{
    PMTAP_SCOPE("outer");
    pmtap_tag_int("number", -5000000000);
    pmtap_tag_str("text", "a b");
    for (int i = 1; i <= 3; i++) {
        PMTAP_BEGIN("launch");
        pmtap_count("items", i);
        PMTAP_END("launch");
    }
    pmtap_begin("named");
    pmtap_end("named");
    pmtap_begin_n("named!", 5);
    pmtap_end_n("named?", 5);
}

static void adopt(void)
{
    pmtap_id handle = pmtap_region("handle");
    pmtap_enter(handle);
    pmtap_path context = pmtap_context();
    pmtap_leave(pmtap_region_n("handles", 6));
    pmtap_begin_in(context, "named");
    pmtap_end("named");
    pmtap_enter_in(context, handle);
    pmtap_leave(handle);
}

int main(int argc, char **argv)
{
    const char *start = argc > 1 ? argv[1] : "";
    if (*start && (strcmp(start, "embedded") == 0 ? embed() : pmtap_init(start)) != PMTAP_OK)
        return 1;
    pmtap_set_rank(0, 1);
    pmtap_span flight = pmtap_span_begin("flight");
    nest();
    adopt();
    pmtap_span_end(flight);
    pmtap_gauge("level", 2.5);
    pmtap_mark("here");
    pmtap_step();
    pmtap_pause();
    PMTAP_BEGIN("paused");
    PMTAP_END("paused");
    pmtap_resume();

    pmtap_totals totals;
    if (pmtap_read("launch", "items", &totals) == PMTAP_OK)
        printf("%d calls, %g items\n", (int)totals.calls, totals.value);
    int is_versioned = strncmp(PMTAP_VERSION, "1.", 2) == 0 && PMTAP_VERSION_MINOR >= 0 &&
                       PMTAP_VERSION_PATCH >= 0 && PMTAP_NAME_MAX >= 4096;
    return pmtap_flush() != PMTAP_OK || pmtap_finalize() != PMTAP_OK || !is_versioned;
}
