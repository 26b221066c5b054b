/* The functions that the hook stands in for, and the way to the real ones. */
#ifndef PMTAP_IO_FUNCTION_H
#define PMTAP_IO_FUNCTION_H

#include <pmtap_hook.h>

#define COLD __attribute__((cold, noinline))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* A function's traits. The low bits are those of PMTAP_UNSEEN_*. */
enum {
    UNSEEN = 0xff,
    OTHER = 0,
    READS = 1 << 8,
    WRITES = 1 << 9,
    BUFFERED = 1 << 10 /* most calls take nanoseconds, and would flood the timeline */
};

typedef void (*code)(void);

/* They lie side by side in a section of their own. */
struct function {
    _Alignas(32) const char *symbol;
    const char *name; /* of its region; the parentheses keep it apart from the program's */
    _Atomic code next;
    _Atomic pmtap_id region;
    uint32_t traits;
};

/* Leads a wrapper's body. Its C name is not its symbol, so no header can redirect or inline it. */
#define WRAPPER(type, symbol, parameters)                                                  \
    __attribute__((visibility("default"))) type wrap_##symbol parameters __asm__(#symbol); \
    type wrap_##symbol parameters

#define FUNCTION(name_, symbol_, traits_)                                                  \
    static struct function function_##symbol_ __attribute__((section("io_functions"))) = { \
        .symbol = #symbol_, .name = #name_ "()", .traits = (traits_)}

#define NEXT(symbol) ((__typeof__(&wrap_##symbol))function_next(&function_##symbol))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments bring their own. */
#define FORWARD(symbol, arguments) NEXT(symbol) arguments

/* For calls that come before the hook's constructor. */
code function_find(struct function *function);

static inline code function_next(struct function *function)
{
    code next = function->next;
    return next ? next : function_find(function);
}

#endif
