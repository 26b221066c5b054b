// Work whose launches, bytes, operations and times are known. It prints them as "NAME VALUE".
// Built with -DPMTAP_DISABLE, it is an unmodified program.
//
//     known [steps | launches COUNT | late | worker | reset | unsynchronised | fork | killed |
//     rival]
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <pmtap.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#define MUST(call)                                                                   \
    do {                                                                             \
        cudaError_t error = (call);                                                  \
        if (error != cudaSuccess) {                                                  \
            std::fprintf(stderr, "known: %s: %s\n", #call, cudaGetErrorName(error)); \
            std::exit(1);                                                            \
        }                                                                            \
    } while (0)

// The arrays are far larger than any cache.
constexpr size_t ARRAY_BYTES = size_t{1} << 30, UPLOAD_BYTES = size_t{8} << 20;
constexpr int STEPS = 8, THREADS = 256, FMA_BLOCKS = 8192, FMA_ROUNDS = 20000;
constexpr int GRAPH_NODES = 3, WORKER_LAUNCHES = 5;

template <typename Word> __global__ void copy_words(const Word *from, Word *to)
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

__global__ void multiply_add_floats(float *out, float factor)
{
    float x = __int_as_float(threadIdx.x);
    for (int i = 0; i < FMA_ROUNDS; i++)
        x = fmaf(x, factor, 0.5f);
    out[threadIdx.x] = x;
}

__global__ void graph_node()
{
}

__global__ void on_worker()
{
}

__global__ void nothing()
{
}

static void *from, *to, *pinned;
static cudaStream_t stream;
static cudaGraphExec_t graph;

static void launch_multiply_add()
{
    multiply_add<<<FMA_BLOCKS, THREADS, 0, stream>>>(static_cast<double *>(to), 0.999);
    MUST(cudaGetLastError());
}

static void launch_copy()
{
    copy_words<<<ARRAY_BYTES / sizeof(float4) / THREADS, THREADS, 0, stream>>>(
        static_cast<float4 *>(from), static_cast<float4 *>(to));
    MUST(cudaGetLastError());
}

// Loading a kernel at its first launch would fall between the events.
static void prepare()
{
    PMTAP_SCOPE("prepare");
    cudaFuncAttributes unused;
    cudaGraph_t captured;
    MUST(cudaMalloc(&from, ARRAY_BYTES));
    MUST(cudaMalloc(&to, ARRAY_BYTES));
    MUST(cudaMallocHost(&pinned, UPLOAD_BYTES));
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    MUST(cudaFuncGetAttributes(&unused, multiply_add));
    MUST(cudaMemsetAsync(from, 0x5a, ARRAY_BYTES, stream));
    nothing<<<1, 1, 0, stream>>>();
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < GRAPH_NODES; i++)
        graph_node<<<1, 1, 0, stream>>>();
    MUST(cudaStreamEndCapture(stream, &captured));
    MUST(cudaGraphInstantiate(&graph, captured, 0));
    MUST(cudaStreamSynchronize(stream));
}

static void work_on_thread(pmtap_path context)
{
    pmtap_begin_in(context, "worker");
    for (int i = 0; i < WORKER_LAUNCHES; i++)
        on_worker<<<1, 1, 0, cudaStreamPerThread>>>();
    MUST(cudaStreamSynchronize(cudaStreamPerThread));
    pmtap_end("worker");
}

// Each region returns before its work is done. Returns the milliseconds of multiply_add.
static float step(cudaEvent_t before, cudaEvent_t after)
{
    PMTAP_SCOPE("step");
    PMTAP_BEGIN("upload");
    MUST(cudaMemcpyAsync(from, pinned, UPLOAD_BYTES, cudaMemcpyHostToDevice, stream));
    PMTAP_END("upload");
    PMTAP_BEGIN("stream");
    launch_copy();
    launch_copy();
    PMTAP_END("stream");
    PMTAP_BEGIN("compute");
    MUST(cudaEventRecord(before, stream));
    launch_multiply_add();
    MUST(cudaEventRecord(after, stream));
    PMTAP_END("compute");
    PMTAP_BEGIN("floats");
    multiply_add_floats<<<FMA_BLOCKS, THREADS, 0, stream>>>(static_cast<float *>(to), 0.999f);
    PMTAP_END("floats");
    PMTAP_BEGIN("graph");
    MUST(cudaGraphLaunch(graph, stream));
    PMTAP_END("graph");
    PMTAP_BEGIN("wait");
    MUST(cudaStreamSynchronize(stream));
    PMTAP_END("wait");
    std::thread(work_on_thread, pmtap_context()).join();
    PMTAP_BEGIN("host");
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    PMTAP_END("host");
    float milliseconds;
    MUST(cudaEventElapsedTime(&milliseconds, before, after));
    return milliseconds;
}

