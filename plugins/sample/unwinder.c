#include "unwinder.h"

#include "code_map.h"
#include "machine.h"

#include <dlfcn.h>
#include <string.h>

#define QUOTE(name) #name
#define FIND(member, name) (*(void **)&api.member = dlsym(library, QUOTE(name)))
#define FIND_EXPANDED(member, name) FIND(member, name)

static struct {
    bool is_loaded;
    __typeof__(unw_create_addr_space) *create;
    __typeof__(unw_destroy_addr_space) *destroy;
    __typeof__(unw_set_caching_policy) *set_caching;
    __typeof__(unw_flush_cache) *flush;
    __typeof__(unw_init_remote) *begin;
    __typeof__(unw_step) *step;
    __typeof__(unw_get_reg) *get_register;
    __typeof__(unw_is_signal_frame) *was_interrupted;
    /* Exported for remote unwinders such as perf, but in no header. */
    int (*search)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int, void *);
} api;

static unw_addr_space_t space;
static uint64_t cached_edition;

struct walk {
    const struct sample *sample;
    const struct module *module; /* of the frame that is being left */
    bool has_guessed;
};

/* It depends on libunwind.so, which would take over C++ exceptions from the global scope. */
bool unwinder_load(struct problem *problem)
{
    if (api.is_loaded)
        return true;
    void *library = dlopen(UNWINDER_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    api.is_loaded = library && FIND_EXPANDED(create, unw_create_addr_space) &&
                    FIND_EXPANDED(destroy, unw_destroy_addr_space) &&
                    FIND_EXPANDED(set_caching, unw_set_caching_policy) &&
                    FIND_EXPANDED(flush, unw_flush_cache) &&
                    FIND_EXPANDED(begin, unw_init_remote) && FIND_EXPANDED(step, unw_step) &&
                    FIND_EXPANDED(get_register, unw_get_reg) &&
                    FIND_EXPANDED(was_interrupted, unw_is_signal_frame) &&
                    FIND_EXPANDED(search, UNW_OBJ(dwarf_search_unwind_table));
    return api.is_loaded ||
           problem_set(problem, PMTAP_E_ABSENT, "install libunwind8", "%s", dlerror());
}

static int find_procedure(unw_addr_space_t own_space, unw_word_t address, unw_proc_info_t *info,
                          int wants_rules, void *argument)
{
    struct walk *walk = argument;
    const struct module *module = walk->module;
    int result = -UNW_ENOINFO;
    if (module && module->index_entries) {
        unw_dyn_info_t table = {
            .start_ip = module->start,
            .end_ip = module->end,
            .format = UNW_INFO_FORMAT_REMOTE_TABLE,
            .u.rti = {.segbase = module->index,
                      .table_data = module->index + INDEX_HEADER_SIZE,
                      .table_len = module->index_entries * INDEX_ENTRY_SIZE / sizeof(unw_word_t)}};
        if (address >= module->start && address < module->end)
            result = api.search(own_space, address, &table, info, wants_rules, argument);
    }
    walk->has_guessed |= result < 0;
    return result;
}

static void release_procedure(unw_addr_space_t own_space, unw_proc_info_t *info, void *argument)
{
    (void)own_space, (void)info, (void)argument;
}

static int find_generated_code(unw_addr_space_t own_space, unw_word_t *list, void *argument)
{
    (void)own_space, (void)argument;
    *list = 0;
    return -UNW_ENOINFO;
}

static int access_memory(unw_addr_space_t own_space, unw_word_t address, unw_word_t *word,
                         int is_write, void *argument)
{
    /* An epilogue's rules may still name slots that it has popped, which the copy lacks. The only
     * one that unwinding needs is the frame pointer's, and that is back in its register. */
    enum { RED_ZONE = 128 };
    (void)own_space;
    const struct walk *walk = argument;
    const struct sample *sample = walk->sample;
    const uint64_t within = address - sample->registers[REGISTER_SP];
    if (is_write)
        return -UNW_EINVAL;
    if (within < sample->stack_size && sample->stack_size - within >= sizeof *word)
        memcpy(word, sample->stack + within, sizeof *word);
    else if (within >= UINT64_MAX - RED_ZONE)
        *word = sample->registers[REGISTER_FRAME];
    else if (!walk->module || !module_read_word(walk->module, address, word))
        return -UNW_EINVAL;
    return 0;
}

static int access_register(unw_addr_space_t own_space, unw_regnum_t number, unw_word_t *word,
                           int is_write, void *argument)
{
    (void)own_space;
    const struct walk *walk = argument;
    if (is_write || number < 0 || number >= REGISTER_COUNT)
        return -UNW_EBADREG;
    *word = walk->sample->registers[register_place(number)];
    return 0;
}

static int access_float(unw_addr_space_t own_space, unw_regnum_t number, unw_fpreg_t *value,
                        int is_write, void *argument)
{
    (void)own_space, (void)number, (void)is_write, (void)argument;
    memset(value, 0, sizeof *value);
    return -UNW_EBADREG;
}

void unwinder_start(void)
{
    unw_accessors_t accessors = {.find_proc_info = find_procedure,
                                 .put_unwind_info = release_procedure,
                                 .get_dyn_info_list_addr = find_generated_code,
                                 .access_mem = access_memory,
                                 .access_reg = access_register,
                                 .access_fpreg = access_float};
    space = api.is_loaded ? api.create(&accessors, 0) : NULL;
    if (space)
        api.set_caching(space, UNW_CACHE_GLOBAL);
}

void unwinder_stop(void)
{
    if (space)
        api.destroy(space);
    space = NULL;
}

static const struct module *add_frame(struct stack *stack, uint64_t address)
{
    const struct module *module = code_map_find(address);
    stack->frames[stack->depth++] =
        module ? (pmtap_value){module->id, .word.u = address - module->bias}
               : (pmtap_value){.word.u = address};
    return module;
}

/* Where there are no rules, the library guesses at a frame pointer. A stack ends there instead. */
void unwind(const struct sample *sample, struct stack *stack)
{
    unw_cursor_t cursor;
    stack->depth = 0;
    stack->is_whole = false;
    struct walk walk = {sample, add_frame(stack, sample->registers[REGISTER_IP]), false};
    if (space && cached_edition != code_map_edition())
        api.flush(space, 0, 0);
    cached_edition = code_map_edition();
    if (!space || api.begin(&cursor, space, &walk) < 0)
        return;
    while (walk.module) {
        unw_word_t address;
        const int result = api.step(&cursor);
        stack->is_whole = result == 0 && !walk.has_guessed;
        if (result <= 0 || walk.has_guessed || stack->depth == PMTAP_STACK_MAX ||
            api.get_register(&cursor, UNW_REG_IP, &address) < 0)
            return;
        walk.module = add_frame(stack, address - (api.was_interrupted(&cursor) <= 0));
    }
}
