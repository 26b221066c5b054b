/* Starts recording in a CUDA program that does not link pmtap. The driver loads the library that
 * CUDA_INJECTION64_PATH names while it initialises, so this must not call CUDA. */
#include "injection.h"

__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void)
{
    start_unless_linked();
    return 1;
}
