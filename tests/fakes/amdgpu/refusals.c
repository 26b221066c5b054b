/* Preloaded, this makes a file that holds "errno N" fail to be read, as the driver's files can. */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>

#define MARK "errno "

enum { ARGUMENTS = 6, MARK_LENGTH = sizeof MARK - 1 };

__attribute__((visibility("default"))) long syscall(long number, ...)
{
    long (*real)(long, ...), words[ARGUMENTS];
    *(void **)&real = dlsym(RTLD_NEXT, "syscall");
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < ARGUMENTS; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    const long result = real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    const char *text = (const char *)words[1];
    if (number != SYS_read || result <= MARK_LENGTH || memcmp(text, MARK, MARK_LENGTH) != 0)
        return result;
    errno = 0;
    for (long i = MARK_LENGTH; i < result && text[i] != '\n'; i++)
        errno = errno * 10 + text[i] - '0';
    return -1;
}
