/* Finds the newest valid profile of one file, without reading its timeline if it can. */
#ifndef PMTAP_READER_PROFILE_SLOTS_H
#define PMTAP_READER_PROFILE_SLOTS_H

#include "reader/chunks.h"
#include "reader/profile.h"

/* What was learnt about the file on the way. */
struct file_state {
    enum header_state header;
    bool has_id, has_profile;
    uint8_t id[PMTAP_RECORDING_ID_SIZE];
    bool is_cut;     /* shorter than its header, chunks or profile say */
    bool has_shrunk; /* shorter than it once was, which no interrupted write explains */
    bool is_damaged; /* its header or a profile */
    bool has_unknown_chunks;
};

/* `profile` is zeroed unless the result has_profile. Free it either way. */
struct file_state profile_load(const struct source *source, struct profile *profile);

#endif
