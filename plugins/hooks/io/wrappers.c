/* The wrappers of table.h, and the stdio functions that do not fit it. */
#include "call.h"

#include <aio.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

/* -1 for a null stream, and for one in memory. */
static inline int descriptor_of(FILE *stream)
{
    int saved_errno = errno, descriptor = stream ? fileno_unlocked(stream) : -1;
    errno = saved_errno;
    return descriptor;
}

static inline int descriptor_of_list(DIR *list)
{
    return list ? dirfd(list) : -1;
}

#define STREAM descriptor_of(stream)

#define ON(name, symbol, traits, type, parameters, arguments, descriptor, bytes) \
    FUNCTION(name, symbol, traits);                                              \
    WRAPPER(type, symbol, parameters)                                            \
    {                                                                            \
        struct call call;                                                        \
        if (!call_begin_on(&call, &function_##symbol, descriptor))               \
            return FORWARD(symbol, arguments);                                   \
        type result = FORWARD(symbol, arguments);                                \
        call_end(&call, (int64_t)(bytes));                                       \
        return result;                                                           \
    }

#define AROUND(name, symbol, type, parameters, arguments, begin, end) \
    FUNCTION(name, symbol, OTHER);                                    \
    WRAPPER(type, symbol, parameters)                                 \
    {                                                                 \
        struct call call;                                             \
        struct function *function = &function_##symbol;               \
        if (!(begin))                                                 \
            return FORWARD(symbol, arguments);                        \
        type result = FORWARD(symbol, arguments);                     \
        end;                                                          \
        return result;                                                \
    }

#define NAMED(name, symbol, parameters, arguments, directory, path)               \
    AROUND(name, symbol, int, parameters, arguments, call_begin(&call, function), \
           call_end_named(&call, result != 0, directory, path))
#define OPENS(name, symbol, type, parameters, arguments, descriptor, directory, path) \
    AROUND(name, symbol, type, parameters, arguments, call_begin(&call, function),    \
           call_end_open(&call, descriptor, directory, path))
#define CLOSES(name, symbol, parameters, arguments, descriptor) \
    AROUND(name, symbol, int, parameters, arguments,            \
           call_begin_close(&call, function, descriptor), call_end(&call, 0))
#define COPIES(name, symbol, parameters, arguments)      \
    AROUND(name, symbol, ssize_t, parameters, arguments, \
           call_begin_copy(&call, function, from, to), call_end(&call, result))

#include "table.h"

static bool begin_reopen(struct call *call, struct function *function, FILE *stream)
{
    descriptor_forget(STREAM);
    return call_begin(call, function);
}

#define REOPENS(symbol)                                                               \
    AROUND(fopen, symbol, FILE *, (const char *path, const char *mode, FILE *stream), \
           (path, mode, stream), begin_reopen(&call, function, stream),               \
           call_end_open(&call, descriptor_of(result), AT_FDCWD, path))

REOPENS(freopen)
REOPENS(freopen64)

/* Only the stream's position tells how much was read. */
#define SCANS(symbol)                                                         \
    FUNCTION(fscanf, symbol, READS | BUFFERED);                               \
    WRAPPER(int, symbol, (FILE * stream, const char *format, va_list values)) \
    {                                                                         \
        struct call call;                                                     \
        if (!call_begin_on(&call, &function_##symbol, STREAM))                \
            return NEXT(symbol)(stream, format, values);                      \
        off64_t before = position_of(stream);                                 \
        int result = NEXT(symbol)(stream, format, values);                    \
        call_end(&call, before < 0 ? 0 : position_of(stream) - before);       \
        return result;                                                        \
    }

static off64_t position_of(FILE *stream)
{
    int saved_errno = errno;
    off64_t position = ftello64(stream);
    errno = saved_errno;
    return position;
}

/* A function whose last named parameter is `format`, in terms of the one that takes a list. */
#define VARIADIC(symbol, parameters, listed_call) \
    WRAPPER(int, symbol, parameters)              \
    {                                             \
        va_list values;                           \
        va_start(values, format);                 \
        int result = listed_call;                 \
        va_end(values);                           \
        return result;                            \
    }

#define SCANNERS(prefix)                                               \
    SCANS(prefix##vfscanf)                                             \
    VARIADIC(prefix##fscanf, (FILE * stream, const char *format, ...), \
             wrap_##prefix##vfscanf(stream, format, values))           \
    VARIADIC(prefix##scanf, (const char *format, ...),                 \
             wrap_##prefix##vfscanf(stdin, format, values))

SCANNERS()
SCANNERS(__isoc99_)
#if __GLIBC_PREREQ(2, 38)
SCANNERS(__isoc23_)
#endif

VARIADIC(fprintf, (FILE * stream, const char *format, ...), wrap_vfprintf(stream, format, values))
VARIADIC(printf, (const char *format, ...), wrap_vfprintf(stdout, format, values))
VARIADIC(dprintf, (int fd, const char *format, ...), wrap_vdprintf(fd, format, values))
VARIADIC(__fprintf_chk, (FILE * stream, int flag, const char *format, ...),
         wrap___vfprintf_chk(stream, flag, format, values))
VARIADIC(__printf_chk, (int flag, const char *format, ...),
         wrap___vfprintf_chk(stdout, flag, format, values))
VARIADIC(__dprintf_chk, (int fd, int flag, const char *format, ...),
         wrap___vdprintf_chk(fd, flag, format, values))

WRAPPER(int, vprintf, (const char *format, va_list values))
{
    return wrap_vfprintf(stdout, format, values);
}

WRAPPER(int, __vprintf_chk, (int flag, const char *format, va_list values))
{
    return wrap___vfprintf_chk(stdout, flag, format, values);
}
