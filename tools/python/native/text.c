#include "text.h"

#include <pmtap.h>

/* A file name gets back the bytes that it was decoded from. Other surrogates stay as they are. */
static PyObject *encode_surrogates(PyObject *string)
{
    PyObject *bytes = PyUnicode_AsEncodedString(string, "utf-8", "surrogateescape");
    if (bytes)
        return bytes;
    PyErr_Clear();
    return PyUnicode_AsEncodedString(string, "utf-8", "surrogatepass");
}

bool text_from(struct text *text, PyObject *object)
{
    if (PyUnicode_CheckExact(object) || PyUnicode_Check(object)) {
        text->bytes = PyUnicode_AsUTF8AndSize(object, NULL);
        if (text->bytes) {
            text->owner = Py_NewRef(object);
            return true;
        }
        PyErr_Clear();
        text->owner = encode_surrogates(object);
    } else if (PyBytes_Check(object)) {
        text->owner = Py_NewRef(object);
    } else {
        text->owner = NULL;
        PyErr_Format(PyExc_TypeError, "pmtap: a name or text must be str or bytes, not %R",
                     (PyObject *)Py_TYPE(object));
    }
    text->bytes = text->owner ? PyBytes_AsString(text->owner) : NULL;
    return text->owner;
}

/* Drops an ordinary exception. An interrupt is the program's, and stays. */
static bool forgive(void)
{
    if (!PyErr_ExceptionMatches(PyExc_Exception))
        return false;
    PyErr_Clear();
    return true;
}

static bool put_text_tag(const char *key, PyObject *value)
{
    struct text text;
    bool is_text = PyUnicode_Check(value) || PyBytes_Check(value);
    PyObject *shown = is_text ? Py_NewRef(value) : PyObject_Str(value);
    bool is_shown = shown && text_from(&text, shown);
    Py_XDECREF(shown);
    if (!is_shown && !forgive())
        return false;
    pmtap_tag_str(key, is_shown ? text.bytes : "(unprintable)");
    if (is_shown)
        Py_DECREF(text.owner);
    return true;
}

static bool put_any_tag(const char *key, PyObject *value)
{
    if (PyLong_CheckExact(value) || (PyIndex_Check(value) && !PyBool_Check(value))) {
        long long number = PyLong_AsLongLong(value);
        if (number != -1 || !PyErr_Occurred()) {
            pmtap_tag_int(key, number);
            return true;
        }
        if (!forgive())
            return false;
    }
    return put_text_tag(key, value);
}

/* Converting a value can be dear: a tensor waits for its device. The flag is set only by the call
 * after the one that found pmtap off, so for such a value a call comes first. */
static bool is_off(PyObject *value)
{
    if (!PyLong_CheckExact(value) && !PyUnicode_CheckExact(value))
        pmtap_context();
    return __atomic_load_n(&pmtap_is_off, __ATOMIC_RELAXED);
}

bool put_tag(PyObject *key, PyObject *value)
{
    struct text text;
    if (!text_from(&text, key))
        return false;
    bool is_done = is_off(value) || put_any_tag(text.bytes, value);
    Py_DECREF(text.owner);
    return is_done;
}

bool put_tags(PyObject *keys, PyObject *const *values)
{
    Py_ssize_t count = keys ? PyTuple_Size(keys) : 0;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!put_tag(PyTuple_GetItem(keys, i), values[i]))
            return false;
    return true;
}
