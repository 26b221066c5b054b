#include "system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sync.h"

/* The same on every architecture, and newer than many systems' headers. */
enum { SYSCALL_PIDFD_OPEN = 434, SYSCALL_CLOSE_RANGE = 436, SYSCALL_PIDFD_GETFD = 438 };
enum { UNSHARE_FIRST = 2 };

static PMTAP_THREAD_LOCAL bool has_own_descriptors;
static uint64_t stderr_identity;

/* Raw calls are no cancellation points, and a race detector that takes all threads to share one
 * descriptor table does not see them. */
static int open_raw(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666);
}

static void close_raw(long descriptor)
{
    syscall(SYS_close, descriptor);
}

long pmtap_read_text(const char *path, char *text, size_t size)
{
    long length = 0;
    text[0] = '\0';
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    int error = 0;
    for (ssize_t got = 1; got != 0 && !error && (size_t)length < size - 1;) {
        got = read(descriptor, text + length, size - 1 - (size_t)length);
        if (got > 0)
            length += got;
        else if (got < 0 && errno != EINTR)
            error = errno;
    }
    close(descriptor);
    text[length] = '\0';
    errno = error;
    return error ? -1 : length;
}

bool pmtap_absolute_path(const char *path, char absolute[PMTAP_PATH_SIZE])
{
    const char *home = secure_getenv("HOME");
    int length;
    if (home && home[0] == '/' && strncmp(path, "~/", 2) == 0) {
        length = snprintf(absolute, PMTAP_PATH_SIZE, "%s%s", home, path + 1);
    } else if (path[0] != '/' && getcwd(absolute, PMTAP_PATH_SIZE)) {
        length = absolute[1] ? (int)strlen(absolute) : 0;
        length += snprintf(absolute + length, PMTAP_PATH_SIZE - (size_t)length, "/%s", path);
    } else {
        length = snprintf(absolute, PMTAP_PATH_SIZE, "%s", path);
    }
    return length < PMTAP_PATH_SIZE;
}

int pmtap_make_directory(const char *path)
{
    char prefix[PMTAP_PATH_SIZE];
    struct stat status;
    if (snprintf(prefix, sizeof prefix, "%s", path) >= (int)sizeof prefix)
        return ENAMETOOLONG;
    for (size_t end = 1; path[end - 1]; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        prefix[end] = '\0';
        /* A directory that exists may answer mkdir with EACCES or EROFS. */
        int error = stat(prefix, &status) == 0 || mkdir(prefix, 0777) == 0 ? 0 : errno;
        if (error && error != EEXIST)
            return error;
        prefix[end] = path[end];
    }
    if (stat(path, &status) != 0)
        return errno;
    return S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
}

static uint64_t soft_limit(int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    return limit.rlim_cur;
}

int pmtap_open_high(const char *path, int flags)
{
    int low = open_raw(path, flags);
    if (low < 0)
        return -1;
    /* Past 63, a shared table would have to grow, which waits for every CPU. */
    long high =
        syscall(SYS_fcntl, low, F_DUPFD_CLOEXEC, pmtap_min(soft_limit(RLIMIT_NOFILE) - 1, 63));
    if (high < 0)
        return low;
    close_raw(low);
    return (int)high;
}

uint64_t pmtap_file_identity(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return 0;
    return ((uint64_t)status.st_dev << 40 ^ status.st_ino) << 1 | 1;
}

uint64_t pmtap_file_size_limit(void)
{
    return soft_limit(RLIMIT_FSIZE);
}

/* Before Linux 5.9: copy the table, then close each descriptor that it has room for. */
static bool unshare_by_copy(void)
{
    static const char label[] = "FDSize:";
    char status[2048];
    if (unshare(CLONE_FILES) != 0)
        return false;
    pmtap_read_text("/proc/thread-self/status", status, sizeof status);
    const char *size = strstr(status, label);
    uint64_t count = size ? strtoul(size + sizeof label - 1, NULL, 10) : soft_limit(RLIMIT_NOFILE);
    for (long descriptor = (long)pmtap_min(count, 1 << 20); descriptor-- > 0;)
        close_raw(descriptor);
    return true;
}

bool pmtap_unshare_descriptors(void)
{
    if (syscall(SYSCALL_CLOSE_RANGE, 0, ~0u, UNSHARE_FIRST) != 0 && !unshare_by_copy())
        return false;
    has_own_descriptors = true;
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        open_raw("/dev/null", O_RDWR);
    return true;
}

void pmtap_remember_stderr(void)
{
    stderr_identity = pmtap_file_identity(STDERR_FILENO);
}

static void write_without_signals(int descriptor, const char *text, size_t length)
{
    sigset_t raised, previous, pending;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    sigaddset(&raised, SIGTTOU); /* would stop a background job; blocked, it is not sent */
    pthread_sigmask(SIG_BLOCK, &raised, &previous);
    sigpending(&pending);
    long written;
    do {
        written = syscall(SYS_write, descriptor, text, length);
    } while (written < 0 && errno == EINTR);
    int ours = written >= 0 ? 0 : errno == EPIPE ? SIGPIPE : errno == EFBIG ? SIGXFSZ : 0;
    if (ours && !sigismember(&pending, ours)) {
        sigemptyset(&raised);
        sigaddset(&raised, ours);
        syscall(SYS_rt_sigtimedwait, &raised, NULL, &(struct timespec){0, 0}, _NSIG / 8);
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

/* Nobody may be reading a pipe that is full, so that is waited for only briefly, and only once. */
static bool can_write(int descriptor)
{
    static bool has_waited;
    struct pollfd wanted = {descriptor, POLLOUT, 0};
    struct timespec patience = {0, pmtap_load(&has_waited) ? 0 : 200000000};
    if (syscall(SYS_ppoll, &wanted, 1, &patience, NULL, 0) > 0)
        return true;
    pmtap_store(&has_waited, true);
    return false;
}

bool pmtap_write_stderr(const char *text, size_t length)
{
    long descriptor = STDERR_FILENO;
    if (has_own_descriptors) {
        /* Borrow it: a kept copy would hold a pipe open after the application closed it. */
        long process = syscall(SYSCALL_PIDFD_OPEN, getpid(), 0);
        descriptor = syscall(SYSCALL_PIDFD_GETFD, process, STDERR_FILENO, 0);
        close_raw(process);
        if (descriptor < 0)
            return false;
    }
    bool is_same = stderr_identity && pmtap_file_identity((int)descriptor) == stderr_identity;
    bool is_full = is_same && !can_write((int)descriptor);
    if (is_same && !is_full)
        write_without_signals((int)descriptor, text, length);
    if (has_own_descriptors)
        close_raw(descriptor);
    return !is_full;
}

bool pmtap_seems_in_signal_handler(void)
{
    sigset_t blocked;
    struct sigaction action;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(&blocked, number) == 1 && sigaction(number, NULL, &action) == 0 &&
            action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
            return true;
    }
    return false;
}

const char *pmtap_error_text(int error)
{
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 32
    const char *untranslated = strerrordesc_np(error); /* translating may allocate */
    return untranslated ? untranslated : "Unknown error";
#else
    return strerror(error);
#endif
}

uint32_t pmtap_thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

void *pmtap_load_library(const char *path, int flags, const char **error)
{
    void *(*load)(const char *, int);
    *(void **)&load = dlsym(RTLD_DEFAULT, "dlopen");
    void *library = load ? load(path, flags) : NULL;
    if (!library) {
        *error = dlerror();
        if (!load || !*error)
            *error = "a static program cannot load plugins; link them in with pmtap_init_ex";
    }
    return library;
}
