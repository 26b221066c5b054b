#include "region.h"

#include <pmtap.h>
#include <string.h>

/* It goes by name and not by handle, so that names made while pmtap is off fill no table. */
struct region {
    PyVarObject head; /* its size is the number of tags */
    struct text name;
    size_t length;
    PyObject *keys; /* a tuple, or null */
    bool is_collected;
    PyObject *values[];
};

static PyTypeObject *type_in(PyObject *module)
{
    return ((struct state *)PyModule_GetState(module))->region_type;
}

static bool holds_nothing(PyObject *object)
{
    return PyUnicode_CheckExact(object) || PyLong_CheckExact(object);
}

/* Most regions cannot be part of a cycle, and are quicker to make without the collector. */
static struct region *allocate(PyTypeObject *type, PyObject *const *arguments, Py_ssize_t tags)
{
    bool is_collected = false;
    for (Py_ssize_t i = 0; i < 1 + tags; i++)
        is_collected |= !holds_nothing(arguments[i]);
    struct region *region =
        is_collected ? (void *)PyType_GenericAlloc(type, tags)
                     : PyObject_Malloc(sizeof *region + (size_t)tags * sizeof(PyObject *));
    if (!region)
        return (void *)PyErr_NoMemory();
    region->is_collected = is_collected;
    if (!is_collected)
        PyObject_InitVar(&region->head, type, tags);
    return region;
}

static int is_gc(PyObject *self)
{
    return ((struct region *)self)->is_collected;
}

static PyObject *make(PyObject *module, PyObject *const *arguments, Py_ssize_t count,
                      PyObject *keys)
{
    struct text name;
    if (count != 1)
        return PyErr_Format(PyExc_TypeError, "region() takes one name, and then tags by keyword");
    if (!text_from(&name, arguments[0]))
        return NULL;
    Py_ssize_t tags = keys ? PyTuple_Size(keys) : 0;
    struct region *region = allocate(type_in(module), arguments, tags);
    if (!region) {
        Py_DECREF(name.owner);
        return NULL;
    }
    region->name = name;
    region->length = strlen(name.bytes);
    region->keys = Py_XNewRef(keys);
    for (Py_ssize_t i = 0; i < tags; i++)
        region->values[i] = Py_NewRef(arguments[1 + i]);
    return (PyObject *)region;
}

/* Like a tuple it cannot change, so something else in a cycle can always be cleared. */
static int traverse(PyObject *self, visitproc visit, void *arg)
{
    struct region *region = (struct region *)self;
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(region->name.owner);
    Py_VISIT(region->keys);
    for (Py_ssize_t i = 0; i < Py_SIZE(self); i++)
        Py_VISIT(region->values[i]);
    return 0;
}

static void destroy(PyObject *self)
{
    struct region *region = (struct region *)self;
    PyTypeObject *type = Py_TYPE(self);
    if (region->is_collected)
        PyObject_GC_UnTrack(self);
    Py_DECREF(region->name.owner);
    Py_XDECREF(region->keys);
    for (Py_ssize_t i = 0; i < Py_SIZE(self); i++)
        Py_DECREF(region->values[i]);
    if (region->is_collected)
        PyObject_GC_Del(self);
    else
        PyObject_Free(self);
    Py_DECREF(type);
}

/* Python calls no __exit__ after an __enter__ that raised, so the region then ends here. */
static bool begin(PyObject *self, pmtap_path context)
{
    const struct region *region = (const struct region *)self;
    if (context)
        pmtap_begin_in(context, region->name.bytes);
    else
        pmtap_begin_n(region->name.bytes, region->length);
    if (!region->keys || put_tags(region->keys, region->values))
        return true;
    pmtap_end_n(region->name.bytes, region->length);
    return false;
}

static PyObject *on_enter(PyObject *self, PyObject *Py_UNUSED(nothing))
{
    return begin(self, 0) ? Py_NewRef(self) : NULL;
}

