/* pmtap with no heap, thread, dlopen or file of its own. The program gives it memory, settings and
 * a sink, and links its backend in.
 *
 *     cc -O2 -static -D_GNU_SOURCE -DPMTAP_PLUGIN_ENTRY=pmtap_plugin_system -I../include \
 *         embedded.c ../plugins/system/system.c ../build/lib/libpmtap.a -pthread -ldl -o embedded
 *     ./embedded > frames.pmtap
 *     pmtap report frames.pmtap
 *
 * It filters frames of a made-up signal, and its sink is standard output. */
#include <errno.h>
#include <pmtap.h>
#include <stdio.h>
#include <unistd.h>

enum { FRAMES = 200, FRAMES_PER_FLUSH = 50, SAMPLES = 4096, TAPS = 64 };

/* The name that PMTAP_PLUGIN_ENTRY gave to the system backend's entry. */
const struct pmtap_backend *pmtap_plugin_system(uint32_t host_abi_major);

/* pmtap's tables come out of this, and the rest holds the timeline between flushes. */
static unsigned char memory[1 << 20];

static float input[SAMPLES + TAPS], output[SAMPLES];

/* Could as well be a serial line or flash. Only pmtap_flush and pmtap_finalize call it. */
static int send_all(void *sink, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        const ssize_t sent = write(*(int *)sink, (const char *)bytes + done, length - done);
        if (sent < 0 && errno != EINTR)
            return errno;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return 0;
}

static int start_recording(void)
{
    static int descriptor = STDOUT_FILENO;
    static const pmtap_entry plugins[] = {pmtap_plugin_system, NULL};
    const pmtap_setup setup = {.size = sizeof setup,
                               .config_text = "backends = system\n"
                                              "when_full = drop\n",
                               .memory = memory,
                               .memory_size = sizeof memory,
                               .write = send_all,
                               .sink = &descriptor,
                               .plugins = plugins};
    return pmtap_init_ex(&setup);
}

static void acquire(int frame)
{
    PMTAP_SCOPE("acquire");
    for (int i = 0; i < SAMPLES + TAPS; i++)
        input[i] = (float)(i * (frame + 1) % 256);
}

/* A moving average. Returns its peak. */
static float filter(void)
{
    PMTAP_SCOPE("filter");
    float peak = 0;
    for (int i = 0; i < SAMPLES; i++) {
        float sum = 0;
        for (int tap = 0; tap < TAPS; tap++)
            sum += input[i + tap];
        output[i] = sum / TAPS;
        peak = output[i] > peak ? output[i] : peak;
    }
    pmtap_count("samples", SAMPLES);
    return peak;
}

int main(void)
{
    if (isatty(STDOUT_FILENO)) {
        fputs("usage: embedded > FILE.pmtap\n", stderr);
        return 2;
    }
    if (start_recording() != PMTAP_OK)
        return 1;
    for (int frame = 0; frame < FRAMES; frame++) {
        PMTAP_BEGIN("frame");
        acquire(frame);
        pmtap_gauge("peak", filter());
        PMTAP_END("frame");
        pmtap_step();
        /* Without a thread, pmtap writes and samples only when the program has time for it. */
        if ((frame + 1) % FRAMES_PER_FLUSH == 0)
            pmtap_flush();
    }
    return pmtap_finalize() == PMTAP_OK ? 0 : 1;
}
