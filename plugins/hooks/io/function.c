#include "function.h"

#include <dlfcn.h>
#include <errno.h>

extern struct function __start_io_functions[] __attribute__((visibility("hidden")));
extern struct function __stop_io_functions[] __attribute__((visibility("hidden")));

COLD code function_find(struct function *function)
{
    int saved_errno = errno;
    code next = (code)dlsym(RTLD_NEXT, function->symbol);
    function->next = next;
    errno = saved_errno;
    return next;
}

/* A first call may come where the loader's lock is not to be had, as in a signal handler. */
__attribute__((constructor)) static void find_all(void)
{
    for (struct function *each = __start_io_functions; each < __stop_io_functions; each++)
        if (!function_next(each))
            dlerror();
}
