#include "gpu_metrics.h"

#include <errno.h>
#include <string.h>

enum { HEADER_BYTES = 4, FIRST_REVISION = 3, TAGGED_REVISION = 9, FIXED_REVISIONS = 6 };
enum { MOST_DIES = 8, MOST_PARTITIONS = 8, MOST_LINKS = 8, NO_TAG = -1 };

static const uint16_t table_bytes[FIXED_REVISIONS] = {120, 288, 360, 1664, 2208, 3872};
static const uint16_t partition_strides[FIXED_REVISIONS] = {0, 0, 0, 168, 232, 440};

/* Revisions 1.4 and 1.5 have a throttle_status too, which the driver always sets to 0. */
static const struct layout {
    uint8_t width, count;
    uint16_t offsets[FIXED_REVISIONS]; /* in 1.3 to 1.8; 0: not there */
    int tag;                           /* in 1.9 */
} layouts[FIELD_COUNT] = {
    [FIELD_HOTSPOT_CELSIUS] = {2, 1, {6, 4, 4, 4, 4, 4}, 0},
    [FIELD_MEMORY_CELSIUS] = {2, 1, {8, 6, 6, 6, 6, 6}, 1},
    [FIELD_WATTS] = {2, 1, {22, 10, 10, 10, 10, 10}, 3},
    [FIELD_SHADER_PERCENT] = {2, 1, {16, 12, 12, 12, 12, 12}, 4},
    [FIELD_MEMORY_PERCENT] = {2, 1, {18, 14, 14, 14, 14, 14}, 5},
    [FIELD_ENERGY] = {8, 1, {24, 24, 88, 16, 24, 24}, 7},
    [FIELD_SHADER_MHZ] = {2, MOST_DIES, {54, 240, 312, 264, 296, 296}, 33},
    [FIELD_MEMORY_MHZ] = {2, 1, {58, 280, 352, 304, 336, 336}, 37},
    [FIELD_XGMI_READ_KB] = {8, MOST_LINKS, {0, 104, 176, 128, 136, 136}, 29},
    [FIELD_XGMI_WRITTEN_KB] = {8, MOST_LINKS, {0, 168, 240, 192, 200, 200}, 30},
    [FIELD_THROTTLERS] = {8, 1, {112, 0, 0, 0, 0, 0}, NO_TAG},
    [FIELD_CYCLES] = {4, 1, {0, 0, 0, 32, 40, 40}, 9},
    [FIELD_PROCHOT_CYCLES] = {4, 1, {0, 0, 0, 36, 44, 44}, 10},
    [FIELD_POWER_CYCLES] = {4, 1, {0, 0, 0, 40, 48, 48}, 11},
    [FIELD_SOCKET_HEAT_CYCLES] = {4, 1, {0, 0, 0, 44, 52, 52}, 12},
    [FIELD_REGULATOR_HEAT_CYCLES] = {4, 1, {0, 0, 0, 48, 56, 56}, 13},
    [FIELD_MEMORY_HEAT_CYCLES] = {4, 1, {0, 0, 0, 52, 60, 60}, 14},
    [FIELD_DIE_PERCENT] = {4, MOST_DIES, {0, 0, 0, 312, 344, 344}, 40},
};

/* The driver writes in the processor's byte order, and ROCm runs on little-endian ones only. */
static uint64_t number_at(const struct gpu_metrics *table, size_t offset, unsigned width)
{
    uint64_t number = 0;
    while (width--)
        number = number << 8 | table->bytes[offset + width];
    return number;
}

static bool find_fixed_fields(struct gpu_metrics *table, size_t size)
{
    const unsigned column = table->revision - FIRST_REVISION;
    for (int i = 0; i < FIELD_COUNT; i++) {
        const struct layout *layout = &layouts[i];
        if (layout->offsets[column])
            table->fields[i] =
                (struct field){layout->offsets[column], layout->width, layout->count};
    }
    if (table->revision == FIRST_REVISION)
        table->fields[FIELD_SHADER_MHZ].count = 1;
    table->partition_stride = partition_strides[column];
    return size == table_bytes[column];
}

