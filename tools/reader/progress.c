#include "reader/progress.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FIRST_DELAY_NS 500000000
#define REDRAW_NS 100000000
#define ERASE_LINE "\r\033[K"

enum { MOST_STAGES = 4, USUAL_COLUMNS = 80, WIDEST_BAR = 40, NARROWEST_BAR = 10, LINE_SIZE = 128 };

static struct {
    bool is_enabled, is_shown, shares_terminal;
    uint64_t due_ns;
    const char *label; /* null while it is hidden */
    struct stage {
        uint64_t done, total;
    } stages[MOST_STAGES];
    size_t depth; /* may exceed MOST_STAGES */
} bar;

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Asked each time, because a job can be moved. It is false of another session's terminal too. */
static bool is_in_foreground(void)
{
    return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

static void put(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0 && errno != EINTR && errno != EAGAIN)
        bar.is_enabled = false;
}

static bool is_piped(void)
{
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

void progress_enable(void)
{
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || !terminal || !*terminal || strcmp(terminal, "dumb") == 0 ||
        is_piped())
        return;
    bar.is_enabled = true;
    bar.due_ns = now_ns() + FIRST_DELAY_NS;
}

void progress_mind_output(int descriptor)
{
    bar.shares_terminal = bar.is_enabled && isatty(descriptor);
}

static double fraction_done(void)
{
    double fraction = 0;
    for (size_t i = bar.depth < MOST_STAGES ? bar.depth : MOST_STAGES; i-- > 0;) {
        const struct stage *stage = &bar.stages[i];
        fraction = stage->done < stage->total
                       ? ((double)stage->done + fraction) / (double)stage->total
                       : 1;
    }
    return fraction;
}

/* The last column stays free, because some terminals wrap as soon as it is written. */
static int usable_columns(void)
{
    struct winsize size;
    bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col;
    return (is_known ? size.ws_col : USUAL_COLUMNS) - 1;
}

static void draw(void)
{
    double fraction = fraction_done();
    int columns = usable_columns();
    char text[LINE_SIZE], cells[WIDEST_BAR + 1] = "", line[2 * LINE_SIZE];
    int length = snprintf(text, sizeof text, "%3d%% %s", (int)(100 * fraction), bar.label);
    int width = columns - length - (int)strlen("[] ");
    width = width < WIDEST_BAR ? width : WIDEST_BAR;
    for (int i = 0; i < width; i++)
        cells[i] = i < (int)(fraction * width) ? '#' : '-';
    if (width >= NARROWEST_BAR)
        snprintf(line, sizeof line, "\r[%s] %s\033[K", cells, text);
    else
        snprintf(line, sizeof line, "\r%.*s\033[K", columns, text);
    bar.is_shown = true;
    put(line);
}

void progress_advance(uint64_t units)
{
    if (!bar.is_enabled || !bar.depth || !bar.label)
        return;
    if (bar.depth <= MOST_STAGES)
        bar.stages[bar.depth - 1].done += units;
    uint64_t now = now_ns();
    if (now < bar.due_ns)
        return;
    int saved_errno = errno;
    bar.due_ns = now + REDRAW_NS;
    if (is_in_foreground())
        draw();
    errno = saved_errno;
}

void progress_begin(const char *label, uint64_t total)
{
    if (!bar.is_enabled)
        return;
    if (!bar.depth)
        bar.label = label;
    if (bar.depth < MOST_STAGES)
        bar.stages[bar.depth] = (struct stage){.total = total};
    bar.depth++;
}

void progress_begin_writing(const char *label, uint64_t total)
{
    progress_begin(bar.shares_terminal ? NULL : label, total);
}

void progress_end(void)
{
    if (bar.is_enabled && --bar.depth == 0)
        progress_erase();
}

void progress_show(const char *label, uint64_t done, uint64_t total)
{
    if (!bar.is_enabled)
        return;
    progress_begin(label, total);
    progress_advance(done);
    bar.depth--;
}

void progress_erase(void)
{
    if (!bar.is_shown)
        return;
    int saved_errno = errno;
    bar.is_shown = false;
    if (is_in_foreground())
        put(ERASE_LINE);
    errno = saved_errno;
}
