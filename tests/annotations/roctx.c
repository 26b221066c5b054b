#include "roctx.h"

#include "script.h"

bool client_call(struct line *line)
{
    if (is(line, "push"))
        line->result = roctxRangePushA(line->text);
    else if (is(line, "pop"))
        line->result = roctxRangePop();
    else if (is(line, "start"))
        *line->cell = roctxRangeStartA(line->text);
    else if (is(line, "stop"))
        roctxRangeStop(*line->cell);
    else if (is(line, "mark"))
        roctxMarkA(line->text);
    else
        return false;
    return true;
}
