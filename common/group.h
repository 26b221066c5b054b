/* Metric groups: files that name events and derive metrics from them; docs/backends.md has their
 * syntax. Nothing here prints or keeps heap. Link with -ldl.
 *
 * plugins/NAME/groups/[VARIANT/]GROUP.group is installed below lib/pmtap/groups/NAME, and found
 * beside the plugin's own file. A backend lists the variants to try, such as a CPU's model and its
 * family; the directory itself comes last. It loads groups in check and open, chooses among each
 * event's choices, and then defines them; its list offers them, and its launch anchors their paths.
 */
#ifndef PMTAP_COMMON_GROUP_H
#define PMTAP_COMMON_GROUP_H

#include <pmtap_plugin.h>
#include <stdbool.h>

enum {
    GROUP_EVENT_LIMIT = 64,
    GROUP_CHOICE_LIMIT = 8,
    GROUP_FORMULA_LIMIT = 64,
    GROUP_ALIAS_MAX = 48,
    GROUP_FILE_MAX = 16384,
    GROUP_PATH_SIZE = 4096
};

struct group_event {
    const char *alias;
    const char *choices[GROUP_CHOICE_LIMIT]; /* take the first that exists here */
    unsigned choice_count, line;
};

struct group_formula {
    const char *title, *text, *unit, *help; /* the last two may be null */
    const char *role, *roof, *peak;         /* its part in a roofline; each may be null */
    uint64_t needs;                         /* bit N stands for events[N]; includes the peak's */
    unsigned line, peak_line;
};

/* About 32 KB, which is much for an application's stack. It points into itself: do not copy it. */
struct group {
    char name[256];            /* the file's, without directory and suffix */
    const char *help, *absent; /* may be null */
    unsigned event_count, formula_count;
    struct group_event events[GROUP_EVENT_LIMIT];
    struct group_formula formulas[GROUP_FORMULA_LIMIT];
    char error[1024]; /* "FILE:LINE: what is wrong" */
    char path[GROUP_PATH_SIZE];
    char text[GROUP_FILE_MAX + 1];
};

/* Where a backend's own groups are: in each variant's directory in turn, then in the one above. */
struct group_shelf {
    const char *backend;
    const char *const *variants; /* null, or ends with a null */
    const char *directory;       /* null: groups/BACKEND beside the plugin's own file */
};

/* Takes the next item of a setting such as "ipc, flops, ./my.group". False at the end. */
bool group_next_name(const char **list, char name[GROUP_PATH_SIZE]);

/* A name with a '/' or '.' is the path of a user's file. */
bool group_is_path(const char *name);

/* Returns PMTAP_OK, PMTAP_E_ABSENT if the
 * shelf has no such name, PMTAP_E_CONFIG for a bad file, or PMTAP_E_UNSUPPORTED for one that only
 * says why the group is absent. Each error fills group->error. */
int group_load(struct group *group, const struct group_shelf *shelf, const char *name);

/* Rejects an item of the option `key`, for which group_load gave the error `status`. */
void group_reject(const struct group *group, int status, const char *name, const pmtap_host *host,
                  const char *key);

/* group_load for an item of the option `key`, which it rejects if that fails. */
bool group_load_or_reject(struct group *group, const struct group_shelf *shelf, const char *name,
                          const pmtap_host *host, const char *key);

/* For `list`: each name on the shelf once, with its help. */
void group_offer(const struct group_shelf *shelf, pmtap_offer offer, void *listener);

/* For `launch`: if the option `key` has relative paths, sets its variable with absolute ones. */
void group_anchor_paths(const pmtap_host *host, const char *backend, const char *key,
                        pmtap_offer set, void *listener);

/* Puts the formulas into the recording. chosen[N] is the name of the metric for events[N]. A null
 * stands for the first choice; describe that metric as absent, so that the report has a reason. */
void group_define(const struct group *group, const pmtap_host *host, const char *const *chosen);
void group_define_formula(const struct group *group, const struct group_formula *formula,
                          const pmtap_host *host, const char *const *chosen);

/* For a formula whose events do not fit the counters together. */
void group_warn_of_split(const struct group_formula *formula, const pmtap_host *host);

/* The part of group_load that reads group->text, of `length` bytes, and changes it. */
bool group_parse(struct group *group, size_t length);

#endif
