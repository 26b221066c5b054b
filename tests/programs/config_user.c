/* Takes its locale from the environment, records outer { inner x 3 } here and in a forked child if
 * asked, and prints a half in that locale.
 *
 *   config_user [fork | init FILE] */
#include "quiet_fork.h"

#include <locale.h>
#include <pmtap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void work(void)
{
    PMTAP_SCOPE("outer");
    for (int i = 0; i < 3; i++) {
        PMTAP_SCOPE("inner");
    }
}

int main(int argc, char **argv)
{
    setlocale(LC_ALL, "");
    if (argc == 3 && strcmp(argv[1], "init") == 0)
        printf("init %d\n", pmtap_init(argv[2]));
    work();
    if (argc == 2 && strcmp(argv[1], "fork") == 0) {
        if (quiet_fork() == 0) {
            work();
            exit(0);
        }
        wait(NULL);
    }
    printf("%.1f\n", 0.5);
    return 0;
}
