#include "error_text.h"

#include <stdio.h>
#include <string.h>

const char *error_text(int error)
{
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 32
    const char *text = strerrordesc_np(error);
    return text ? text : "Unknown error";
#else
    static _Thread_local char text[24];
    snprintf(text, sizeof text, "errno %d", error);
    return text;
#endif
}
