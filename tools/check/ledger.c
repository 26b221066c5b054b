#include "check/ledger.h"

#include "reader/text.h"
#include "sync.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct ledger *ledger;

static const char *callback_name(enum callback callback)
{
    static const char *const names[CALLBACKS] = {
        [IN_NOTHING] = "the background",
        [IN_LOADING] = "loading",
        [IN_ENTRY] = "pmtap_plugin_entry",
        [IN_CHECK] = "check",
        [IN_LIST] = "list",
        [IN_DIAGNOSE] = "diagnose",
        [IN_LAUNCH] = "launch",
        [IN_OPEN] = "open",
        [IN_PHASE] = "phase",
        [IN_START] = "start",
        [IN_POLL] = "poll",
        [IN_FLUSH] = "flush",
        [IN_CLOSE] = "close",
        [IN_FORKED] = "forked",
        [IN_THREAD_OPEN] = "thread_open",
        [IN_THREAD_STEP] = "thread_step",
        [IN_THREAD_READ] = "thread_read",
        [IN_REGION_BEGIN] = "region_edge",
        [IN_REGION_END] = "region_edge",
        [IN_THREAD_CLOSE] = "thread_close",
        [IN_BYTES_READ] = "bytes_read",
        [IN_FORK_HANDLERS] = "fork handlers",
        [IN_EXIT] = "exit handlers",
    };
    return names[(unsigned)callback < CALLBACKS ? callback : IN_NOTHING];
}

bool ledger_create(void)
{
    ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return ledger != MAP_FAILED;
}

static bool is_among(const struct finding *new, uint32_t count)
{
    for (uint32_t i = 0; i < count && i < FINDING_LIMIT; i++) {
        const struct finding *old = &ledger->findings[i];
        if (pmtap_acquire(&old->is_complete) && old->level == new->level &&
            strcmp(old->subject, new->subject) == 0 &&
            (*new->subject || strcmp(old->text, new->text) == 0))
            return true;
    }
    return false;
}

/* Two threads may both add a finding; printing drops the second. Remarks leave room for faults. */
static void keep(const struct finding *new)
{
    uint32_t place, limit = new->level == FAULT ? FINDING_LIMIT : FINDING_LIMIT / 2;
    if (is_among(new, pmtap_load(&ledger->finding_count)) ||
        !pmtap_take(&ledger->finding_count, 1, limit, &place))
        return;
    struct finding *kept = &ledger->findings[place];
    kept->level = new->level;
    memcpy(kept->subject, new->subject, sizeof kept->subject);
    memcpy(kept->text, new->text, sizeof kept->text);
    pmtap_release(&kept->is_complete, true);
}

static struct finding about(enum level level, const char *rule, enum callback callback)
{
    struct finding finding = {.level = level};
    snprintf(finding.subject, sizeof finding.subject, "%s in %s", rule, callback_name(callback));
    return finding;
}

bool has_breach(enum level level, const char *rule, enum callback callback)
{
    struct finding finding = about(level, rule, callback);
    return is_among(&finding, pmtap_load(&ledger->finding_count));
}

void breach(enum level level, const char *rule, enum callback callback, const char *format, ...)
{
    struct finding finding = about(level, rule, callback);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding.text, sizeof finding.text, format, arguments);
    va_end(arguments);
    size_t length = strlen(finding.text);
    if (*ledger->trial.circumstance)
        snprintf(finding.text + length, sizeof finding.text - length, " (%s)",
                 ledger->trial.circumstance);
    keep(&finding);
}

void remark(enum level level, const char *format, ...)
{
    struct finding finding = {.level = level};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding.text, sizeof finding.text, format, arguments);
    va_end(arguments);
    keep(&finding);
}

static void print_line(const char *lead, const char *text, size_t size)
{
    char *printable = text_printable((struct text){text, strnlen(text, size)});
    printf("%s%s\n", lead, printable);
    free(printable);
}

static unsigned print_level(enum level level)
{
    static const char *const labels[LEVELS] = {"FAULT", "note", "not checked"};
    unsigned count = 0;
    for (uint32_t i = 0; i < FINDING_LIMIT; i++) {
        const struct finding *finding = &ledger->findings[i];
        if (!finding->is_complete || finding->level != level || is_among(finding, i))
            continue;
        printf("  %s: %s", labels[level], finding->subject);
        print_line(*finding->subject ? ": " : "", finding->text, sizeof finding->text);
        count++;
    }
    return count;
}

bool ledger_print(void)
{
    print_line("", ledger->title, sizeof ledger->title);
    unsigned faults = print_level(FAULT);
    print_level(NOTE);
    unsigned gaps = print_level(UNCHECKED);
    if (faults)
        printf("It does not conform: %u fault%s.\n", faults, faults == 1 ? "" : "s");
    else
        printf("It conforms%s.\n", gaps ? ", as far as it could be checked" : "");
    return !faults;
}
