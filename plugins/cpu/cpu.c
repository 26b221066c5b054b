/* The cpu backend: counters from perf_event. */
#include "describe.h"
#include "diagnose.h"
#include "model.h"
#include "node.h"
#include "trial.h"

/* Settings --------------------------------------------------------------------------------- */

struct choice {
    const char *key, *problem;
    struct {
        const char *word, *help;
    } usual, other;
};

static const struct choice scope = {"scope",
                                    "expected thread or process, and not",
                                    {"thread", "A region counts the thread that opened it"},
                                    {"process", "A region of the main thread counts every thread"}},
                           multiplex = {
                               "multiplex",
                               "expected kernel or step, and not",
                               {"kernel", "The kernel rotates them every few milliseconds"},
                               {"step", "Each step counts one set of them"}};

static bool takes_other(const pmtap_host *host, const struct choice *choice, bool *is_good)
{
    const char *given = host->option(host, choice->key);
    if (is_word(given, choice->other.word))
        return true;
    if (!is_word(given, choice->usual.word)) {
        host->reject(host, choice->key, choice->problem, given);
        *is_good = false;
    }
    return false;
}

static void list_choice(const struct choice *choice, pmtap_offer offer, void *listener)
{
    offer(listener, choice->usual.word, choice->usual.help);
    offer(listener, choice->other.word, choice->other.help);
}

/* Rejects each bad one, and goes on without it. */
static bool read_settings(const pmtap_host *host, struct event_list *list, struct groups *groups,
                          struct plan *plan)
{
    bool is_good = pmtap_cpu_parse_events(host, list) == PMTAP_OK;
    const char *model = host->option(host, "model");
    if (!is_word(model, "auto") && !pmtap_cpu_model(host)) {
        host->reject(host, "model", "unknown model", model);
        is_good = false;
    }
    is_good &= pmtap_cpu_load_groups(host, groups, list) == PMTAP_OK;
    if (list->names_auto || (!list->count && !groups->count))
        is_good &= pmtap_cpu_add_defaults(host, list) == PMTAP_OK;
    plan->turns_by_step = takes_other(host, &multiplex, &is_good);
    if (takes_other(host, &scope, &is_good))
        plan->heirs = pmtap_cpu_try_heirs();
    return is_good;
}

/* Callbacks -------------------------------------------------------------------------------- */

static int worse(int status, int other)
{
    return status == PMTAP_E_CONFIG || other >= 0 ? status : other;
}

struct node_event {
    char name[MAX_EVENT_NAME], label[MAX_EVENT_NAME];
};

static bool spell_node_event(const struct event_list *list, const struct groups *groups,
                             unsigned index, struct node_event *event)
{
    if (!list->events[index].is_of_node)
        return false;
    pmtap_cpu_spell_event(&list->events[index], event->name);
    pmtap_cpu_spell_event(&list->events[index], event->label);
    pmtap_cpu_name_groups(groups, only_event(index), event->label, sizeof event->label);
    return true;
}

static int cpu_check(const pmtap_host *host)
{
    struct event_list list;
    struct groups groups;
    struct plan plan = {0};
    int status = read_settings(host, &list, &groups, &plan) ? PMTAP_OK : PMTAP_E_CONFIG;
    /* The defaults make do with any machine. They come last. */
    while (list.count && list.events[list.count - 1].is_default)
        list.count--;
    if (status == PMTAP_OK) {
        pmtap_cpu_make_plan(host, &list, &plan);
        status = pmtap_cpu_warn_of_absent(host, &list, &groups);
    }
    struct node_event event;
    for (unsigned i = 0; i < list.count; i++)
        if (spell_node_event(&list, &groups, i, &event))
            status = worse(status, pmtap_cpu_node_check(host, event.name, event.label));
    pmtap_cpu_free_groups(&groups);
    return status;
}

static int cpu_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    if (strcmp(key, "events") == 0) {
        pmtap_cpu_list_generic(offer, listener);
        pmtap_cpu_list_node(offer, listener);
        pmtap_cpu_list_sysfs(host, offer, listener);
        pmtap_cpu_list_libpfm(offer, listener);
    } else if (strcmp(key, "groups") == 0) {
        pmtap_cpu_list_groups(host, offer, listener);
    } else if (strcmp(key, "model") == 0) {
        pmtap_cpu_list_models(offer, listener);
    } else if (strcmp(key, scope.key) == 0) {
        list_choice(&scope, offer, listener);
    } else if (strcmp(key, multiplex.key) == 0) {
        list_choice(&multiplex, offer, listener);
    }
    return PMTAP_OK;
}

