#include "check/load.h"

#include "check/call.h"
#include "check/code.h"
#include "value.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"
#define USE_THE_HOST "a plugin never links to libpmtap, so use the services in pmtap_host"

enum { NAME_MOST = 32, MAJORS_TO_TRY = 16, UNHEARD_OF_MAJOR = 1000 };

const pmtap_backend *const backend = &pmtap_plugins.all[0].table;

#define REFUSE(callback, ...) (breach(FAULT, "abi", callback, __VA_ARGS__), false)

static void explain_unloadable(const char *error)
{
    const char *cure = "";
    if (strstr(error, "undefined symbol: pmtap_") || strstr(error, "libpmtap.so"))
        cure = "; " USE_THE_HOST;
    else if (strstr(error, "undefined symbol") || strstr(error, "cannot open shared object"))
        cure = "; link what it needs, or load a vendor's library with dlopen";
    breach(FAULT, "abi", IN_LOADING, "%s%s", error, cure);
}

static bool find_entry(const char *path, pmtap_entry *entry)
{
    code_before_plugin();
    struct call call;
    call_enter(&call, IN_LOADING);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        explain_unloadable(dlerror());
    void *symbol = library ? dlsym(library, "pmtap_plugin_entry") : NULL;
    code_adopt_plugin(symbol);
    call_leave(&call);
    if (!library)
        return false;
    if (!symbol)
        return REFUSE(IN_LOADING, "it exports no pmtap_plugin_entry; define that function after "
                                  "including pmtap_plugin.h, and list it in any version script");
    if (dlsym(library, "pmtap_init"))
        return REFUSE(IN_LOADING, "it brings a copy of the core; " USE_THE_HOST);
    *(void **)entry = symbol;
    return true;
}

static const pmtap_backend *ask(pmtap_entry entry, uint32_t major)
{
    const pmtap_backend *table;
    CALL(IN_ENTRY, table = entry(major));
    return table;
}

static bool copy_table(pmtap_entry entry, pmtap_backend *copy)
{
    const pmtap_backend *table = ask(entry, PMTAP_ABI_MAJOR);
    bool declines = !table;
    for (uint32_t major = 0; !table && major < MAJORS_TO_TRY; major++)
        table = ask(entry, major);
    if (table && table->abi_major != PMTAP_ABI_MAJOR)
        return REFUSE(IN_ENTRY,
                      "it was built for version %u of the plugin ABI, and pmtap has version %u; "
                      "build it with this pmtap's header, and set abi_major to PMTAP_ABI_MAJOR",
                      table->abi_major, PMTAP_ABI_MAJOR);
    if (declines)
        return REFUSE(IN_ENTRY,
                      "it returns null for version %u of the plugin ABI; return the table, and "
                      "leave it to open to say what is missing",
                      PMTAP_ABI_MAJOR);
    if (table->size < offsetof(pmtap_backend, version) || table->size % sizeof(void *))
        return REFUSE(IN_ENTRY, "its table has the impossible size %u; set size to its sizeof",
                      table->size);
    memcpy(copy, table, pmtap_min(table->size, sizeof *copy));
    table = ask(entry, UNHEARD_OF_MAJOR);
    if (table && table->abi_major == UNHEARD_OF_MAJOR)
        return REFUSE(IN_ENTRY, "it claims whatever version the host has; set abi_major to "
                                "PMTAP_ABI_MAJOR");
    return true;
}

static bool is_word_of(const char *word, const char *letters)
{
    return word[0] >= 'a' && !word[strspn(word, letters)];
}

static bool check_name(const char *name)
{
    if (is_word_of(name, LETTERS_AND_DIGITS) && strlen(name) <= NAME_MOST &&
        strcmp(name, "schedule") != 0)
        return true;
    return REFUSE(IN_ENTRY,
                  "its name '%.100s' cannot be a config section; use [a-z][a-z0-9]*, with at "
                  "most %d characters, and not 'schedule'",
                  name, NAME_MOST);
}

static bool check_option(const pmtap_option *option)
{
    uint64_t unused_value;
    if (!is_word_of(option->key, LETTERS_AND_DIGITS "_"))
        return REFUSE(IN_ENTRY, "option '%.100s' is not a valid key; use [a-z][a-z0-9_]*",
                      option->key);
    if (option->type > PMTAP_OPTION_DURATION)
        return REFUSE(IN_ENTRY, "option '%s' has the unknown type %u", option->key, option->type);
    if (option->fallback && *option->fallback &&
        !pmtap_parse_value(option->type, option->fallback, &unused_value))
        return REFUSE(IN_ENTRY, "the fallback of option '%s' must be %s, not '%.100s'", option->key,
                      pmtap_value_example(option->type), option->fallback);
    return true;
}

bool load_plugin(const char *path)
{
    pmtap_entry entry;
    if (!find_entry(path, &entry) || !copy_table(entry, &pmtap_plugins.all[0].table) ||
        !check_name(backend->name ? backend->name : ""))
        return false;
    snprintf(ledger->title, sizeof ledger->title, "%s%s%s, for version %u of the plugin ABI",
             backend->name, backend->version ? " " : "", backend->version ? backend->version : "",
             backend->abi_major);
    uint32_t count = 0;
    for (; backend->options && backend->options[count].key; count++)
        if (!check_option(&backend->options[count]))
            return false;
    ledger->option_count = count;
    ledger->flags = backend->flags;
    pmtap_plugins.count = 1;
    return true;
}
