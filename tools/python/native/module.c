/* pmtap._native: the functions of pmtap.h. Arguments are checked before pmtap is asked anything,
 * so a call is accepted or refused alike whether or not it is recorded. */
#include "region.h"

#include <math.h>
#include <pmtap.h>

/* For calls that may wait for a file or a backend. */
#define WITHOUT_GIL(statement)                       \
    do {                                             \
        PyThreadState *thread = PyEval_SaveThread(); \
        statement;                                   \
        PyEval_RestoreThread(thread);                \
    } while (0)

static PyObject *call_with_text(void (*call)(const char *), PyObject *object)
{
    struct text text;
    if (!text_from(&text, object))
        return NULL;
    call(text.bytes);
    Py_DECREF(text.owner);
    Py_RETURN_NONE;
}

/* An integer too large for a double is, like infinity, counted and ignored. */
static PyObject *call_with_number(void (*call)(const char *, double), PyObject *name,
                                  PyObject *number)
{
    struct text text;
    double value = PyFloat_AsDouble(number);
    if (value == -1 && PyErr_Occurred()) {
        if (!PyErr_ExceptionMatches(PyExc_OverflowError))
            return NULL;
        PyErr_Clear();
        value = INFINITY;
    }
    if (!text_from(&text, name))
        return NULL;
    call(text.bytes, value);
    Py_DECREF(text.owner);
    Py_RETURN_NONE;
}

static PyObject *py_begin(PyObject *Py_UNUSED(module), PyObject *name)
{
    return call_with_text(pmtap_begin, name);
}

static PyObject *py_end(PyObject *Py_UNUSED(module), PyObject *name)
{
    return call_with_text(pmtap_end, name);
}

static PyObject *py_mark(PyObject *Py_UNUSED(module), PyObject *text)
{
    return call_with_text(pmtap_mark, text);
}

static PyObject *py_count(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *name, *amount;
    if (!PyArg_UnpackTuple(arguments, "count", 2, 2, &name, &amount))
        return NULL;
    return call_with_number(pmtap_count, name, amount);
}

static PyObject *py_gauge(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *name, *value;
    if (!PyArg_UnpackTuple(arguments, "gauge", 2, 2, &name, &value))
        return NULL;
    return call_with_number(pmtap_gauge, name, value);
}

