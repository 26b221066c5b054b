/* The C++ runtime's demangler runs in a child process, because a symbol of 200 bytes can make it
 * print gigabytes, and it cannot be interrupted. */
#include "analysis/sampling/demangle.h"

#include "reader/map.h"
#include "reader/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LONGEST_SYMBOL = 4096,
    LONGEST_NAME = 65536,
    LONGEST_OUTER_NAME = 512,
    CPU_US_PER_SYMBOL = 100000,
    MOST_FAILURES = 10
};

typedef char *cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

static struct {
    pid_t child;
    int socket;
    unsigned failures;
    struct names symbols, names;
    struct map name_of_symbol;
} demangler;

/* libstdc++ refuses symbols of more than 1,024 bytes. What precedes their template arguments is a
 * symbol too, once its nested name is closed. */
static char *outer_name(cxa_demangle *demangle, const char *symbol)
{
    for (int length = 0; symbol[length] && length < LONGEST_OUTER_NAME; length++) {
        if (symbol[length] != 'I')
            continue;
        char *start = string_format("%.*s%s", length, symbol, symbol[2] == 'N' ? "E" : "");
        char *name = demangle(start, NULL, NULL, &(int){0});
        free(start);
        if (name) {
            string_append(&name, "<...>");
            return name;
        }
    }
    return NULL;
}

static cxa_demangle *find_demangler(void)
{
    static const char *const libraries[] = {"libstdc++.so.6", "libc++abi.so.1"};
    cxa_demangle *demangle = NULL;
    for (size_t i = 0; i < COUNT_OF(libraries) && !demangle; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_LOCAL);
        if (library)
            *(void **)&demangle = dlsym(library, "__cxa_demangle");
    }
    return demangle;
}

/* A reply is the name with its terminator; empty if there is none. */
static _Noreturn void serve(int socket)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGVTALRM, SIG_DFL);
    prctl(PR_SET_DUMPABLE, 0);
    cxa_demangle *demangle = find_demangler();
    char symbol[LONGEST_SYMBOL + 1];
    for (ssize_t length; (length = recv(socket, symbol, LONGEST_SYMBOL, 0)) > 0;) {
        symbol[length] = '\0';
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = CPU_US_PER_SYMBOL}, NULL);
        char *name = demangle ? demangle(symbol, NULL, NULL, &(int){0}) : NULL;
        if (demangle && (!name || strlen(name) >= LONGEST_NAME)) {
            free(name);
            name = outer_name(demangle, symbol);
        }
        const char *reply = name && strlen(name) < LONGEST_NAME ? name : "";
        send(socket, reply, strlen(reply) + 1, MSG_NOSIGNAL);
        free(name);
    }
    _exit(0);
}

static void stop_child(void)
{
    if (!demangler.child)
        return;
    close(demangler.socket);
    while (waitpid(demangler.child, NULL, 0) < 0 && errno == EINTR)
        continue;
    demangler.child = 0;
}

static bool start_child(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    fflush(NULL); /* ThreadSanitizer's _exit would write the child's copy of the buffers. */
    pid_t child = fork();
    close(ends[child != 0]);
    if (child == 0)
        serve(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return false;
    }
    demangler.child = child;
    demangler.socket = ends[0];
    atexit(stop_child);
    return true;
}

/* The number of the name, or 0. */
static uint32_t ask_child(struct text symbol)
{
    static char reply[LONGEST_NAME];
    ssize_t length = -1;
    if ((demangler.child || start_child()) &&
        send(demangler.socket, symbol.bytes, symbol.length, MSG_NOSIGNAL) > 0)
        while ((length = recv(demangler.socket, reply, sizeof reply, 0)) < 0 && errno == EINTR)
            continue;
    if (length <= 0) {
        demangler.failures++;
        stop_child();
    }
    return length > 1 ? names_add(&demangler.names, (struct text){reply, (size_t)length - 1}) : 0;
}

struct text demangled(struct text symbol)
{
    if (symbol.length < 3 || symbol.length > LONGEST_SYMBOL || memcmp(symbol.bytes, "_Z", 2) != 0 ||
        memchr(symbol.bytes, '\0', symbol.length))
        return symbol;
    size_t known = demangler.symbols.count;
    uint32_t number = names_add(&demangler.symbols, symbol);
    uint32_t name = map_get(&demangler.name_of_symbol, number);
    if (number > known && demangler.failures < MOST_FAILURES && (name = ask_child(symbol)))
        map_set(&demangler.name_of_symbol, number, name);
    return name ? names_text(&demangler.names, name) : symbol;
}
