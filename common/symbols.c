#include "symbols.h"

#include <dlfcn.h>
#include <string.h>

bool symbol_bind(void *library, const char *name, void *pointer)
{
    void *function = dlsym(library, name);
    dlerror();
    memcpy(pointer, &function, sizeof function);
    return function;
}

const char *symbols_bind(void *library, const struct symbol *symbols)
{
    while (symbols->name && symbol_bind(library, symbols->name, symbols->pointer))
        symbols++;
    return symbols->name;
}
