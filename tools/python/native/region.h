/* pmtap.Region: a name and its tags. It keeps no state, so threads and recursion can share one. */
#ifndef PMTAP_PYTHON_REGION_H
#define PMTAP_PYTHON_REGION_H

#include "text.h"

/* Adds the type, and the functions that make or take a region. */
bool region_add_to(PyObject *module);

/* The state of the module. */
struct state {
    PyTypeObject *region_type;
};

#endif
