/* Writes any bytes as text. Distinct inputs stay distinct: see text_escape. */
#ifndef PMTAP_REPORT_ESCAPE_H
#define PMTAP_REPORT_ESCAPE_H

#include "reader/text.h"

#include <stdio.h>

/* A quoted JSON string in valid UTF-8, with unsafe characters as \uXXXX. */
void write_json_string(FILE *out, struct text text);

/* One printable CSV field that no spreadsheet takes for a formula. */
void write_csv_field(FILE *out, struct text text);

/* A number for JSON or CSV, exact if it is whole. Returns false, and writes nothing, unless it is
 * finite as a double. */
bool write_number(FILE *out, long double value);

#endif
