/* A client of NVIDIA's own header. Verbs that end in "_in" use the domain in cell 1 or 2. */
#include "script.h"

#include <nvtx3/nvToolsExt.h>

#define WIDE L"w\u00e9\u4e2d\U0001f600"

static nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = sizeof event};

static bool call_plain(struct line *line)
{
    if (is(line, "push"))
        line->result = nvtxRangePushA(line->text);
    else if (is(line, "pop"))
        line->result = nvtxRangePop();
    else if (is(line, "start"))
        *line->cell = nvtxRangeStartA(line->text);
    else if (is(line, "stop"))
        nvtxRangeEnd(*line->cell);
    else if (is(line, "mark"))
        nvtxMarkA(line->text);
    else
        return false;
    return true;
}

static bool call_in_domain(struct line *line)
{
    nvtxDomainHandle_t domain = (nvtxDomainHandle_t)*line->cell;
    if (is(line, "domain"))
        *line->cell =
            (uintptr_t)(line->text ? nvtxDomainCreateA(line->text) : nvtxDomainCreateW(WIDE));
    else if (is(line, "push_in"))
        line->result = nvtxDomainRangePushEx(domain, &event);
    else if (is(line, "pop_in"))
        line->result = nvtxDomainRangePop(domain);
    else if (is(line, "span_in"))
        nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &event));
    else if (is(line, "mark_in"))
        nvtxDomainMarkEx(domain, &event);
    else
        return false;
    return true;
}

static void use_event(void)
{
    nvtxRangePushEx(&event);
    nvtxRangeEnd(nvtxRangeStartEx(&event));
    nvtxMarkEx(&event);
    nvtxRangePop();
}

/* "register" and "wide_event" set the message of later lines that have no text. */
bool client_call(struct line *line)
{
    if (is(line, "register")) {
        event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
        event.message.registered = line->text ? nvtxDomainRegisterStringA(NULL, line->text)
                                              : nvtxDomainRegisterStringW(NULL, WIDE);
        return true;
    }
    if (line->text) {
        event.messageType = NVTX_MESSAGE_TYPE_ASCII;
        event.message.ascii = line->text;
    }
    if (is(line, "wide_event") || is(line, "null_wide_event")) {
        event.messageType = NVTX_MESSAGE_TYPE_UNICODE;
        event.message.unicode = is(line, "wide_event") ? WIDE : NULL;
    } else if (is(line, "event")) {
        use_event();
    } else if (is(line, "wide")) {
        nvtxRangePushW(WIDE);
        nvtxRangeEnd(nvtxRangeStartW(WIDE));
        nvtxMarkW(WIDE);
        nvtxRangePop();
    } else {
        return call_plain(line) || call_in_domain(line);
    }
    return true;
}