static PyObject *on_leave(PyObject *self, PyObject *const *Py_UNUSED(exception),
                          Py_ssize_t Py_UNUSED(count))
{
    const struct region *region = (const struct region *)self;
    pmtap_end_n(region->name.bytes, region->length);
    Py_RETURN_NONE;
}

static PyObject *decorate(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    if (PyTuple_Size(arguments) != 1 || (keywords && PyDict_Size(keywords)))
        return PyErr_Format(PyExc_TypeError, "a region decorates one function");
    PyObject *module = PyImport_ImportModule("pmtap._decorator");
    PyObject *function = PyTuple_GetItem(arguments, 0);
    PyObject *made = module ? PyObject_CallMethod(module, "decorate", "OO", self, function) : NULL;
    Py_XDECREF(module);
    return made;
}

static PyObject *get_name(PyObject *self, void *Py_UNUSED(closure))
{
    const struct region *region = (const struct region *)self;
    return PyUnicode_DecodeUTF8(region->name.bytes, (Py_ssize_t)region->length, "surrogateescape");
}

static PyObject *get_tags(PyObject *self, void *Py_UNUSED(closure))
{
    const struct region *region = (const struct region *)self;
    PyObject *tags = PyDict_New();
    for (Py_ssize_t i = 0; tags && i < Py_SIZE(self); i++)
        if (PyDict_SetItem(tags, PyTuple_GetItem(region->keys, i), region->values[i]) != 0)
            Py_CLEAR(tags);
    return tags;
}

static PyObject *enter(PyObject *module, PyObject *arguments)
{
    PyObject *region;
    if (!PyArg_ParseTuple(arguments, "O!:enter", type_in(module), &region) || !begin(region, 0))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *enter_in(PyObject *module, PyObject *arguments)
{
    unsigned long long context;
    PyObject *region;
    if (!PyArg_ParseTuple(arguments, "KO!:enter_in", &context, type_in(module), &region) ||
        !begin(region, context))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *leave(PyObject *module, PyObject *arguments)
{
    PyObject *region;
    if (!PyArg_ParseTuple(arguments, "O!:leave", type_in(module), &region))
        return NULL;
    return on_leave(region, NULL, 0);
}

static PyMethodDef methods[] = {
    {"__enter__", on_enter, METH_NOARGS, NULL},
    {"__exit__", (PyCFunction)(void (*)(void))on_leave, METH_FASTCALL, NULL},
    {0}};

static PyGetSetDef attributes[] = {
    {.name = "name", .get = get_name}, {.name = "tags", .get = get_tags}, {0}};

static PyType_Slot slots[] = {{Py_tp_doc, "A context manager and decorator, made by region()."},
                              {Py_tp_dealloc, destroy},
                              {Py_tp_traverse, traverse},
                              {Py_tp_is_gc, is_gc},
                              {Py_tp_call, decorate},
                              {Py_tp_methods, methods},
                              {Py_tp_getset, attributes},
                              {0}};

static PyType_Spec specification = {.name = "pmtap.Region",
                                    .basicsize = sizeof(struct region),
                                    .itemsize = sizeof(PyObject *),
                                    .flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE |
                                             Py_TPFLAGS_DISALLOW_INSTANTIATION,
                                    .slots = slots};

static PyMethodDef functions[] = {
    {"region", (PyCFunction)(void (*)(void))make, METH_FASTCALL | METH_KEYWORDS,
     "region(name, /, **tags)\n--\n\nA region, for `with` or as a decorator."},
    {"enter", enter, METH_VARARGS, "enter(region, /)\n--\n\nBegins a region."},
    {"enter_in", enter_in, METH_VARARGS,
     "enter_in(context, region, /)\n--\n\nBegins a region under another thread's path."},
    {"leave", leave, METH_VARARGS, "leave(region, /)\n--\n\nEnds a region."},
    {0}};

bool region_add_to(PyObject *module)
{
    struct state *state = PyModule_GetState(module);
    state->region_type = (PyTypeObject *)PyType_FromSpec(&specification);
    return state->region_type && PyModule_AddType(module, state->region_type) == 0 &&
           PyModule_AddFunctions(module, functions) == 0;
}
