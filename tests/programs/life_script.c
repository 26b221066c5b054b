/* Does what its arguments say, in order.
 *
 *   work=N       N calls of "work"
 *   paths=N      one call each of N regions
 *   rank=R/SIZE  pmtap_set_rank
 *   flush        prints the result, as do init and finalize
 *   wait         prints "ready" and reads a line
 *   chdir=PATH, limit=BYTES (on the size of files), kill, _exit, exec, pthread_exit */
#include <signal.h>
#include <sys/resource.h>

#include "life_scenario.h"

static void enter_paths(long count)
{
    char name[32];
    while (count--) {
        snprintf(name, sizeof name, "path %ld", count);
        repeat(name, 1);
    }
}

static void set_rank(const char *text)
{
    char *slash;
    int rank = (int)strtol(text, &slash, 10);
    pmtap_set_rank(rank, (int)strtol(slash + 1, NULL, 10));
}

static void obey(const char *word, const char *value)
{
    long number = strtol(value, NULL, 10);
    if (strcmp(word, "work") == 0)
        repeat("work", number);
    else if (strcmp(word, "paths") == 0)
        enter_paths(number);
    else if (strcmp(word, "rank") == 0)
        set_rank(value);
    else if (strcmp(word, "init") == 0)
        dprintf(STDOUT_FILENO, "%d\n", pmtap_init(NULL));
    else if (strcmp(word, "flush") == 0)
        dprintf(STDOUT_FILENO, "%d\n", pmtap_flush());
    else if (strcmp(word, "finalize") == 0)
        dprintf(STDOUT_FILENO, "%d\n", pmtap_finalize());
    else if (strcmp(word, "wait") == 0)
        wait_for_test();
    else if (strcmp(word, "chdir") == 0)
        CHECK(chdir(value) == 0);
    else if (strcmp(word, "limit") == 0)
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){number, number}) == 0);
    else if (strcmp(word, "kill") == 0)
        raise(SIGKILL);
    else if (strcmp(word, "_exit") == 0)
        _exit(0);
    else if (strcmp(word, "exec") == 0)
        CHECK(execlp("true", "true", NULL) == 0);
    else if (strcmp(word, "pthread_exit") == 0)
        pthread_exit(NULL);
    else
        CHECK(!"a known word");
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char word[16] = "";
        size_t length = strcspn(argv[i], "=");
        CHECK(length < sizeof word);
        memcpy(word, argv[i], length);
        obey(word, argv[i] + length + (argv[i][length] == '='));
    }
    return 0;
}