static void cpu_launch(const pmtap_host *host, pmtap_offer set, void *listener)
{
    group_anchor_paths(host, "cpu", "groups", set, listener);
}

static void add_node_events(struct cpu_backend *cpu, const struct event_list *list,
                            const struct groups *groups)
{
    struct node_event event;
    for (unsigned i = 0; i < list->count; i++)
        if (spell_node_event(list, groups, i, &event))
            pmtap_cpu_node_add(cpu->host, &cpu->node, event.name, event.label);
}

static int cpu_open(const pmtap_host *host, void **self)
{
    struct cpu_backend *cpu = host->reserve(host, sizeof *cpu);
    if (!cpu) {
        host->log(host, PMTAP_E_FULL, "no memory for the counters");
        return PMTAP_E_FULL;
    }
    /* A child of _Fork or clone has had no call of `forked`. */
    pmtap_cpu_close_inherited();
    cpu->host = host;
    struct event_list list;
    struct groups groups;
    read_settings(host, &list, &groups, &cpu->plan);
    pmtap_cpu_make_plan(host, &list, &cpu->plan);
    pmtap_cpu_warn_of_absent(host, &list, &groups);
    pmtap_cpu_describe(cpu, &list, &groups);
    add_node_events(cpu, &list, &groups);
    pmtap_cpu_free_groups(&groups);
    *self = cpu;
    return (pmtap_cpu_node_needs_thread(cpu->node) ? 0 : PMTAP_OPEN_NO_THREAD) |
           (cpu->plan.turn_count ? 0 : PMTAP_OPEN_NO_EDGES);
}

static struct node *node_of(const struct cpu_backend *cpu)
{
    return cpu->node;
}

static uint64_t cpu_poll(void *self, uint64_t now_ns)
{
    return pmtap_cpu_node_poll(node_of(self), now_ns);
}

static void cpu_close(void *self)
{
    pmtap_cpu_node_close(node_of(self));
}

static void cpu_forked(void *self)
{
    pmtap_cpu_close_inherited();
    pmtap_cpu_node_forked(node_of(self));
}

static uint64_t cpu_bytes_read(void *self)
{
    (void)self;
    return pmtap_cpu_bytes_read() + pmtap_cpu_node_bytes_read();
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_option options[] = {
        {"events", PMTAP_OPTION_TEXT, "",
         "Events to count, by perf or libpfm4 name; auto without groups"},
        {"groups", PMTAP_OPTION_TEXT, "",
         "Metric groups, such as ipc and flops, or paths of group files"},
        {"model", PMTAP_OPTION_TEXT, "auto", "The CPU whose groups to use"},
        {"multiplex", PMTAP_OPTION_TEXT, "kernel", "How events take turns on too few counters"},
        {"scope", PMTAP_OPTION_TEXT, "thread", "Whose events a region counts"},
        {"interval", PMTAP_OPTION_DURATION, "100ms",
         "Time between samples of memory traffic and energy"},
        {"sysfs", PMTAP_OPTION_TEXT, "/sys", "Where sysfs is mounted"},
        {0},
    };
    static const pmtap_backend backend = {
        .size = sizeof backend,
        .abi_major = PMTAP_ABI_MAJOR,
        .flags = PMTAP_BACKEND_AUTO | PMTAP_BACKEND_FORK_REOPEN | PMTAP_BACKEND_OWN_DESCRIPTORS,
        .thread_bytes = sizeof(struct cpu_thread),
        .name = "cpu",
        .version = PMTAP_VERSION,
        .options = options,
        .check = cpu_check,
        .list = cpu_list,
        .diagnose = pmtap_cpu_diagnose,
        .launch = cpu_launch,
        .open = cpu_open,
        .poll = cpu_poll,
        .close = cpu_close,
        .forked = cpu_forked,
        .thread_open = pmtap_cpu_thread_open,
        .thread_step = pmtap_cpu_thread_step,
        .thread_read = pmtap_cpu_thread_read,
        .region_edge = pmtap_cpu_region_edge,
        .thread_close = pmtap_cpu_thread_close,
        .bytes_read = cpu_bytes_read,
    };
    (void)host_abi_major;
    return &backend;
}