/* A count, and then unpadded entries: a descriptor, followed by its numbers. */
static bool find_tagged_fields(struct gpu_metrics *table, size_t size)
{
    enum { COUNT_BYTES = 4, DESCRIPTOR_BYTES = 8, LAST_TYPE = 7 };
    size_t offset = HEADER_BYTES + COUNT_BYTES;
    if (size < offset)
        return false;
    for (uint64_t left = number_at(table, HEADER_BYTES, COUNT_BYTES); left; left--) {
        if (size - offset < DESCRIPTOR_BYTES)
            return false;
        const uint64_t descriptor = number_at(table, offset, DESCRIPTOR_BYTES);
        const unsigned count = descriptor & 0x3ff, type = descriptor >> 20 & 0xf;
        const int tag = (int)(descriptor >> 10 & 0x3ff);
        const size_t width = (size_t)1 << type / 2; /* u8, s8, u16 and so on */
        offset += DESCRIPTOR_BYTES;
        if (type > LAST_TYPE || size - offset < count * width)
            return false;
        for (int i = 0; i < FIELD_COUNT; i++) {
            if (layouts[i].tag == tag)
                table->fields[i] =
                    (struct field){(uint16_t)offset, (uint16_t)width, (uint16_t)count};
        }
        offset += count * width;
    }
    return true;
}

static int find_fields(struct gpu_metrics *table, size_t length)
{
    if (length < HEADER_BYTES)
        return EBADMSG;
    const size_t size = number_at(table, 0, 2);
    table->format = table->bytes[2];
    table->revision = table->bytes[3];
    if (table->format != 1 || table->revision < FIRST_REVISION || table->revision > TAGGED_REVISION)
        return ENOTSUP;
    if (size > length)
        return EBADMSG;
    const bool fits = table->revision == TAGGED_REVISION ? find_tagged_fields(table, size)
                                                         : find_fixed_fields(table, size);
    return fits ? 0 : EBADMSG;
}

int gpu_metrics_read(struct gpu_metrics *table, const struct directory *device)
{
    memset(table, 0, offsetof(struct gpu_metrics, bytes));
    size_t length = sizeof table->bytes;
    int error = sysfs_read(device, "gpu_metrics", table->bytes, &length);
    error = error ? error : find_fields(table, length);
    if (error)
        memset(table->fields, 0, sizeof table->fields);
    return error;
}

uint64_t field_all_ones(struct field field)
{
    return field.width < sizeof(uint64_t) ? (UINT64_C(1) << 8 * field.width) - 1 : UINT64_MAX;
}

/* All ones, at the field's width, stand for a number that is not there. */
static struct field_sum sum_of(const struct gpu_metrics *table, struct field field)
{
    struct field_sum sum = {0};
    for (size_t i = 0; i < field.count; i++) {
        const uint64_t number = number_at(table, field.offset + i * field.width, field.width);
        if (number != field_all_ones(field))
            sum = (struct field_sum){sum.value + number, sum.count + 1};
    }
    return sum;
}

struct field_sum gpu_metrics_sum(const struct gpu_metrics *table, enum field_name name)
{
    return sum_of(table, table->fields[name]);
}

struct field_sum gpu_metrics_partition_load(const struct gpu_metrics *table, unsigned partition,
                                            unsigned dies)
{
    struct field field = table->fields[FIELD_DIE_PERCENT];
    if (table->partition_stride && partition < MOST_PARTITIONS) {
        field.offset += partition * table->partition_stride;
    } else if (!table->partition_stride && (partition + 1ull) * dies <= field.count) {
        field.offset += partition * dies * field.width;
        field.count = (uint16_t)dies;
    } else {
        field.count = 0;
    }
    return sum_of(table, field);
}
