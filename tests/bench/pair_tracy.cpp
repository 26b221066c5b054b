// A region as a Tracy zone. See rounds.h. The case builds it, and keeps it off the network.
#include <tracy/Tracy.hpp>

extern "C" {
#include "rounds.h"
}

static void zone(long pairs)
{
    while (pairs--) {
        {
            ZoneScopedN("compute_forces");
            WORK();
        }
        WORK();
    }
}

int main(int argc, char **argv)
{
    static const subject subjects[] = {{"zone", zone, nullptr}, {}};
    return run_rounds(argc, argv, subjects, nullptr);
}
