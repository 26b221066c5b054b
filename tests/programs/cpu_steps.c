/* Makes so many steps. Each takes 10 page faults in "every", and 100 in a region of its number. */
#include "page_faults.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    const long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    warm_up();
    pmtap_begin("all");
    for (long step = 0; step == 0 || step < steps; step++) {
        char name[32];
        snprintf(name, sizeof name, "%ld", step);
        fault_in("every", 10);
        fault_in(name, 100);
        if (step + 1 < steps)
            pmtap_step();
    }
    pmtap_end("all");
    return 0;
}
