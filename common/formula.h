/* The arithmetic of derived metrics. A backend checks a formula; the command evaluates it. */
#ifndef PMTAP_COMMON_FORMULA_H
#define PMTAP_COMMON_FORMULA_H

#include <stdbool.h>
#include <stddef.h>

enum formula_result {
    FORMULA_VALUE,
    FORMULA_NO_INPUT,  /* `input` returned false */
    FORMULA_UNDEFINED, /* a division by zero, or an overflow */
    FORMULA_MALFORMED
};

/* Gives the value of a name in a formula, or returns false. */
typedef bool (*formula_input)(void *context, const char *name, size_t length, double *value);

/* Takes numbers, names, + - * /, parentheses, min(a, b) and max(a, b), in any locale and without
 * the heap. `input` is called for every name, up to the mistake if the text is malformed. More than
 * 32 levels of parentheses are one. `value` is set only with FORMULA_VALUE. */
enum formula_result formula_evaluate(const char *text, size_t length, formula_input input,
                                     void *context, double *value);

/* What a formula stands for in a roofline; see docs/backends.md. */
enum formula_role {
    ROLE_NONE,
    ROLE_WORK,
    ROLE_TRAFFIC,
    ROLE_PARTIAL_TRAFFIC,
    ROLE_INTENSITY,
    ROLE_COMPUTE_LOAD,
    ROLE_MEMORY_LOAD,
    ROLE_LOAD
};

/* ROLE_NONE for a word that names none. */
enum formula_role formula_role_named(const char *word, size_t length);

/* How much of the start of `text` is a name: [A-Za-z_][A-Za-z0-9_]*. */
size_t formula_name_length(const char *text, size_t length);

#endif
