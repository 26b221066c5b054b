#include "startup.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arena_file.h"
#include "backends.h"
#include "counters.h"
#include "identity.h"
#include "keeper.h"
#include "launcher.h"
#include "memory.h"
#include "message.h"
#include "output.h"
#include "pool.h"
#include "region.h"
#include "schedule.h"
#include "settings.h"
#include "sizing.h"
#include "thread.h"
#include "tree.h"
#include "writer.h"

/* Tables are sized for blocks of the usual size, however little memory was given. */
enum { SMALLEST_BUFFER = 1024, SIZING_BUFFER = 256 << 10, ALIGNMENT_SLACK = 64 };

/* A forked child starts from these, wherever its working directory is by then. */
static struct {
    pmtap_setup setup;
    struct pmtap_launch launch;
    const char *clock;
    char output[PMTAP_PATH_SIZE], arena_directory[PMTAP_PATH_SIZE];
} plan;

static struct pmtap_arena_file arena_file;

static void add_text(const char *key, const char *value)
{
    if (*value)
        pmtap_add_property("", key, value, strlen(value));
}

static const char *run_id(void)
{
    return *pmtap_settings.run_id ? pmtap_settings.run_id : plan.launch.id;
}

static void introduce_run(uint64_t rank)
{
    PMTAP_EACH_PLUGIN (plugin) {
        plugin->host.run_id = run_id();
        plugin->host.rank_count = rank >> 32;
        plugin->host.output = plan.output;
        plugin->host.flags |= pmtap_rank_wants_timeline(rank) ? 0 : PMTAP_HOST_NO_TIMELINE;
    }
}

static void add_properties(void)
{
    add_text("version", PMTAP_VERSION);
    add_text("clock", plan.clock);
    add_text("run_id", run_id());
    add_text("arena", arena_file.path);
    if (pmtap_load(&pmtap_recorder.wants_files))
        add_text("hook.io", "on");
    const struct pmtap_setting *setting;
    for (size_t i = 0; (setting = pmtap_config_at(i)); i++) {
        if (pmtap_config_find("", setting->key) == setting)
            pmtap_add_property("config.", setting->key, setting->value, strlen(setting->value));
    }
}

static bool reserve_tables(struct pmtap_sizes *sizes, bool wants_timeline)
{
    struct pmtap_arena measured;
    bool takes_rest = plan.setup.memory && !pmtap_config_find("", "buffer_size");
    uint64_t buffer = !wants_timeline ? 0
                      : takes_rest    ? pmtap_max(plan.setup.memory_size, SIZING_BUFFER)
                                      : pmtap_settings.buffer_size;
    pmtap_sizing_cut_pool(sizes, buffer ? pmtap_max(buffer, SMALLEST_BUFFER) : 0);
    pmtap_arena_lay_out(&measured, sizes, NULL);
    bool has_all = pmtap_tree_reserve(measured.node_limit);
    has_all &= pmtap_counters_reserve(sizes->threads);
    has_all &= pmtap_writer_reserve(&measured);
    if (takes_rest && wants_timeline) {
        uint64_t rest = pmtap_elapsed(measured.totals_size, pmtap_memory_left());
        pmtap_sizing_cut_pool(sizes, pmtap_max(rest, SMALLEST_BUFFER));
    }
    return has_all;
}

static bool make_arena(const struct pmtap_sizes *sizes, const char *id_text)
{
    struct pmtap_arena measured;
    void *memory;
    pmtap_arena_lay_out(&measured, sizes, NULL);
    arena_file = (struct pmtap_arena_file){.descriptor = -1};
    if (plan.setup.memory) {
        memory = pmtap_memory_take(measured.size, true);
    } else {
        bool wants_file = *plan.arena_directory && !plan.setup.write;
        memory = pmtap_arena_map(&arena_file, &measured, wants_file ? plan.arena_directory : NULL,
                                 id_text);
        /* A child would keep the lock, and with it hide this process's death. */
        if (memory && pmtap_gate_arm())
            madvise(memory, measured.size, MADV_DONTFORK);
    }
    return memory && pmtap_arena_lay_out(&pmtap_recorder.arena, sizes, memory);
}

