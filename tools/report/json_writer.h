/* Writes JSON as a stream, and keeps track of the commas. A null key means an item of an array. */
#ifndef PMTAP_REPORT_JSON_WRITER_H
#define PMTAP_REPORT_JSON_WRITER_H

#include "reader/text.h"

#include <stdio.h>

struct json {
    FILE *out;
    unsigned depth;
    bool needs_comma;
};

/* For a key that is the user's text. The value that follows passes a null key. */
void json_key(struct json *json, struct text key);

/* Puts the next item on a line of its own. */
void json_line(struct json *json);

void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_count(struct json *json, const char *key, uint64_t value);
void json_number(struct json *json, const char *key, long double value); /* null unless finite */
void json_text(struct json *json, const char *key, struct text text);
void json_word(struct json *json, const char *key, const char *word);

/* An item that has been through text_printable, and must not be escaped a second time. */
void json_printable(struct json *json, const char *printable);

#endif
