#include "loaded.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct nth_library {
    unsigned left;
    char path[PATH_MAX];
};

/* dlopen within dl_iterate_phdr would take the loader's locks in the wrong order. */
static int copy_path(struct dl_phdr_info *object, size_t unused_size, void *argument)
{
    (void)unused_size;
    struct nth_library *library = argument;
    return library->left-- == 0 &&
           snprintf(library->path, sizeof library->path, "%s", object->dlpi_name) >= 0;
}

static bool is_ours(const void *symbol)
{
    static const char here;
    Dl_info ours, theirs;
    return dladdr(&here, &ours) && dladdr(symbol, &theirs) && ours.dli_fbase == theirs.dli_fbase;
}

static void *in_any_library(const char *name)
{
    void *symbol = NULL;
    struct nth_library library;
    for (unsigned i = 1; !symbol && (library.left = i, dl_iterate_phdr(copy_path, &library)); i++) {
        void *handle = dlopen(library.path, RTLD_LAZY | RTLD_NOLOAD);
        symbol = handle ? dlsym(handle, name) : NULL;
        symbol = symbol && !is_ours(symbol) ? symbol : NULL;
        if (handle && !symbol) /* one that is used must stay */
            dlclose(handle);
    }
    return symbol;
}

void *loaded_symbol(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    symbol = symbol ? symbol : in_any_library(name);
    dlerror();
    return symbol;
}

void *loaded_variable(const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    return symbol ? symbol : loaded_symbol(name);
}

void *loaded_fortran_symbol(void *(*find)(const char *), const char *name)
{
    static const char *const endings[] = {"_", "__", ""};
    char spelt[LOADED_NAME_SIZE];
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        snprintf(spelt, sizeof spelt, "%s%s", name, endings[i]);
        void *symbol = find(spelt);
        if (symbol)
            return symbol;
    }
    for (char *letter = spelt; *letter; letter++)
        *letter = (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
    return find(spelt);
}

void loaded_complain(const char *format, ...)
{
    char line[1024] = "pmtap: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    length = strlen(line);
    line[length++] = '\n';

    /* A closed pipe must not kill the program. */
    sigset_t broken_pipe, mask;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &mask);
    if (write(STDERR_FILENO, line, length) < 0 && !sigismember(&mask, SIGPIPE))
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}
