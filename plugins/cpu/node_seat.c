#include "node_seat.h"

#include "node_meter.h"
#include "sysfs_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

static void mix(struct seat *seat, uint64_t number)
{
    seat->key = (seat->key ^ number) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    seat->key ^= seat->key >> 32;
}

void pmtap_cpu_narrow_seat(struct seat *seat, const char *text)
{
    for (; text && *text; text++)
        mix(seat, (unsigned char)*text);
    mix(seat, 0);
}

/* The nearest ancestor that is not the pmtap command, with the namespace of its pid. */
static uint64_t find_launcher(void)
{
    static const char command[] = " (pmtap) ";
    const int proc = (int)syscall(SYS_openat, AT_FDCWD, "/proc", O_RDONLY | O_CLOEXEC);
    uint64_t pid = (uint64_t)getppid();
    for (bool is_command = true; is_command;) {
        char path[32], status[SYSFS_TEXT_BYTES];
        snprintf(path, sizeof path, "%" PRIu64 "/stat", pid);
        pmtap_cpu_read_text(proc, path, status, sizeof status);
        const char *name = strstr(status, command);
        const char *parent = name ? name + strlen(command) + strlen("S ") : "";
        is_command = name && pmtap_cpu_take_number(&parent, &pid);
    }
    small_file_close(proc);
    struct stat pids;
    return stat("/proc/self/ns/pid", &pids) == 0 ? pid ^ (uint64_t)pids.st_ino << 32 : pid;
}

/* As the report groups processes: by id, else as ranks of one launcher, else by process tree. */
static uint64_t key_of_run(const pmtap_host *host)
{
    struct seat seat = {0};
    if (host->run_id && *host->run_id) {
        pmtap_cpu_narrow_seat(&seat, host->run_id);
    } else if (host->rank_count > 1) {
        mix(&seat, find_launcher());
    } else if (getenv("PMTAP_TREE")) {
        pmtap_cpu_narrow_seat(&seat, getenv("PMTAP_TREE"));
    } else {
        mix(&seat, (uint64_t)getpid());
        mix(&seat, host->now_ns());
    }
    /* Two jobs may have one id, and be reported apart. */
    pmtap_cpu_narrow_seat(&seat, getenv("PMTAP_OUTPUT"));
    pmtap_cpu_narrow_seat(&seat, getenv("PMTAP_CONFIG"));
    return seat.key;
}

struct seat pmtap_cpu_seat_of_run(const pmtap_host *host)
{
    /* A forked child keeps this, and so stays in its parent's run. */
    static uint64_t run_key;
    if (!run_key)
        run_key = key_of_run(host);
    struct seat seat = {.key = run_key};
    mix(&seat, geteuid());
    /* Regions need samples that are on a timeline. */
    mix(&seat, host->flags & PMTAP_HOST_NO_TIMELINE);
    return seat;
}

static uint64_t inode_of_socket(int descriptor)
{
    struct stat file;
    return fstat(descriptor, &file) == 0 && S_ISSOCK(file.st_mode) ? file.st_ino : 0;
}

bool pmtap_cpu_take_seat(struct seat *seat)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const int length =
        snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "pmtap-node-%016" PRIx64, seat->key);
    const socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return true;
    if (bind(descriptor, (const struct sockaddr *)&name, size) != 0) {
        const bool is_taken = errno == EADDRINUSE;
        small_file_close(descriptor);
        return !is_taken;
    }
    seat->descriptor = pmtap_cpu_move_aside(descriptor);
    seat->inode = inode_of_socket(seat->descriptor);
    return true;
}

void pmtap_cpu_leave_seat(struct seat *seat)
{
    if (seat->inode && inode_of_socket(seat->descriptor) == seat->inode)
        small_file_close(seat->descriptor);
    seat->inode = 0;
}