static void fill_header(struct pmtap_arena_header *header, struct pmtap_clock_pair start,
                        uint64_t rank)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    header->version = PMTAP_ARENA_VERSION;
    memcpy(header->release, PMTAP_VERSION, sizeof PMTAP_VERSION);
    header->is_locked = arena_file.is_locked;
    memcpy(header->output, plan.output, sizeof header->output);
    header->sizes = arena->sizes;
    header->address = (uintptr_t)header;
    header->start = start;
    header->latest[0] = pmtap_clock_pair();
    header->start_realtime_ns = pmtap_realtime_ns() - (pmtap_now_ns() - start.ns);
    header->flush_interval_ns = pmtap_settings.flush_interval;
    header->rank = rank;
    header->has_timeline = arena->sizes.blocks != 0;
    header->pair_ticks = pmtap_region_cost(header->has_timeline);
    pmtap_release(&header->magic, PMTAP_ARENA_MAGIC);
}

static void set_limits(const struct pmtap_arena_header *header)
{
    const char *step_region = pmtap_settings.schedule.step_region;
    pmtap_recorder.min_ticks =
        (uint64_t)(int64_t)(pmtap_ticks_per_ns(header->start, header->latest[0]) *
                            (double)(int64_t)pmtap_settings.timeline_min_duration);
    pmtap_recorder.max_depth = (uint32_t)pmtap_settings.max_depth;
    pmtap_recorder.waits_when_full = pmtap_is_word(pmtap_settings.when_full, "wait");
    pmtap_recorder.step_region =
        *step_region ? pmtap_catalog_name(step_region, strlen(step_region)) : 0;
}

static int complain_of_memory(void)
{
    if (plan.setup.memory)
        pmtap_warn(PMTAP_E_FULL,
                   "nothing is recorded: these settings need at least %zu bytes of "
                   "memory, and %zu were given",
                   pmtap_memory_asked() + ALIGNMENT_SLACK, plan.setup.memory_size);
    else
        pmtap_warn(PMTAP_E_FULL, "nothing is recorded: there is too little memory for buffer_size "
                                 "and the tables");
    return PMTAP_E_FULL;
}

static int refuse_if_strict(int status)
{
    if (pmtap_config_errors())
        status = PMTAP_E_CONFIG;
    if (!status || !pmtap_settings.strict)
        return PMTAP_OK;
    pmtap_warn(PMTAP_E_CONFIG, "nothing is recorded, because strict is on");
    return status;
}

static void go_live(struct pmtap_arena_header *header)
{
    pmtap_threads_start((uint32_t)pmtap_settings.max_threads);
    pmtap_arena_publish(&arena_file);
    pmtap_writer_start(&plan.setup, arena_file.path);
    pmtap_release(&pmtap_gate.admits_backends, true);
    pmtap_schedule_start();
    pmtap_backends_start();
    /* Started on the main thread, pmtap hears of its exit. Otherwise it has to look. */
    if (pmtap_thread_id() != header->pid)
        pmtap_keeper_start();
    pmtap_store(&header->startup_ticks, pmtap_elapsed(header->start.ticks, pmtap_ticks()));
    pmtap_gate.files.bytes = header->sizes.file_bytes;
    pmtap_gate.files.limit = header->sizes.file_bytes / PMTAP_FILE_BYTES - 2;
    pmtap_gate.files.include = pmtap_settings.io.include;
    pmtap_gate.files.exclude = pmtap_settings.io.exclude;
    pmtap_release(&pmtap_gate.files.first, (pmtap_file *)pmtap_recorder.arena.files);
    pmtap_gate_open();
}

