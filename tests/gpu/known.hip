// Work whose launches, bytes, operations and times are known. It prints them as "NAME VALUE".
// Built with -DPMTAP_DISABLE, it is an unmodified program.
#include <hip/hip_runtime.h>
#include <pmtap.h>

#include <cstdio>
#include <cstdlib>

#define MUST(call)                                                                  \
    do {                                                                            \
        hipError_t error = (call);                                                  \
        if (error != hipSuccess) {                                                  \
            std::fprintf(stderr, "known: %s: %s\n", #call, hipGetErrorName(error)); \
            std::exit(1);                                                           \
        }                                                                           \
    } while (0)

// The arrays are far larger than any cache.
constexpr size_t ARRAY_BYTES = size_t{1} << 30, UPLOAD_BYTES = size_t{64} << 20;
constexpr int STEPS = 24, THREADS = 256, FMA_BLOCKS = 8192, FMA_ROUNDS = 100000;

__global__ void copy_words(const float4 *from, float4 *to)
{
    size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    to[i] = from[i];
}

__global__ void multiply_add(double *out, double factor)
{
    double x = __longlong_as_double(threadIdx.x);
    for (int i = 0; i < FMA_ROUNDS; i++)
        x = fma(x, factor, 0.5);
    out[threadIdx.x] = x;
}

static double timed_multiply_add(double *out, hipEvent_t before, hipEvent_t after)
{
    float ms;
    MUST(hipEventRecord(before));
    multiply_add<<<FMA_BLOCKS, THREADS>>>(out, 0.5);
    MUST(hipEventRecord(after));
    MUST(hipEventSynchronize(after));
    MUST(hipEventElapsedTime(&ms, before, after));
    return ms * 1e6;
}

int main()
{
    float4 *from, *to;
    void *pinned;
    hipEvent_t before, after;
    double event_ns = 0;
    pmtap_begin("prepare");
    MUST(hipMalloc(&from, ARRAY_BYTES));
    MUST(hipMalloc(&to, ARRAY_BYTES));
    MUST(hipHostMalloc(&pinned, UPLOAD_BYTES));
    MUST(hipEventCreate(&before));
    MUST(hipEventCreate(&after));
    pmtap_end("prepare");
    for (int step = 0; step < STEPS; step++) {
        pmtap_begin("upload");
        MUST(hipMemcpy(from, pinned, UPLOAD_BYTES, hipMemcpyHostToDevice));
        pmtap_end("upload");
        pmtap_begin("stream");
        copy_words<<<ARRAY_BYTES / sizeof(float4) / THREADS, THREADS>>>(from, to);
        pmtap_end("stream");
        pmtap_begin("compute");
        event_ns += timed_multiply_add(reinterpret_cast<double *>(to), before, after);
        pmtap_end("compute");
        pmtap_step();
    }
    MUST(hipDeviceSynchronize());
    std::printf("steps %d\nevent_ns %.0f\ncopy_bytes %zu\nupload_bytes %zu\nflops %.0f\n", STEPS,
                event_ns, ARRAY_BYTES * STEPS, UPLOAD_BYTES * STEPS,
                2.0 * FMA_BLOCKS * THREADS * FMA_ROUNDS * STEPS);
}
