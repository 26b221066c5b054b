/* Fails if a call changes errno, or if one takes heap after the verb "watch". A verb that starts
 * with & runs on a new thread. "begin" and "end" are the program's own regions. */
#include "script.h"

#include "../programs/heap_watch.h"

#include <pmtap.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static bool is_watching, has_failed;

bool is(const struct line *line, const char *verb)
{
    return strcmp(line->verb, verb) == 0;
}

static void *call(void *argument)
{
    struct line *line = argument;
    errno = EDOM;
    __atomic_store_n(&is_counting, is_watching, __ATOMIC_RELAXED);
    if (is(line, "watch"))
        is_watching = true;
    else if (is(line, "begin"))
        pmtap_begin(line->text);
    else if (is(line, "end"))
        pmtap_end(line->text);
    else
        has_failed |= !client_call(line);
    __atomic_store_n(&is_counting, 0, __ATOMIC_RELAXED);
    has_failed |= errno != EDOM;
    return NULL;
}

int main(void)
{
    static uint64_t cells[1 << 15];
    static char text[8192];
    while (fgets(text, sizeof text, stdin)) {
        struct line line = {.verb = strtok(text, " \n")};
        const char *number = strtok(NULL, " \n");
        line.cell = &cells[number ? strtoul(number, NULL, 10) : 0];
        line.text = strtok(NULL, "\n");
        pthread_t thread;
        if (*line.verb == '&') {
            line.verb++;
            has_failed |= pthread_create(&thread, NULL, call, &line) || pthread_join(thread, NULL);
        } else {
            call(&line);
        }
        if (strstr(line.verb, "push") || strstr(line.verb, "pop"))
            printf("%d\n", line.result);
    }
    return has_failed ? 1 : allocations ? 2 : 0;
}
