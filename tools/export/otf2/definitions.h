/* The definitions that events refer to. Each is written when it is first needed. */
#ifndef PMTAP_EXPORT_OTF2_DEFINITIONS_H
#define PMTAP_EXPORT_OTF2_DEFINITIONS_H

#include "export/otf2/library.h"
#include "export/trace_writer.h"

struct definitions {
    OTF2_GlobalDefWriter *writer;
    struct bytes scratch;

    struct names strings; /* the latest, whose references follow `first_string` */
    OTF2_StringRef first_string;
    size_t string_bytes;

    struct names regions; /* a role, a paradigm and a name each */
    uint64_t paradigms;   /* a bit for each that is defined */

    struct detail_keys keys;
    struct map attributes; /* by key and type: the reference + 1 */
    OTF2_AttributeList *list;
    uint64_t lists;

    /* Of the current process. */
    struct map known_regions; /* by category and name id: the reference + 1 */
    struct map libraries;     /* by the name id of a call: that of its library + 1 */
};

void definitions_begin_process(struct definitions *definitions, const struct profile *profile);
void definitions_free(struct definitions *definitions);

OTF2_StringRef define_string(struct definitions *definitions, struct text text);
void define_paradigm(struct definitions *definitions, OTF2_Paradigm paradigm);

/* For a begin. `stream` is that of its track. */
OTF2_RegionRef define_region(struct definitions *definitions, const struct writer *writer,
                             const struct event *event, uint32_t stream);

/* The arguments, for the event that is written next; or null. */
OTF2_AttributeList *define_attributes(struct definitions *definitions, const struct writer *writer,
                                      struct text details);

#endif
