#include "ranges.h"

#include "hook.h"
#include "names.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#define DEPTH_LIMIT 255

struct range {
    const void *domain;
    pmtap_id region;
    int level;
};

/* The ranges of all domains, in the order of their pushes. Too large for thread-local storage,
 * of which a library that is loaded late gets very little. */
struct stack {
    int count, excess;
    struct range ranges[DEPTH_LIMIT];
};

static THREAD_LOCAL struct stack *own_stack;
static pthread_key_t stack_key;
static bool has_key;

static void free_stack(void *stack)
{
    own_stack = NULL;
    munmap(stack, sizeof(struct stack));
}

static void make_key(void)
{
    has_key = pthread_key_create(&stack_key, free_stack) == 0;
}

static __attribute__((cold, noinline)) struct stack *make_stack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    hook_note_use();
    pthread_once(&once, make_key);
    void *stack = mmap(NULL, sizeof(struct stack), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    own_stack = stack == MAP_FAILED ? NULL : stack;
    if (!own_stack)
        WARN_ONCE("a thread got no memory for its ranges, which are not recorded");
    else if (has_key)
        pthread_setspecific(stack_key, stack);
    errno = saved_errno;
    return own_stack;
}

static int innermost(const struct stack *stack, const void *domain)
{
    int index = stack->count - 1;
    while (index >= 0 && stack->ranges[index].domain != domain)
        index--;
    return index;
}

static int next_level(const struct stack *stack, const void *domain)
{
    int index = innermost(stack, domain);
    return index < 0 ? 0 : stack->ranges[index].level + 1;
}

int range_push_in(const void *domain, pmtap_path context, pmtap_id region)
{
    struct stack *stack = own_stack ? own_stack : make_stack();
    if (!stack)
        return -1;
    int level = next_level(stack, domain);
    if (stack->count == DEPTH_LIMIT) {
        WARN_ONCE("a thread has over " QUOTED(DEPTH_LIMIT) " ranges open; those within them are "
                                                           "not recorded");
        return level + stack->excess++;
    }
    stack->ranges[stack->count++] = (struct range){domain, region, level};
    if (region)
        pmtap_enter_in(context, region);
    return level;
}

int range_push(const void *domain, const char *name)
{
    return range_push_in(domain, 0, hook_is_off() ? 0 : pmtap_region(name_or_default(name)));
}

static void leave(const struct range *range)
{
    if (range->region)
        pmtap_leave(range->region);
}

/* Regions must nest, so the ranges of other domains that outlive this one go on outside it. */
static __attribute__((cold)) void end_beneath_others(struct stack *stack, int index)
{
    WARN_ONCE("ranges overlap without nesting; the later one is split, and each part is a call");
    for (int i = stack->count; i >= index; i--)
        leave(&stack->ranges[i]);
    for (int i = index; i < stack->count; i++) {
        stack->ranges[i] = stack->ranges[i + 1];
        if (stack->ranges[i].region)
            pmtap_enter(stack->ranges[i].region);
    }
}

int range_pop(const void *domain)
{
    struct stack *stack = own_stack;
    if (stack && stack->excess)
        return next_level(stack, domain) + --stack->excess;
    int index = stack ? innermost(stack, domain) : -1;
    if (index < 0) {
        WARN_ONCE("a pop with no push on its thread is ignored");
        return -1;
    }
    int level = stack->ranges[index].level;
    if (index == --stack->count)
        leave(&stack->ranges[index]);
    else
        end_beneath_others(stack, index);
    return level;
}

void range_mark(const char *text)
{
    hook_note_use();
    if (!hook_is_off())
        pmtap_mark(name_or_default(text));
}
