/* A CUDA program for the fakes. Each argument is a call and its operands, as in "kernel k 100 8".
 * "repeat N" repeats all that follows, and "threads N" does so on N threads at once. */
#include "../../programs/heap_watch.h"
#include "../../programs/quiet_fork.h"
#include "fake.h"

#include <cupti_activity.h>
#include <dlfcn.h>
#include <pmtap.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ID(name) CUPTI_DRIVER_TRACE_CBID_##name

enum { THREAD_LIMIT = 64 };

struct command {
    char verb[32], name[64];
    uint64_t numbers[3];
    const char *kernel; /* CUPTI's names stay valid */
};

#ifdef PMTAP_SANITIZED
void *__interceptor_dlopen(const char *file, int mode);

/* The real CUPTI asks for a flag that the sanitizers refuse. */
void *dlopen(const char *file, int mode)
{
    return __interceptor_dlopen(file, mode & ~RTLD_DEEPBIND);
}
#endif

static void CUPTIAPI lend_elsewhere(uint8_t **buffer, size_t *size, size_t *most_records)
{
    static uint64_t words[8192];
    *buffer = (uint8_t *)words;
    *size = sizeof words;
    *most_records = 0;
}

static void CUPTIAPI take_elsewhere(CUcontext context, uint32_t stream, uint8_t *buffer,
                                    size_t size, size_t used)
{
    (void)context, (void)stream, (void)used;
    memset(buffer, 0, size);
}

/* As a framework's profiler does, without subscribing. */
static void take_buffers_over(void)
{
    __typeof__(cuptiActivityRegisterCallbacks) *take;
    *(void **)&take = dlsym(dlopen(FAKE_CUPTI_NAME, RTLD_NOW), "cuptiActivityRegisterCallbacks");
    take(lend_elsewhere, take_elsewhere);
}

/* The fake driver takes a second call during its first for a tool's, which would deadlock. */
static void start_driver(void)
{
    cuInit(0);
}

static bool call_cuda(const struct command *command)
{
    static const struct {
        const char *verb;
        struct fake_call call;
    } calls[] = {{"kernel", {.id = ID(cuLaunchKernel)}},
                 {"kernel_ex", {.id = ID(cuLaunchKernelEx_ptsz)}},
                 {"unheard", {.id = ID(cuCtxSynchronize)}},
                 {"failing", {.id = ID(cuLaunchKernel), .result = CUDA_ERROR_INVALID_VALUE}},
                 {"untimed", {.id = ID(cuLaunchKernel), .fate = FAKE_UNTIMED}},
                 {"reversed", {.id = ID(cuLaunchKernel), .fate = FAKE_REVERSED}},
                 {"corrupt", {.id = ID(cuLaunchKernel), .fate = FAKE_CORRUPT}},
                 {"endless", {.id = ID(cuLaunchKernel), .fate = FAKE_ENDLESS}},
                 {"graph", {.id = ID(cuGraphLaunch), .nodes = 3}},
                 {"copy", {.id = ID(cuMemcpyHtoDAsync_v2)}},
                 {"peer", {.id = ID(cuMemcpyPeerAsync)}},
                 {"memset", {.id = ID(cuMemsetD8Async)}},
                 {"capture", {.id = ID(cuStreamBeginCapture_v2)}},
                 {"end_capture", {.id = ID(cuStreamEndCapture)}}};
    static _Thread_local uint32_t next_stream = 100;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (strcmp(command->verb, calls[i].verb) != 0)
            continue;
        struct fake_call call = calls[i].call;
        call.kernel = *command->name == '-' ? NULL : command->kernel;
        call.duration_ns = command->numbers[0];
        call.bytes = command->numbers[1];
        /* Stream 0 stands for a new one each time. */
        call.stream = command->numbers[2] ? (uint32_t)command->numbers[2] : next_stream++;
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, start_driver);
        if (cuInit(0) == CUDA_SUCCESS)
            fake_cuda_call(call);
        return true;
    }
    return false;
}

static void *run(void *commands);

static void run_on_threads(struct command *rest, uint64_t count)
{
    pthread_t threads[THREAD_LIMIT];
    for (uint64_t i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run, rest);
    while (count--)
        pthread_join(threads[count], NULL);
}

/* The child launches, and exits in the usual way. */
static void fork_child(void)
{
    int status;
    pid_t child = quiet_fork();
    if (child == 0) {
        call_cuda(&(struct command){"kernel", "k", {1, 0, 7}, "in_child"});
        exit(0);
    }
    if (waitpid(child, &status, 0) < 0 || status != 0)
        exit(3);
}

static void do_other(const struct command *command, uint64_t number)
{
    const char *verb = command->verb;
    if (strcmp(verb, "cuinit") == 0)
        cuInit(0);
    else if (strcmp(verb, "is_up") == 0)
        printf("up %d\n", fake_cuda_is_up());
    else if (strcmp(verb, "device") == 0)
        fake_cuda_set_device((uint32_t)number);
    else if (strcmp(verb, "reset") == 0)
        fake_cuda_reset();
    else if (strcmp(verb, "take_over") == 0)
        take_buffers_over();
    else if (strcmp(verb, "sleep") == 0)
        usleep((useconds_t)number * 1000);
    else if (strcmp(verb, "wait") == 0)
        getchar();
    else if (strcmp(verb, "watch_heap") == 0)
        __atomic_store_n(&is_counting, 1, __ATOMIC_RELAXED);
    else if (strcmp(verb, "fork") == 0)
        fork_child();
#ifndef UNMODIFIED
    else if (strcmp(verb, "begin") == 0)
        pmtap_begin(command->name);
    else if (strcmp(verb, "end") == 0)
        pmtap_end(command->name);
    else if (strcmp(verb, "step") == 0)
        pmtap_step();
    else if (strcmp(verb, "flush") == 0)
        pmtap_flush();
    else if (strcmp(verb, "finalize") == 0)
        pmtap_finalize();
    else if (strcmp(verb, "init") == 0)
        printf("init %d\n", pmtap_init(command->name));
#endif
    else
        fake_trap("unknown command");
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the script has repeats */
static void *run(void *commands)
{
    for (struct command *command = commands; *command->verb; command++) {
        uint64_t number = strtoull(command->name, NULL, 10);
        if (strcmp(command->verb, "threads") == 0) {
            run_on_threads(command + 1, number);
            break;
        }
        if (strcmp(command->verb, "repeat") == 0) {
            while (number--)
                run(command + 1);
            break;
        }
        if (!call_cuda(command))
            do_other(command, number);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static struct command commands[256];
    for (int i = 1; i < argc; i++) {
        struct command *command = &commands[i - 1];
        char *rest = argv[i], *word = strsep(&rest, " ");
        snprintf(command->verb, sizeof command->verb, "%s", word);
        command->kernel = rest ? strsep(&rest, " ") : "-";
        snprintf(command->name, sizeof command->name, "%s", command->kernel);
        command->numbers[2] = 7;
        for (size_t n = 0; rest && n < 3; n++)
            command->numbers[n] = strtoull(strsep(&rest, " "), NULL, 10);
    }
    run(commands);
    if (__atomic_exchange_n(&is_counting, 0, __ATOMIC_RELAXED))
        printf("allocations %d\n", __atomic_load_n(&allocations, __ATOMIC_RELAXED));
}
