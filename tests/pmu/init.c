/* The guest's first process. It runs each line of /cases in a directory of /out, sends all of /out
 * to the console, and powers off. A line has these fields, parted by tabs:
 *
 *     DIRECTORY  PERF_USER_ACCESS  UID  [VARIABLE=VALUE]...  PROGRAM  [ARGUMENT]... */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>

#include "require.h"

enum { DIRECTORY, USER_ACCESS, UID, COMMAND, MOST_FIELDS = 64 };

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    require(file && fputs(text, file) >= 0 && fclose(file) == 0, path);
}

static void mount_new(const char *type, const char *path, const char *options)
{
    mkdir(path, 0755);
    require(mount(type, path, type, 0, options) == 0, path);
}

static void become(char **fields)
{
    const unsigned id = (unsigned)strtoul(fields[UID], NULL, 10);
    require(freopen("stdout", "w", stdout) && freopen("stderr", "w", stderr), "freopen");
    require(setgid(id) == 0 && setuid(id) == 0, "setuid");
    char **word = &fields[COMMAND];
    while (*word && strchr(*word, '='))
        putenv(*word++);
    require(*word && execv(*word, word) == 0, "execv");
}

static void run_case(char *line)
{
    char *fields[MOST_FIELDS + 1] = {0}, text[16];
    for (unsigned i = 0; i < MOST_FIELDS; i++)
        fields[i] = strtok(i ? NULL : line, "\t\n");
    require(fields[COMMAND] && !fields[MOST_FIELDS - 1], "a line of /cases");
    require(mkdir(fields[DIRECTORY], 0777) == 0 && chdir(fields[DIRECTORY]) == 0, line);
    write_file("/proc/sys/kernel/perf_user_access", fields[USER_ACCESS]);
    const pid_t child = fork();
    if (child == 0)
        become(fields);
    int status = 0;
    require(child > 0 && waitpid(child, &status, 0) == child, "fork");
    snprintf(text, sizeof text, "%d", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
    write_file("status", text);
    require(chdir("..") == 0, "chdir");
}

static int send_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)place;
    if (type != FTW_F)
        return 0;
    FILE *file = fopen(path, "r");
    require(file, path);
    printf("FILE %ld %s\n", (long)status->st_size, path);
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        fwrite(block, 1, size, stdout);
    return fclose(file);
}

/* Only after all cases, so that the host's pace cannot move their interrupts. */
static void send_files(void)
{
    struct termios console;
    write_file("/proc/sys/kernel/printk", "1");
    require(tcgetattr(STDOUT_FILENO, &console) == 0, "tcgetattr");
    cfmakeraw(&console);
    require(tcsetattr(STDOUT_FILENO, TCSADRAIN, &console) == 0, "tcsetattr");
    puts("FILES");
    require(nftw(".", send_file, 8, FTW_PHYS) == 0, "nftw");
    puts("END");
    fflush(stdout);
    tcdrain(STDOUT_FILENO);
}

int main(void)
{
    require(getpid() == 1, "this is only for the guest of tests/pmu");
    umask(0);
    mount_new("proc", "/proc", NULL);
    mount_new("sysfs", "/sys", NULL);
    mount_new("devtmpfs", "/dev", NULL);
    mount_new("tmpfs", "/dev/shm", "size=1G"); /* pmtap puts no arena in a small one. */
    mount_new("tmpfs", "/out", NULL);
    write_file("/proc/sys/kernel/perf_event_paranoid", "2");

    static char cases[1 << 16];
    const int file = open("/cases", O_RDONLY | O_CLOEXEC);
    const ssize_t size = read(file, cases, sizeof cases);
    require(size > 0 && size < (ssize_t)sizeof cases && chdir("/out") == 0, "/cases");
    for (char *rest = cases, *line; (line = strsep(&rest, "\n")) && *line;)
        run_case(line);
    send_files();
    return reboot(RB_POWER_OFF);
}
