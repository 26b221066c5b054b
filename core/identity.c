#include "identity.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "settings.h"
#include "worker.h"

enum { ANCESTOR_LIMIT = 16, PROCESS_TEXT_SIZE = 64, DO_NOT_BLOCK = 1 };

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

void pmtap_random_id(uint8_t id[PMTAP_RECORDING_ID_SIZE], char text[PMTAP_ID_TEXT_SIZE])
{
    uint64_t words[2] = {0, 0};
    const void *seed = (const void *)getauxval(AT_RANDOM);
    /* The kernel's seed for this program also guards its stack, so it is folded, never shown. */
    if (syscall(SYS_getrandom, words, sizeof words, DO_NOT_BLOCK) != sizeof words && seed) {
        memcpy(words, seed, sizeof words);
        words[0] = words[1] = mix(mix(0, words[0]), words[1]);
    }
    words[0] = mix(words[0], pmtap_realtime_ns());
    words[1] = mix(mix(words[1], pmtap_now_ns()), (uint64_t)getpid());
    memcpy(id, words, sizeof words);
    for (size_t i = 0; i < PMTAP_RECORDING_ID_SIZE; i++)
        snprintf(text + 2 * i, 3, "%02x", id[i]);
}

uint64_t pmtap_machine_id(void)
{
    char boot[64];
    struct stat space;
    uint64_t hash = stat("/proc/self/ns/pid", &space) == 0 ? space.st_ino : 0;
    pmtap_read_text("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    for (const char *letter = boot; *letter; letter++)
        hash = mix(hash, (uint8_t)*letter);
    return hash;
}

uint64_t pmtap_process_start(uint64_t pid, uint64_t *parent)
{
    enum { NAME_FIELD = 2, PARENT_FIELD = 4, START_FIELD = 22 };
    char path[64], text[1024];
    snprintf(path, sizeof path, "/proc/%" PRIu64 "/stat", pid);
    pmtap_read_text(path, text, sizeof text);
    /* The name may hold blanks and brackets. */
    const char *place = strrchr(text, ')');
    for (int field = NAME_FIELD + 1; place && (place = strchr(place + 1, ' ')); field++) {
        if (field == PARENT_FIELD && parent)
            *parent = strtoull(place, NULL, 10);
        if (field == START_FIELD)
            return strtoull(place, NULL, 10);
    }
    return 0;
}

static bool has_drain_thread(uint64_t pid)
{
    char path[64], name[32];
    snprintf(path, sizeof path, "/proc/%" PRIu64 "/task", pid);
    DIR *tasks = opendir(path);
    bool is_found = false;
    for (const struct dirent *task; tasks && !is_found && (task = readdir(tasks));) {
        snprintf(path, sizeof path, "/proc/%" PRIu64 "/task/%.16s/comm", pid, task->d_name);
        pmtap_read_text(path, name, sizeof name);
        is_found = strcmp(name, PMTAP_DRAIN_THREAD_NAME "\n") == 0;
    }
    if (tasks)
        closedir(tasks);
    return is_found;
}

bool pmtap_has_recording_ancestor(void)
{
    uint64_t pid = (uint64_t)getppid();
    for (int level = 0; pid && level < ANCESTOR_LIMIT; level++) {
        if (has_drain_thread(pid))
            return true;
        if (!pmtap_process_start(pid, &pid))
            break;
    }
    return false;
}

static size_t name_process(char *text, uint64_t machine, uint64_t pid, uint64_t start)
{
    return (size_t)snprintf(text, PROCESS_TEXT_SIZE, "%016" PRIx64 ".%" PRIu64 ".%" PRIu64 " ",
                            machine, pid, start);
}

/* A forked child inherits this, and so knows its parent even once that has gone. */
static char last_identified[PROCESS_TEXT_SIZE];

static void add_ancestors(uint64_t machine)
{
    char text[(1 + ANCESTOR_LIMIT) * PROCESS_TEXT_SIZE];
    size_t length = 0;
    uint64_t pid = (uint64_t)getppid();
    for (int level = 0; pid && level < ANCESTOR_LIMIT; level++) {
        uint64_t parent = 0, start = pmtap_process_start(pid, &parent);
        length += name_process(text + length, machine, pid, start);
        pid = parent;
    }
    text[length] = '\0';
    if (!strstr(text, last_identified))
        length += (size_t)snprintf(text + length, PROCESS_TEXT_SIZE, "%s", last_identified);
    if (length)
        pmtap_add_property("", "ancestors", text, length - 1);
}

static void add_host(struct pmtap_arena_header *header, const char *id_text)
{
    struct utsname system = {0};
    uname(&system);
    pmtap_add_property("", "host", system.nodename, strlen(system.nodename));
    size_t plain =
        strspn(system.nodename, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
    snprintf(header->file_name, sizeof header->file_name, "%.*s-%" PRIu64 "-%s.pmtap",
             (int)(plain ? plain : strlen("host")), plain ? system.nodename : "host", header->pid,
             id_text);
}

void pmtap_identify(struct pmtap_arena_header *header, const char *id_text)
{
    char text[PMTAP_NAME_MAX + 1];
    header->pid = (uint64_t)getpid();
    header->process_start = pmtap_process_start(header->pid, NULL);
    header->machine = pmtap_machine_id();
    add_host(header, id_text);

    long command_length = pmtap_read_text("/proc/self/cmdline", text, sizeof text);
    if (command_length > 0)
        pmtap_add_property("", "command", text, (size_t)command_length);
    const char *tree = pmtap_variable("PMTAP_TREE");
    if (tree) {
        snprintf(header->tree, sizeof header->tree, "%s", tree);
        pmtap_add_property("", "tree", header->tree, strlen(header->tree));
    } else {
        add_ancestors(header->machine);
    }
    size_t length =
        name_process(last_identified, header->machine, header->pid, header->process_start);
    pmtap_add_property("", "process", last_identified, length - 1);
}
