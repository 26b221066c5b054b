/* Options that several commands have, so that they are spelt and checked alike. */
#ifndef PMTAP_CLI_OPTIONS_H
#define PMTAP_CLI_OPTIONS_H

#include "cli/command.h"
#include "recover/recovered.h"

bool is_count(const char *value);
bool is_duration(const char *value);

/* The value of an option that TAKES_COUNT or TAKES_TIME, the latter in nanoseconds. */
uint64_t option_count(const struct arguments *arguments, const char *name, uint64_t fallback);
uint64_t option_time(const struct arguments *arguments, const char *name, uint64_t fallback);

/* Fields of an option. */
#define TAKES_COUNT .value = "N", .accepts = is_count, .expected = "a whole number"
#define TAKES_TIME                           \
    .value = "TIME", .accepts = is_duration, \
    .expected = "a time with its unit, such as 250ms or 1.5s"
#define TAKES_RANKS \
    .value = "LIST", .accepts = rank_list_is_valid, .expected = "ranks such as 0 or 0,4-7"

/* clang-format off */
#define OPTION_FORMAT(names) \
    {.name = "format", .value = "FORMAT", .choices = (names), .has_default = true}
#define OPTION_OUTPUT \
    {.name = "output", .letter = 'o', .value = "FILE", \
     .help = "write to FILE, and not to standard output"}
#define OPTION_RUN \
    {.name = "run", .value = "ID|all", .help = "this run, or each run, and not only the newest"}
#define OPTION_RANK \
    {.name = "rank", TAKES_RANKS, .help = "only these ranks, such as 0 or 0,4-7"}
#define OPTION_ROOT \
    {.name = "root", .value = "REGION", \
     .help = "only this region and what it calls, such as solve or main/solve"}
#define OPTION_CONFIG \
    {.name = "config", .letter = 'c', .value = "FILE", .is_single = true, \
     .help = "read settings from FILE"}
#define OPTION_SET(text) {.name = "set", .letter = 's', .value = "KEY=VALUE", .help = (text)}
/* clang-format on */

/* Each --set, in order. The caller frees the lines. */
struct lines option_settings(const struct arguments *arguments);

#define NAME_A_RECORDING "name a recording, or a directory that holds some"

/* Fails, naming the nearest region, unless `root` is null or a region of the selected runs. */
int check_root(struct catalog *catalog, const char *root);

#endif