static void run_steps()
{
    cudaEvent_t before, after;
    MUST(cudaEventCreate(&before));
    MUST(cudaEventCreate(&after));
    double milliseconds = 0;
    for (int i = 0; i < STEPS; i++) {
        milliseconds += step(before, after);
        pmtap_step();
    }
    unsigned char last;
    MUST(cudaMemcpy(&last, static_cast<char *>(to) + ARRAY_BYTES - 1, 1, cudaMemcpyDeviceToHost));
    if (last != 0x5a)
        MUST(cudaErrorUnknown);
    std::printf("steps %d\ncopy_bytes %zu\nupload_bytes %zu\nfused %.0f\nevent_ns %.0f\n", STEPS,
                ARRAY_BYTES, UPLOAD_BYTES, 1.0 * FMA_BLOCKS * THREADS * FMA_ROUNDS,
                milliseconds * 1e6);
}

// The least of several rounds, each of `count` empty kernels.
static void time_launches(int count)
{
    constexpr int ROUNDS = 5;
    double least = 1e300;
    for (int round = 0; round < ROUNDS; round++) {
        PMTAP_SCOPE("launches");
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < count; i++)
            nothing<<<1, 1, 0, stream>>>();
        MUST(cudaStreamSynchronize(stream));
        std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
        least = std::min(least, taken.count() / count);
    }
    std::printf("launches %d\nlaunch_ns %.0f\n", ROUNDS * count + 1, least);
}

static void in_child(void (*work)())
{
    int status = 1;
    pid_t child = fork();
    if (child == 0) {
        work();
        std::exit(0);
    }
    waitpid(child, &status, 0);
    if (status != 0)
        MUST(cudaErrorUnknown);
}

// Both would fail if pmtap had started CUDA.
static void start_cuda_in_children()
{
    PMTAP_SCOPE("children");
    in_child([] {
        nothing<<<1, 1>>>();
        MUST(cudaDeviceSynchronize());
    });
    in_child([] {
        int count;
        setenv("CUDA_VISIBLE_DEVICES", "", true);
        if (cudaGetDeviceCount(&count) != cudaErrorNoDevice)
            MUST(cudaErrorUnknown);
    });
}

// Takes CUPTI's one subscription first, as another profiler would.
static void subscribe()
{
    std::string name = "libcupti.so." + std::to_string(CUDART_VERSION / 1000);
    void *library = dlopen(name.c_str(), RTLD_NOW), *subscriber;
    using Callback = void (*)();
    auto call = reinterpret_cast<int (*)(void **, Callback, void *)>(
        library ? dlsym(library, "cuptiSubscribe") : nullptr);
    if (!call || call(
                     &subscriber, [] {}, nullptr) != 0)
        MUST(cudaErrorSharedObjectInitFailed);
}

int main(int argc, char **argv)
{
    std::string mode = argc > 1 ? argv[1] : "steps";
    if (mode == "rival")
        subscribe();
    if (mode == "worker")
        start_cuda_in_children();
    if (mode == "late")
        MUST(cudaFree(nullptr));
    prepare();
    if (mode == "steps") {
        run_steps();
        return 0;
    }
    if (mode == "launches" && argc > 2) {
        time_launches(std::atoi(argv[2]));
        return 0;
    }
    PMTAP_SCOPE("last");
    launch_multiply_add();
    if (mode == "fork")
        in_child([] {});
    if (mode != "unsynchronised")
        MUST(cudaStreamSynchronize(stream));
    if (mode == "reset") {
        MUST(cudaDeviceReset());
        nothing<<<1, 1>>>();
        MUST(cudaDeviceSynchronize());
    }
    if (mode == "killed") {
        std::this_thread::sleep_for(std::chrono::seconds(1));
        std::raise(SIGKILL);
    }
}
