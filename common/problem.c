#include "problem.h"

#include <stdarg.h>
#include <stdio.h>

bool problem_set(struct problem *problem, int status, const char *cure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->cause, sizeof problem->cause, format, arguments);
    va_end(arguments);
    problem->status = status;
    problem->cure = cure;
    return false;
}

int problem_log(const struct problem *problem, const pmtap_host *host, const char *effect)
{
    char line[sizeof problem->cause + 384];
    snprintf(line, sizeof line, "%s: %s%s%s", effect, problem->cause, problem->cure ? "; " : "",
             problem->cure ? problem->cure : "");
    host->log(host, problem->status, line);
    return problem->status;
}

void problem_tell(const struct problem *problem, const char *feature, pmtap_verdict tell,
                  void *listener)
{
    tell(listener, feature, problem->status, problem->cause, problem->cure);
}
