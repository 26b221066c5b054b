/* A program from a later pmtap, whose pmtap_setup has another field. Prints the results of a start
 * with that field set, and then without. */
#include <pmtap.h>
#include <stdio.h>

int main(void)
{
    struct {
        pmtap_setup known;
        size_t later;
    } setup = {{.size = sizeof setup}, 1};
    printf("%d", pmtap_init_ex(&setup.known));
    setup.later = 0;
    printf(" %d\n", pmtap_init_ex(&setup.known));
    PMTAP_SCOPE("work");
    return 0;
}
