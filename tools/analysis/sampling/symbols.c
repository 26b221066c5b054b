#include "analysis/sampling/symbols.h"

#include "analysis/sampling/demangle.h"
#include "analysis/sampling/module_file.h"
#include "reader/memory.h"

#include <inttypes.h>
#include <stdlib.h>

static struct {
    struct names keys; /* of the modules */
    struct module {
        struct text path;
        struct module_file file;
        struct map functions; /* by the address of their start */
    } * modules;
    size_t module_count;
    struct function *functions;
    size_t function_count;
    uint32_t unknown; /* the function outside every module */
} known;

struct text module_name(struct text path)
{
    struct text name = path;
    while (path.length)
        name = text_split(&path, '/');
    return name;
}

uint32_t module_number(const struct profile_object *object)
{
    struct text build_id = profile_attribute(object->attributes, "build_id");
    struct text stamp = text_joined(profile_attribute(object->attributes, "size"), ' ',
                                    profile_attribute(object->attributes, "mtime_ns"));
    uint32_t number =
        names_add_joined(&known.keys, object->name, '\0', build_id.length ? build_id : stamp);
    if (number > known.module_count) {
        struct text path = text_copy(object->name), id = text_copy(build_id);
        *APPEND(known.modules, known.module_count) =
            (struct module){path, .file = module_file_read(path.bytes, id.bytes, stamp.bytes)};
        text_free(id);
    }
    text_free(stamp);
    return number;
}

/* How many of the items, which start with an address and are sorted by it, are not past `address`.
 */
static size_t count_up_to(const void *items, size_t count, size_t size, uint64_t address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (*(const uint64_t *)(const void *)((const char *)items + middle * size) <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Without a symbol that covers the address, the name is 0. */
static struct module_symbol symbol_at(const struct module_file *file, uint64_t address)
{
    size_t before = count_up_to(file->symbols, file->symbol_count, sizeof *file->symbols, address);
    struct module_symbol symbol = before ? file->symbols[before - 1] : (struct module_symbol){0};
    if (address - symbol.address < symbol.size)
        return symbol;
    before = count_up_to(file->entries, file->entry_count, sizeof *file->entries, address);
    bool has_entry = before && file->entries[before - 1] >= symbol.address + symbol.size;
    return (struct module_symbol){.address = has_entry ? file->entries[before - 1] : address};
}

static struct text name_of(const struct module *module, struct module_symbol symbol)
{
    if (symbol.name)
        return demangled(names_text(&module->file.names, symbol.name));
    char *offset = string_format("0x%" PRIx64, symbol.address);
    struct text name = text_joined(module_name(module->path), '+', text_of(offset));
    free(offset);
    return name;
}

static uint32_t add_function(struct function function)
{
    *APPEND(known.functions, known.function_count) = function;
    return (uint32_t)known.function_count;
}

uint32_t function_at(uint32_t module_number, uint64_t address)
{
    if (!module_number) {
        if (!known.unknown)
            known.unknown =
                add_function((struct function){text_of("(unknown)"), text_of(""), .trouble = NULL});
        return known.unknown;
    }
    struct module *module = &known.modules[module_number - 1];
    struct module_symbol symbol = symbol_at(&module->file, address);
    uint32_t number = map_get(&module->functions, symbol.address);
    if (!number) {
        number = add_function((struct function){name_of(module, symbol), module->path,
                                                !symbol.name && !module->file.trouble,
                                                module->file.trouble});
        map_set(&module->functions, symbol.address, number);
    }
    return number;
}

struct function function_of(uint32_t number)
{
    return known.functions[number - 1];
}
