/* Makes each call of pmtap.h, as its twins in the other languages do. The argument names the
 * function that starts the recording, if any. */
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <pmtap.hpp>

int main(int, char **arguments)
{
    if (std::strcmp(arguments[1], "init") == 0)
        std::printf("%d\n", pmtap_init("settings.conf"));
    if (std::strcmp(arguments[1], "init_ex") == 0) {
        pmtap_setup setup = pmtap_setup();
        setup.size = sizeof setup;
        setup.config_text = "output = out\nbackends = none\narena_dir = none";
        std::printf("%d\n", pmtap_init_ex(&setup));
    }
    pmtap_set_rank(2, 3);
    const pmtap_id handle = pmtap_region("handle");
    const pmtap_span flight = pmtap_span_begin("flight");

    pmtap_begin("outer");
    const pmtap_path context = pmtap_context();
    pmtap_tag_int("number", -5000000000);
    pmtap_tag_str("text", " a b");
    pmtap_count("items", 10.5);
    pmtap_enter(handle);
    pmtap_leave(pmtap_region_n("handle!", 6));
    pmtap_end("outer");

    pmtap_begin_in(context, "named");
    pmtap_end_n("named!", 5);
    pmtap_enter_in(context, handle);
    pmtap_leave(handle);
    pmtap_span_end(flight);
    for (const double level : {1.0, 2.0, 3.5, 4.0})
        pmtap_gauge("level", level);
    pmtap_mark("here");
    pmtap_step();

    pmtap_pause();
    pmtap_begin_n("paused!", 6);
    pmtap_end("paused");
    pmtap_resume();
    pmtap_mark("again");

    pmtap_totals totals;
    if (pmtap_read("outer", "items", &totals) == PMTAP_OK)
        std::printf("%d %.1f\n", static_cast<int>(totals.calls), totals.value);
    if (pmtap_read("handle", nullptr, &totals) == PMTAP_OK)
        std::printf("%d\n", static_cast<int>(totals.calls));
    std::printf("%d\n", pmtap_flush());
    std::printf("%d\n", pmtap_finalize());
    pmtap_mark("too late");
}
