#include "witness.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "require.h"

#ifdef __aarch64__
enum { ASK_FOR_REGISTER = 2 };
#else
enum { ASK_FOR_REGISTER = 0 };
#endif

int pin_instructions(bool with_kernel)
{
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = PERF_TYPE_HARDWARE,
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .config1 = ASK_FOR_REGISTER,
        .pinned = 1,
        .exclude_kernel = !with_kernel,
        .exclude_hv = 1,
    };
    uint64_t count;
    const int counter = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    if (counter < 0 || read(counter, &count, sizeof count) == sizeof count)
        return counter;
    close(counter);
    return -1;
}

uint64_t read_pinned(int counter)
{
    uint64_t count = 0;
    require(read(counter, &count, sizeof count) == sizeof count, "a pinned counter");
    return count;
}

bool offers_registers(void)
{
    const size_t size = (size_t)getpagesize();
    const int counter = pin_instructions(false);
    struct perf_event_mmap_page *page = mmap(NULL, size, PROT_READ, MAP_SHARED, counter, 0);
    const bool is_offered =
        page != MAP_FAILED && page->cap_user_rdpmc && page->cap_user_time && page->index;
    if (page != MAP_FAILED)
        munmap(page, size);
    close(counter);
    return is_offered;
}

long count_reads(void)
{
    static _Thread_local long own;
    char text[512] = "";
    const int file = open("/proc/thread-self/io", O_RDONLY);
    const char *line = read(file, text, sizeof text - 1) > 0 ? strstr(text, "syscr:") : NULL;
    require(line, "/proc/thread-self/io");
    close(file);
    return strtol(line + strlen("syscr:"), NULL, 10) - own++;
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define UNLESS_EQUAL_SKIP(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

static void install(struct sock_filter *filter, size_t bytes)
{
    const struct sock_fprog program = {(unsigned short)(bytes / sizeof *filter), filter};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0,
            "seccomp");
}

void forbid_system_calls(void)
{
    struct sock_filter filter[] = {
        LOAD(nr),
        UNLESS_EQUAL_SKIP(SYS_exit, 1),
        RETURN(SECCOMP_RET_ALLOW),
        RETURN(SECCOMP_RET_KILL_PROCESS),
    };
    install(filter, sizeof filter);
}

void refuse_counter_pages(void)
{
    struct sock_filter filter[] = {
        LOAD(nr),
        UNLESS_EQUAL_SKIP(SYS_mmap, 5),
        LOAD(args[2]),
        UNLESS_EQUAL_SKIP(PROT_READ, 3),
        LOAD(args[3]),
        UNLESS_EQUAL_SKIP(MAP_SHARED, 1),
        RETURN(SECCOMP_RET_ERRNO | EPERM),
        RETURN(SECCOMP_RET_ALLOW),
    };
    install(filter, sizeof filter);
}
