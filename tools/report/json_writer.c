#include "report/json_writer.h"

#include "report/escape.h"

#include <inttypes.h>

static void start_item(struct json *json, const char *key)
{
    if (json->needs_comma)
        fputs(", ", json->out);
    if (key)
        fprintf(json->out, "\"%s\": ", key);
    json->needs_comma = true;
}

void json_key(struct json *json, struct text key)
{
    json_text(json, NULL, key);
    fputs(": ", json->out);
    json->needs_comma = false;
}

void json_line(struct json *json)
{
    fprintf(json->out, "%s\n%*s", json->needs_comma ? "," : "", (int)json->depth, "");
    json->needs_comma = false;
}

void json_open(struct json *json, const char *key, char bracket)
{
    start_item(json, key);
    putc(bracket, json->out);
    json->depth++;
    json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
    putc(bracket, json->out);
    json->needs_comma = true;
    if (--json->depth == 0)
        putc('\n', json->out);
}

void json_null(struct json *json, const char *key)
{
    start_item(json, key);
    fputs("null", json->out);
}

void json_bool(struct json *json, const char *key, bool value)
{
    start_item(json, key);
    fputs(value ? "true" : "false", json->out);
}

void json_count(struct json *json, const char *key, uint64_t value)
{
    start_item(json, key);
    fprintf(json->out, "%" PRIu64, value);
}

void json_number(struct json *json, const char *key, long double value)
{
    start_item(json, key);
    if (!write_number(json->out, value))
        fputs("null", json->out);
}

void json_text(struct json *json, const char *key, struct text text)
{
    start_item(json, key);
    write_json_string(json->out, text);
}

void json_word(struct json *json, const char *key, const char *word)
{
    json_text(json, key, text_of(word));
}

void json_printable(struct json *json, const char *printable)
{
    start_item(json, NULL);
    putc('"', json->out);
    for (; *printable; printable++) {
        if (*printable == '"' || *printable == '\\')
            putc('\\', json->out);
        putc(*printable, json->out);
    }
    putc('"', json->out);
}
