/* Wrappers that follow descriptors and processes, or that notice bytes which move unseen. */
#include "call.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The same on all CPUs, and missing from older headers. */
enum { SYSCALL_IO_URING_SETUP = 425, SYSCALL_CLOSE_RANGE = 436 };

/* The path of O_TMPFILE is a directory's. */
#define OPENS(symbol, parameters, arguments, directory)                         \
    FUNCTION(open, symbol, OTHER);                                              \
    WRAPPER(int, symbol, parameters)                                            \
    {                                                                           \
        struct call call;                                                       \
        bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;                     \
        va_list rest;                                                           \
        va_start(rest, flags);                                                  \
        mode_t mode = flags & O_CREAT || is_unnamed ? va_arg(rest, mode_t) : 0; \
        va_end(rest);                                                           \
        if (!call_begin(&call, &function_##symbol))                             \
            return FORWARD(symbol, arguments);                                  \
        int result = FORWARD(symbol, arguments);                                \
        call_end_open(&call, result, directory, is_unnamed ? NULL : path);      \
        return result;                                                          \
    }

OPENS(open, (const char *path, int flags, ...), (path, flags, mode), AT_FDCWD)
OPENS(open64, (const char *path, int flags, ...), (path, flags, mode), AT_FDCWD)
OPENS(openat, (int fd, const char *path, int flags, ...), (fd, path, flags, mode), fd)
OPENS(openat64, (int fd, const char *path, int flags, ...), (fd, path, flags, mode), fd)

/* Not recorded: it calls the real function, and then does something about its `result`. */
#define FOLLOWS(symbol, parameters, arguments, afterwards) \
    FUNCTION(symbol, symbol, OTHER);                       \
    WRAPPER(int, symbol, parameters)                       \
    {                                                      \
        int result = FORWARD(symbol, arguments);           \
        afterwards;                                        \
        return result;                                     \
    }

FOLLOWS(dup, (int from), (from), descriptor_copy(from, result))
FOLLOWS(dup2, (int from, int to), (from, to), descriptor_copy(from, result))
FOLLOWS(dup3, (int from, int to, int flags), (from, to, flags), descriptor_copy(from, result))
FOLLOWS(lio_listio, (int mode, void *jobs, int count, void *event), (mode, jobs, count, event),
        call_note_unseen(PMTAP_UNSEEN_AIO))
FOLLOWS(lio_listio64, (int mode, void *jobs, int count, void *event), (mode, jobs, count, event),
        call_note_unseen(PMTAP_UNSEEN_AIO))

#define CONTROLS(symbol)                                              \
    FUNCTION(symbol, symbol, OTHER);                                  \
    WRAPPER(int, symbol, (int fd, int command, ...))                  \
    {                                                                 \
        va_list rest;                                                 \
        va_start(rest, command);                                      \
        int result = NEXT(symbol)(fd, command, va_arg(rest, void *)); \
        va_end(rest);                                                 \
        if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)         \
            descriptor_copy(fd, result);                              \
        return result;                                                \
    }

CONTROLS(fcntl)
CONTROLS(fcntl64)

#if __GLIBC_PREREQ(2, 34)
FOLLOWS(close_range, (unsigned first, unsigned last, int flags), (first, last, flags),
        descriptors_forget(first, last))

FUNCTION(closefrom, closefrom, OTHER);
WRAPPER(void, closefrom, (int first))
{
    NEXT(closefrom)(first);
    descriptors_forget(first < 0 ? 0 : (unsigned)first, ~0u);
}
#endif

static bool begin_mapping(struct call *call, struct function *function, int flags, int fd)
{
    if (flags & MAP_ANONYMOUS || fd < 0)
        return false;
    if (call_begin_on(call, function, fd))
        return true;
    if (process_admits() && descriptor_is_ring(fd))
        call_note_unseen(PMTAP_UNSEEN_URING);
    return false;
}

#define MAPS(symbol, offset_type)                                                       \
    FUNCTION(mmap, symbol, PMTAP_UNSEEN_MMAP);                                          \
    WRAPPER(void *, symbol,                                                             \
            (void *at, size_t size, int access, int flags, int fd, offset_type offset)) \
    {                                                                                   \
        struct call call;                                                               \
        bool is_recorded = begin_mapping(&call, &function_##symbol, flags, fd);         \
        void *result = NEXT(symbol)(at, size, access, flags, fd, offset);               \
        if (is_recorded && result != MAP_FAILED)                                        \
            call_end(&call, 0);                                                         \
        return result;                                                                  \
    }

MAPS(mmap, off_t)
MAPS(mmap64, off64_t)

/* pmtap's threads close descriptors of their own this way, before they can be told from others. */
static void notice_system_call(long number, const long *words)
{
    if (number == SYS_io_submit && process_admits())
        call_note_unseen(PMTAP_UNSEEN_AIO);
    else if (number == SYSCALL_IO_URING_SETUP && process_admits())
        call_note_unseen(PMTAP_UNSEEN_URING);
    else if (number == SYS_close && pmtap_hook_files())
        descriptor_forget((int)words[0]);
    else if (number == SYSCALL_CLOSE_RANGE && !words[2])
        descriptors_forget((unsigned)words[0], (unsigned)words[1]);
}

/* Like the real one, it passes six words on, however many it was given. */
FUNCTION(syscall, syscall, OTHER);
__attribute__((no_sanitize("address"))) WRAPPER(long, syscall, (long number, ...))
{
    long words[6];
    va_list rest;
    va_start(rest, number);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    notice_system_call(number, words);
    return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

/* These skip the exit handlers. */
#define LEAVES(type, symbol, parameters, arguments) \
    FUNCTION(symbol, symbol, OTHER);                \
    WRAPPER(type, symbol, parameters)               \
    {                                               \
        process_settle();                           \
        return FORWARD(symbol, arguments);          \
    }

LEAVES(int, execve, (const char *path, char **words, char **variables), (path, words, variables))
LEAVES(int, execv, (const char *path, char **words), (path, words))
LEAVES(int, execvp, (const char *path, char **words), (path, words))

#define EXITS(symbol)                   \
    FUNCTION(symbol, symbol, OTHER);    \
    WRAPPER(void, symbol, (int status)) \
    {                                   \
        process_settle();               \
        NEXT(symbol)(status);           \
    }

EXITS(_exit)
EXITS(_Exit)

#if defined(__x86_64__) || defined(__aarch64__)
FUNCTION(vfork, vfork, OTHER);

__attribute__((used)) code before_vfork(void);

code before_vfork(void)
{
    if (!process_is_borrowed())
        process_vforked_by = getpid();
    return function_next(&function_vfork);
}

/* The child would return through a wrapper's frame and ruin it, so this jumps to the real one. */
__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl vfork\n"
        ".type vfork, %function\n"
        "vfork:\n"
#if defined(__x86_64__)
        "endbr64\n"
        "push %rax\n"
        "call before_vfork\n"
        "pop %rcx\n"
        "jmp *%rax\n"
#else
        "hint 34\n" /* bti c */
        "stp x29, x30, [sp, -16]!\n"
        "bl before_vfork\n"
        "ldp x29, x30, [sp], 16\n"
        "mov x16, x0\n"
        "br x16\n"
#endif
        ".size vfork, . - vfork\n"
        ".popsection");
#else
WRAPPER(pid_t, vfork, (void))
{
    return fork();
}
#endif