/* Backends open before any thread starts: some vendors' libraries fork or enter namespaces. */
static int build(struct pmtap_clock_pair start, uint32_t backend_flags, bool has_threads)
{
    pmtap_bump(&pmtap_recorder.generation, 1);
    pmtap_recorder.has_threads = has_threads;
    pmtap_recorder.has_backends = false;
    struct pmtap_sizes sizes = {.names = (uint32_t)pmtap_settings.max_names,
                                .paths = (uint32_t)pmtap_settings.max_paths};
    uint64_t files = pmtap_load(&pmtap_recorder.wants_files) ? pmtap_settings.io.max_files : 0;
    sizes.file_bytes = (uint32_t)(files + 2) * PMTAP_FILE_BYTES;
    bool has_memory = pmtap_catalog_renew(&sizes.names);
    uint64_t rank = pmtap_schedule_rank(plan.launch.rank);
    introduce_run(rank);
    int refusal = refuse_if_strict(pmtap_backends_open(backend_flags));
    if (refusal)
        return refusal;
    sizes.columns = pmtap_plugins.column_count;
    sizes.threads =
        (uint32_t)pmtap_settings.max_threads + (has_threads ? pmtap_backends_worker_count() : 0);

    uint8_t id[PMTAP_RECORDING_ID_SIZE];
    char id_text[PMTAP_ID_TEXT_SIZE];
    pmtap_random_id(id, id_text);
    has_memory &= reserve_tables(&sizes, pmtap_rank_wants_timeline(rank));
    if (!has_memory || !make_arena(&sizes, id_text) ||
        pmtap_memory_asked() > plan.setup.memory_size)
        return complain_of_memory();

    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    pmtap_catalog_mirror(&arena->shelf);
    pmtap_tree_start();
    pmtap_pool_init(arena);
    memcpy(arena->header->recording, id, sizeof id);
    pmtap_identify(arena->header, id_text);
    add_properties();
    fill_header(arena->header, start, rank);
    set_limits(arena->header);
    go_live(arena->header);
    return PMTAP_OK;
}

static void read_settings(const char *config_path)
{
    const char *text = plan.setup.config_text;
    if (text) {
        pmtap_config_reset();
        pmtap_config_read_bytes(text, strlen(text), "config_text");
    } else {
        pmtap_settings_gather(config_path);
    }
    pmtap_settings_apply();
    if (plan.setup.memory)
        pmtap_sizing_shrink_tables();
    if (!pmtap_absolute_path(pmtap_settings.output, plan.output))
        pmtap_config_complain(pmtap_config_find("", "output"), "the output's path is too long");
    if (pmtap_is_word(pmtap_settings.arena_dir, "none") ||
        !pmtap_absolute_path(pmtap_settings.arena_dir, plan.arena_directory))
        plan.arena_directory[0] = '\0';
}

enum pmtap_outcome pmtap_startup(const char *config_path, const pmtap_setup *setup, int *status)
{
    plan.setup = *setup;
    plan.clock = pmtap_clock_choose();
    struct pmtap_clock_pair start = pmtap_clock_pair();
    pmtap_launch_find(&plan.launch);
    pmtap_remember_stderr();
    pmtap_messages_leave_to_others((uint32_t)pmtap_schedule_rank(plan.launch.rank) > 1);
    pmtap_catalog_forget();
    read_settings(config_path);
    *status = PMTAP_E_GONE;
    if (!pmtap_settings.children && pmtap_has_recording_ancestor())
        return PMTAP_REFUSED;
    pmtap_plugins_load(setup->plugins);
    *status = refuse_if_strict(PMTAP_OK);
    if (*status)
        return PMTAP_REFUSED;

    pmtap_memory_use(setup->memory, setup->memory_size);
    *status = build(start, 0, !setup->write);
    if (*status) {
        /* The names move out of the caller's memory, which another try may use again. */
        uint32_t names = 0;
        pmtap_backends_cancel();
        pmtap_memory_use(NULL, 0);
        pmtap_catalog_forget();
        return pmtap_catalog_renew(&names) ? PMTAP_REFUSED : PMTAP_FAILED;
    }
    *status = pmtap_config_errors() ? PMTAP_E_CONFIG : PMTAP_OK;
    return PMTAP_STARTED;
}

enum pmtap_outcome pmtap_startup_child(void)
{
    /* The caller's memory and sink hold the parent's recording. */
    if (!pmtap_settings.children || plan.setup.memory || plan.setup.write)
        return PMTAP_FAILED;
    struct pmtap_clock_pair start = pmtap_clock_pair();
    pmtap_remember_stderr();
    pmtap_messages_leave_to_others(true);
    pmtap_catalog_forget();
    pmtap_workers_forget();
    pmtap_keeper_forget();
    pmtap_output_forget();
    pmtap_sizing_shrink_buffer();
    /* After _Fork or a raw clone, the C library's locks may be held for ever. */
    bool is_sound = pmtap_gate.ran_fork_handlers;
    if (!is_sound)
        pmtap_warn(PMTAP_OK, "this process was not made by fork(), so it has no backends");
    if (build(start, is_sound ? PMTAP_BACKEND_FORK_REOPEN : UINT32_MAX, is_sound) == PMTAP_OK)
        return PMTAP_STARTED;
    pmtap_backends_cancel();
    return PMTAP_FAILED;
}
