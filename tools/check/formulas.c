#include "check/formulas.h"

#include "check/call.h"
#include "formula.h"

#include <string.h>

#define INPUT_PREFIX "input:"

struct formula_object {
    const char *title;
    const pmtap_attribute *attributes;
};

static const char *text_of_key(const pmtap_attribute *attributes, const char *key)
{
    for (; attributes && attributes->key; attributes++)
        if (strcmp(attributes->key, key) == 0)
            return attributes->text ? attributes->text : "";
    return "";
}

static bool check_input(void *context, const char *name, size_t length, double *value)
{
    const struct formula_object *formula = context;
    const size_t prefix = strlen(INPUT_PREFIX);
    *value = 1;
    for (const pmtap_attribute *each = formula->attributes; each && each->key; each++)
        if (strlen(each->key) == prefix + length && memcmp(each->key, INPUT_PREFIX, prefix) == 0 &&
            memcmp(each->key + prefix, name, length) == 0)
            return true;
    if (length != strlen("seconds") || memcmp(name, "seconds", length) != 0)
        breach(FAULT, "record", call_current(),
               "formula '%.100s' needs an attribute '" INPUT_PREFIX "%.*s' that names a metric",
               formula->title, (int)length, name);
    return true;
}

static void check_arithmetic(struct formula_object *formula, const char *key)
{
    const char *text = text_of_key(formula->attributes, key);
    double value;
    if (formula_evaluate(text, strlen(text), check_input, formula, &value) == FORMULA_MALFORMED)
        breach(FAULT, "record", call_current(),
               "the attribute '%s' of formula '%.100s' is missing or malformed", key,
               formula->title);
}

void check_formula(const char *title, const pmtap_attribute *attributes)
{
    struct formula_object formula = {title, attributes};
    check_arithmetic(&formula, "formula");
    if (*text_of_key(attributes, "peak"))
        check_arithmetic(&formula, "peak");
    const char *role = text_of_key(attributes, "role");
    if (*role && formula_role_named(role, strlen(role)) == ROLE_NONE)
        breach(FAULT, "record", call_current(), "formula '%.100s' has the unknown role '%.100s'",
               title, role);
}
