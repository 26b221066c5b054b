/* Pins our declarations to the sizes and offsets of Huawei's, on x86-64 and aarch64. */
#ifndef PMTAP_ASCEND_LAYOUT_H
#define PMTAP_ASCEND_LAYOUT_H

#include <stddef.h>

#define HAS_SIZE(type, size) _Static_assert(sizeof(struct type) == (size), #type)
#define LIES_AT(type, field, offset) \
    _Static_assert(offsetof(struct type, field) == (offset), #type "." #field)

#endif