static PyObject *py_put_tag(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *key, *value;
    if (!PyArg_UnpackTuple(arguments, "put_tag", 2, 2, &key, &value) || !put_tag(key, value))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *py_context(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return PyLong_FromUnsignedLongLong(pmtap_context());
}

static PyObject *py_span_begin(PyObject *Py_UNUSED(module), PyObject *name)
{
    struct text text;
    if (!text_from(&text, name))
        return NULL;
    pmtap_span span = pmtap_span_begin(text.bytes);
    Py_DECREF(text.owner);
    return Py_BuildValue("KK", (unsigned long long)span.opaque[0],
                         (unsigned long long)span.opaque[1]);
}

static PyObject *py_span_end(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    unsigned long long first, second;
    if (!PyArg_ParseTuple(arguments, "(KK):span_end", &first, &second))
        return NULL;
    pmtap_span_end((pmtap_span){{first, second}});
    Py_RETURN_NONE;
}

static PyObject *py_step(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    pmtap_step();
    Py_RETURN_NONE;
}

static PyObject *py_pause(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    pmtap_pause();
    Py_RETURN_NONE;
}

static PyObject *py_resume(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    pmtap_resume();
    Py_RETURN_NONE;
}

static PyObject *py_set_rank(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int rank, size = 0;
    if (!PyArg_ParseTuple(arguments, "i|i:set_rank", &rank, &size))
        return NULL;
    pmtap_set_rank(rank, size);
    Py_RETURN_NONE;
}

static PyObject *py_flush(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    int status;
    WITHOUT_GIL(status = pmtap_flush());
    return PyLong_FromLong(status);
}

static PyObject *py_finalize(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    int status;
    WITHOUT_GIL(status = pmtap_finalize());
    return PyLong_FromLong(status);
}

static PyObject *py_init(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *path = Py_None, *bytes = NULL;
    if (!PyArg_UnpackTuple(arguments, "init", 0, 1, &path) ||
        (path != Py_None && !PyUnicode_FSConverter(path, &bytes)))
        return NULL;
    const char *config_path = bytes ? PyBytes_AsString(bytes) : NULL;
    int status;
    WITHOUT_GIL(status = pmtap_init(config_path));
    Py_XDECREF(bytes);
    return PyLong_FromLong(status);
}

static PyObject *py_init_ex(PyObject *Py_UNUSED(module), PyObject *config_text)
{
    struct text text;
    if (!text_from(&text, config_text))
        return NULL;
    pmtap_setup setup = {.size = sizeof setup, .config_text = text.bytes};
    int status;
    WITHOUT_GIL(status = pmtap_init_ex(&setup));
    Py_DECREF(text.owner);
    return PyLong_FromLong(status);
}

static PyObject *py_read(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *region_name, *metric_name, *result = NULL;
    struct text region, metric = {NULL, NULL};
    if (!PyArg_UnpackTuple(arguments, "read", 2, 2, &region_name, &metric_name) ||
        !text_from(&region, region_name))
        return NULL;
    if (metric_name == Py_None || text_from(&metric, metric_name)) {
        pmtap_totals totals = {0, 0, 0};
        int status = pmtap_read(region.bytes, metric.bytes, &totals);
        result = Py_BuildValue("iKKd", status, (unsigned long long)totals.calls,
                               (unsigned long long)totals.time_ns, totals.value);
    }
    Py_DECREF(region.owner);
    Py_XDECREF(metric.owner);
    return result;
}

#define DOC(name, parameters, summary) #name "(" parameters ")\n--\n\n" summary
#define NAMED(name) #name, py_##name
#define FUNCTION(name, convention, ...)                 \
    {                                                   \
        NAMED(name), convention, DOC(name, __VA_ARGS__) \
    }

static PyMethodDef functions[] = {
    FUNCTION(begin, METH_O, "name, /", "Begins a region."),
    FUNCTION(end, METH_O, "name, /", "Ends a region."),
    FUNCTION(context, METH_NOARGS, "", "This thread's call path, for its workers to begin in."),
    FUNCTION(span_begin, METH_O, "name, /", "Begins a span, which need not nest."),
    FUNCTION(span_end, METH_VARARGS, "span, /", "Ends a span, on any thread."),
    FUNCTION(count, METH_VARARGS, "name, amount, /", "Adds to a sum in the open region."),
    FUNCTION(put_tag, METH_VARARGS, "key, value, /", "Labels this call of the open region."),
    FUNCTION(gauge, METH_VARARGS, "name, value, /", "Notes a level that changes over time."),
    FUNCTION(mark, METH_O, "text, /", "Puts an instant on the timeline."),
    FUNCTION(step, METH_NOARGS, "", "Ends a step, and drives the schedule."),
    FUNCTION(pause, METH_NOARGS, "", "Stops the timeline. Totals go on."),
    FUNCTION(resume, METH_NOARGS, "", "Restarts the timeline."),
    FUNCTION(flush, METH_NOARGS, "", "Writes all that is recorded so far. Gives a status."),
    FUNCTION(set_rank, METH_VARARGS, "rank, size=0, /", "For launchers that pmtap does not know."),
    FUNCTION(init, METH_VARARGS, "config_path=None, /", "Starts recording. Gives a status."),
    FUNCTION(init_ex, METH_O, "config_text, /", "As init, with these settings alone."),
    FUNCTION(finalize, METH_NOARGS, "", "Ends the recording for good. Gives a status."),
    FUNCTION(read, METH_VARARGS, "region, metric, /", "The status, calls, time and value."),
    {0}};

static int populate(PyObject *module)
{
    bool is_done =
        PyModule_AddStringConstant(module, "VERSION", PMTAP_VERSION) == 0 && region_add_to(module);
    return is_done ? 0 : -1;
}

static int traverse(PyObject *module, visitproc visit, void *arg)
{
    Py_VISIT(((struct state *)PyModule_GetState(module))->region_type);
    return 0;
}

static void destroy(void *module)
{
    Py_XDECREF((PyObject *)((struct state *)PyModule_GetState(module))->region_type);
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, populate}, {0}};

static PyModuleDef definition = {.m_base = PyModuleDef_HEAD_INIT,
                                 .m_name = "pmtap._native",
                                 .m_size = sizeof(struct state),
                                 .m_methods = functions,
                                 .m_slots = slots,
                                 .m_traverse = traverse,
                                 .m_free = destroy};

PyMODINIT_FUNC PyInit__native(void)
{
    return PyModuleDef_Init(&definition);
}
