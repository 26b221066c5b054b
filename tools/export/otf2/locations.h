/* The system tree: hosts, their processes and devices, and the locations that hold events.
 *
 * As in Score-P's traces, processes are the first groups, in the order of their ranks, and a main
 * thread's location has the number of its process. */
#ifndef PMTAP_EXPORT_OTF2_LOCATIONS_H
#define PMTAP_EXPORT_OTF2_LOCATIONS_H

#include "export/otf2/definitions.h"
#include "export/trace.h"

struct location {
    OTF2_LocationRef id;
    OTF2_StringRef name;
    OTF2_LocationType type;
    OTF2_LocationGroupRef group;
    uint64_t events;

    OTF2_EvtWriter *writer; /* while it is open */
    uint64_t time;          /* of its latest event */
    bool is_closed;
};

struct system_tree {
    OTF2_Archive *archive;
    struct definitions *definitions;
    const struct catalog *catalog;

    struct location_group {
        const struct recording *recording;
        OTF2_StringRef name;
        uint32_t process; /* itself, or the one that used this device */
        bool has_begun;
    } * groups;
    size_t group_count, process_count;
    uint32_t *processes; /* indexed as catalog->recordings: the number + 1, if it is in the trace */

    struct location *locations;
    size_t location_count;
    uint64_t end; /* of the latest event or marker */

    /* The current process, its main thread's position in `locations`, and its devices. */
    uint32_t process;
    size_t main;
    struct map devices;
};

/* Numbers the plan's processes. Set `archive` and `definitions` afterwards. */
void tree_start(struct system_tree *tree, const struct trace_plan *plan);

void tree_begin_process(struct system_tree *tree, const struct recording *recording,
                        struct text name);
void tree_end_process(struct system_tree *tree);

/* The group of the device that a backend's track belongs to. */
OTF2_LocationGroupRef tree_device(struct system_tree *tree, const struct profile *profile,
                                  uint32_t stream);

/* Returns its position in `locations`. */
size_t tree_add_location(struct system_tree *tree, OTF2_StringRef name, OTF2_LocationType type,
                         OTF2_LocationGroupRef group);

static inline void location_open(const struct system_tree *tree, struct location *location)
{
    if (!location->writer)
        location->writer = OTF2_GET(Archive_GetEvtWriter, tree->archive, location->id);
}

/* For good. The end of a process closes the rest of its locations. */
void location_close(struct system_tree *tree, struct location *location);

/* The time for a location's next event, which OTF2 does not let go back. */
static inline uint64_t location_time(struct location *location, uint64_t time)
{
    return location->time = larger(location->time, time);
}

/* Writes the definitions. */
void tree_define(struct system_tree *tree);
void tree_free(struct system_tree *tree);

#endif
