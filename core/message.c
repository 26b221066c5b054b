#include "message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "catalog.h"
#include "encode.h"
#include "system.h"

/* A sampler that logs a new line each time must not fill the catalog or the terminal. */
enum { MESSAGE_LIMIT = 100, SOURCE_MAX = 32 };

static bool leaves_to_others;
static uint32_t message_count;

void pmtap_messages_leave_to_others(bool is_left)
{
    leaves_to_others = is_left;
    message_count = 0;
}

/* Control characters, those of the C1 set too, could drive the terminal. */
static bool is_control(const uint8_t *text)
{
    return text[0] < 0x20 || text[0] == 0x7f || (text[0] == 0xc2 && text[1] >> 5 == 4);
}

/* The fields are a one-byte status, a source with a one-byte length, and the text. */
static bool print(const uint8_t *fields)
{
    char line[2 * PMTAP_MESSAGE_SIZE];
    int source_length = fields[1];
    const uint8_t *text = fields + 2 + source_length;
    while (*text++ & 0x80)
        continue;
    int length = snprintf(line, sizeof line, "pmtap: %.*s%s", source_length, fields + 2,
                          source_length ? ": " : "");
    for (; *text && length < (int)sizeof line - 16; text++) {
        if (!is_control(text))
            line[length++] = (char)*text;
        else
            length += snprintf(line + length, 8, "\\x%02x", *text == 0xc2 ? *++text : *text);
    }
    line[length++] = '\n';
    return pmtap_write_stderr(line, (size_t)length);
}

static void say(pmtap_id id)
{
    struct pmtap_entry *entry = pmtap_catalog_entry(id, PMTAP_PROFILE_MESSAGE);
    if (entry && pmtap_exchange(&entry->is_unsaid, false) && !print(entry->bytes))
        pmtap_store(&entry->is_unsaid, true);
}

void pmtap_log(int status, const char *source, const char *text)
{
    if (*source && pmtap_load(&message_count) >= MESSAGE_LIMIT)
        return;
    int saved_errno = errno;
    if (status < PMTAP_E_GONE || status > PMTAP_ESTIMATED)
        status = status < 0 ? PMTAP_E_FAILED : PMTAP_OK;
    bool is_common = status == PMTAP_E_CONFIG || status == PMTAP_E_ABSENT ||
                     status == PMTAP_E_UNSUPPORTED || (status == PMTAP_E_DENIED && *source);
    uint8_t fields[SOURCE_MAX + PMTAP_MESSAGE_SIZE + 3 * PMTAP_FIELD_MAX];
    uint8_t *end = pmtap_put_signed(fields, status);
    end = pmtap_put_text(end, source, strnlen(source, SOURCE_MAX));
    end = pmtap_put_text(end, text, strnlen(text, PMTAP_MESSAGE_SIZE));
    pmtap_id first_new = pmtap_catalog_end();
    pmtap_id id = pmtap_catalog_add(PMTAP_PROFILE_MESSAGE, fields, (size_t)(end - fields),
                                    status < 0 && !(is_common && leaves_to_others));
    if (id >= first_new && *source)
        pmtap_fetch_add(&message_count, 1);
    say(id);
    errno = saved_errno;
}

void pmtap_warn(int status, const char *format, ...)
{
    char text[PMTAP_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pmtap_log(status, "", text);
}

void pmtap_messages_catch_up(void)
{
    for (pmtap_id id = 0, end = pmtap_catalog_end(); id < end; id++)
        say(id);
}
