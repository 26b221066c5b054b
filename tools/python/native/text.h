/* Python objects as pmtap's texts and tags. */
#ifndef PMTAP_PYTHON_TEXT_H
#define PMTAP_PYTHON_TEXT_H

/* 3.10 is the first whose stable ABI has METH_FASTCALL, and a string's UTF-8 without a copy. */
#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>

/* `bytes` ends with a null, and lasts as long as `owner`, a reference that the caller drops. */
struct text {
    PyObject *owner;
    const char *bytes;
};

/* These return false with an exception set. */

/* From a str or bytes. */
bool text_from(struct text *text, PyObject *object);

/* Tags the open region with any value. Only the likes of KeyboardInterrupt make it fail. */
bool put_tag(PyObject *key, PyObject *value);

/* `keys` is a tuple, or null for none. */
bool put_tags(PyObject *keys, PyObject *const *values);

#endif
