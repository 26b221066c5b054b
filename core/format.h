/* The recording format, shared by the core and the reader. docs/format.md gives every field. */
#ifndef PMTAP_FORMAT_H
#define PMTAP_FORMAT_H

#include <stddef.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are written as they lie");

#define PMTAP_FILE_MAGIC "\x89PMTAP\r\n"
#define PMTAP_FILE_VERSION 1u
#define PMTAP_CHUNK_SYNC 0x9e4b43f7u
#define PMTAP_RECORDING_ID_SIZE 16

/* Limits that writers keep and readers enforce. */
#define PMTAP_DEPTH_LIMIT 255u
#define PMTAP_THREAD_LIMIT 32768u
#define PMTAP_NODE_LIMIT (1u << 21)
#define PMTAP_ID_LIMIT (1u << 21)
#define PMTAP_COLUMN_LIMIT 64u
#define PMTAP_STEP_SAMPLES 1024u
#define PMTAP_TIMELINE_CHUNK_LIMIT (1u << 20)
#define PMTAP_PROFILE_CHUNK_LIMIT (1u << 31)

/* The name of whatever did not fit in a table. */
#define PMTAP_OTHER_ID 1u
#define PMTAP_OTHER_NAME "(other)"

/* A token is a node in the high bits and the number of its call in the low ones. */
#define PMTAP_TOKEN_CALL_BITS 43

struct pmtap_file_header {
    char magic[8];
    uint32_t version, header_size;
    uint8_t recording[PMTAP_RECORDING_ID_SIZE];
    uint32_t checksum; /* of the fields above */
    uint32_t reserved[3];
    uint64_t profile_offset[2]; /* rewritten in place; 0: none */
};
_Static_assert(sizeof(struct pmtap_file_header) == 64, "file format");
_Static_assert(offsetof(struct pmtap_file_header, profile_offset) == 48, "file format");

enum pmtap_chunk_type {
    PMTAP_CHUNK_PROFILE = 1,
    PMTAP_CHUNK_TIMELINE,
    PMTAP_CHUNK_CLOCK,
    PMTAP_CHUNK_PADDING /* its payload has no checksum */
};

enum { PMTAP_CHUNK_MUST_UNDERSTAND = 1, PMTAP_CHUNK_ENDS_BLOCK = 2 };

struct pmtap_chunk_header {
    uint32_t sync;
    uint16_t type, flags;
    uint32_t length, stream;
    uint64_t sequence, time_base;
    uint32_t payload_checksum;
    uint32_t header_checksum; /* of the fields above */
};
_Static_assert(sizeof(struct pmtap_chunk_header) == 40, "file format");

enum pmtap_profile_record {
    PMTAP_PROFILE_PROCESS = 1,
    PMTAP_PROFILE_STRING,
    PMTAP_PROFILE_PROPERTY,
    PMTAP_PROFILE_MESSAGE,
    PMTAP_PROFILE_METRIC,
    PMTAP_PROFILE_OBJECT,
    PMTAP_PROFILE_COLUMN,
    PMTAP_PROFILE_THREAD,
    PMTAP_PROFILE_REGION,
    PMTAP_PROFILE_TALLY,
    PMTAP_PROFILE_LOSS,
    PMTAP_PROFILE_STEPS,
    PMTAP_PROFILE_COST,
    PMTAP_PROFILE_FILE
};

enum pmtap_ending { PMTAP_ENDING_CHECKPOINT, PMTAP_ENDING_CLEAN, PMTAP_ENDING_RECOVERED };

enum pmtap_node_kind {
    PMTAP_NODE_ROOT = 1, /* never stored: its children have an `up` of 0 */
    PMTAP_NODE_REGION,
    PMTAP_NODE_COUNT, /* this kind and those below are tallies */
    PMTAP_NODE_GAUGE,
    PMTAP_NODE_SPAN_BEGUN,
    PMTAP_NODE_SPAN,
    PMTAP_NODE_SAMPLE,
    PMTAP_NODE_ACTIVITY,
    PMTAP_NODE_STRAY_END,
    PMTAP_NODE_VALUE,
    PMTAP_NODE_BYTES_OUT,
    PMTAP_NODE_BYTES_IN
};

/* Where the open call of a region stands on the timeline. */
enum pmtap_showing { PMTAP_HIDDEN, PMTAP_SHOWN, PMTAP_DEFERRED };

enum pmtap_loss {
    PMTAP_LOSS_BUFFER_REGIONS,
    PMTAP_LOSS_BUFFER_RECORDS,
    PMTAP_LOSS_OUTPUT_REGIONS,
    PMTAP_LOSS_OUTPUT_RECORDS,
    PMTAP_LOSS_FOLDED_REGIONS,
    PMTAP_LOSS_SHORT_REGIONS,
    PMTAP_LOSS_PATHS,
    PMTAP_LOSS_DEPTH,
    PMTAP_LOSS_NAMES,
    PMTAP_LOSS_LONG_NAMES,
    PMTAP_LOSS_TALLIES,
    PMTAP_LOSS_THREADS,
    PMTAP_LOSS_THREAD_CALLS,
    PMTAP_LOSS_REENTERED,
    PMTAP_LOSS_BAD_ARGUMENTS,
    PMTAP_LOSS_STALLS,
    PMTAP_LOSS_STALL_TICKS,
    PMTAP_LOSS_VENDOR_RECORDS,
    PMTAP_LOSS_VENDOR_GAPS,
    PMTAP_LOSS_UNTIMED,
    PMTAP_LOSS_MISPLACED_COUNTS,
    PMTAP_LOSS_FOLDED_TAGS,
    PMTAP_LOSS_FOLDED_ACTIVITIES,
    PMTAP_LOSS_UNSHOWN_CALLS,
    PMTAP_LOSS_KINDS
};

/* The low bits of a timeline record's first number; the rest is the time since the last one. */
enum { PMTAP_LEAD_END = 0, PMTAP_LEAD_BEGIN = 1, PMTAP_LEAD_EVENT = 3 };

enum pmtap_event {
    PMTAP_EVENT_CLIPPED_BEGIN = 1,
    PMTAP_EVENT_CLIPPED_END,
    PMTAP_EVENT_UNFINISHED_END,
    PMTAP_EVENT_TAG_INT,
    PMTAP_EVENT_TAG_TEXT,
    PMTAP_EVENT_MARK,
    PMTAP_EVENT_GAUGE,
    PMTAP_EVENT_SPAN,
    PMTAP_EVENT_STEP,
    PMTAP_EVENT_PHASE,
    PMTAP_EVENT_STALL,
    PMTAP_EVENT_LOSS,
    PMTAP_EVENT_BACKEND,
    PMTAP_EVENT_CALL,
    PMTAP_EVENT_MESSAGE
};

/* CRC-32C. */
uint32_t pmtap_checksum(const void *bytes, size_t length);

/* Fills in the sync word and both checksums. */
void pmtap_chunk_seal(struct pmtap_chunk_header *header, const void *payload);

void pmtap_file_header_init(struct pmtap_file_header *header, const uint8_t *recording);

#endif
