/* The part of rocprofiler-sdk 1 (ROCm 7) that we use. Its own headers need HIP's, and are not on
 * every machine that builds. An id is a struct of one uint64_t there, which passes as the number
 * does. Structs that only the SDK makes end at the last field that we read. */
#ifndef PMTAP_AMD_API_H
#define PMTAP_AMD_API_H

#include <stddef.h>
#include <stdint.h>

enum { SDK_MAJOR = 1, SDK_VERSIONS_PER_MAJOR = 10000 };

enum {
    SDK_SUCCESS = 0,
    SDK_CONTEXT_CONFLICT = 12,
    SDK_CONFIGURATION_LOCKED = 16,
    SDK_EXCEEDS_HW_LIMIT = 38,
    SDK_PERMISSION_DENIED = 40
};

enum { SDK_CATEGORY_TRACING = 1, SDK_POLICY_LOSSLESS = 2 };
enum { SDK_MEMORY_COPY = 10, SDK_KERNEL_DISPATCH = 11 }; /* of records, and of requests for ids */
enum { SDK_CODE_OBJECT = 10, SDK_KERNEL_SYMBOL = 2, SDK_PHASE_LOAD = 1 };
enum { SDK_HOST_TO_HOST = 1, SDK_HOST_TO_DEVICE, SDK_DEVICE_TO_HOST, SDK_DEVICE_TO_DEVICE };
enum { SDK_INFO_VERSION_0 = 1, SDK_AGENT_GPU = 2, SDK_VISIBLE_TO_HSA = 1, SDK_IS_CONSTANT = 1 };

struct sdk_client {
    size_t size;
    const char *name;
    uint32_t handle;
};

struct sdk_tool {
    size_t size;
    int (*initialize)(void (*finalize_early)(struct sdk_client), void *data);
    void (*finalize)(void *data);
    void *data;
};

struct sdk_header {
    uint32_t category, kind;
    const void *payload;
};

struct sdk_callback_record {
    uint64_t context, thread, internal_id, external_id, ancestor_id;
    uint32_t kind;
    int32_t operation;
    uint32_t phase;
    const void *payload;
};

struct sdk_kernel_symbol {
    uint64_t size, kernel, code_object;
    const char *name;
};

struct sdk_dispatch {
    uint64_t size, agent, queue, kernel, id;
    uint8_t unused[88];
};

/* How the records of kernels and copies begin. */
struct sdk_work {
    uint64_t size;
    uint32_t kind;
    int32_t operation;
    uint64_t internal_id, external_id, thread, begin_ns, end_ns;
};

struct sdk_kernel_record {
    struct sdk_work work;
    struct sdk_dispatch dispatch;
};

struct sdk_copy_record {
    struct sdk_work work;
    uint64_t to_agent, from_agent, bytes;
};

struct sdk_counted_dispatch {
    uint64_t size, internal_id, external_id, begin_ns, end_ns;
    struct sdk_dispatch dispatch;
};

struct sdk_counter_record {
    uint64_t id;
    double value;
    uint64_t dispatch, user_data, agent;
};

struct sdk_counter_info {
    uint64_t id;
    const char *name, *description, *block, *expression;
    uint8_t flags;
};

struct sdk_memory_bank {
    uint32_t heap_type, flags, width_bits, max_mhz;
};

/* Later releases have a longer one, and accept this size. */
struct sdk_agent {
    uint64_t size, id;
    uint32_t type, unused_20[2], bank_count, unused_32[9], xcd_count, cu_count, unused_76[16];
    uint32_t max_mhz, unused_144[4], max_waves_per_cu, unused_164[15];
    const struct sdk_memory_bank *banks;
    const void *unused_232[2];
    const char *chip, *vendor, *product, *model;
    uint32_t node, unused_284[2], visibility;
    uint64_t unused_296;
};

#define SDK_SIZE(type, bytes) _Static_assert(sizeof(struct sdk_##type) == (bytes), #type)
#define SDK_PLACE(type, field, offset) \
    _Static_assert(offsetof(struct sdk_##type, field) == (offset), #type "." #field)
SDK_SIZE(client, 24);
SDK_SIZE(tool, 32);
SDK_SIZE(header, 16);
SDK_SIZE(callback_record, 64);
SDK_PLACE(callback_record, kind, 40);
SDK_PLACE(callback_record, payload, 56);
SDK_PLACE(kernel_symbol, name, 24);
SDK_PLACE(dispatch, id, 32);
SDK_PLACE(work, external_id, 24);
SDK_PLACE(work, begin_ns, 40);
SDK_SIZE(kernel_record, 184);
SDK_PLACE(kernel_record, dispatch, 56);
SDK_PLACE(copy_record, bytes, 72);
SDK_SIZE(counted_dispatch, 168);
SDK_PLACE(counted_dispatch, dispatch, 40);
SDK_SIZE(counter_record, 40);
SDK_SIZE(counter_info, 48);
SDK_PLACE(counter_info, flags, 40);
SDK_SIZE(agent, 304);
SDK_PLACE(agent, bank_count, 28);
SDK_PLACE(agent, xcd_count, 68);
SDK_PLACE(agent, max_mhz, 140);
SDK_PLACE(agent, max_waves_per_cu, 160);
SDK_PLACE(agent, banks, 224);
SDK_PLACE(agent, chip, 248);
SDK_PLACE(agent, node, 280);
SDK_PLACE(agent, visibility, 292);

typedef struct sdk_tool *sdk_configure(uint32_t version, const char *version_text,
                                       uint32_t priority, struct sdk_client *client);
typedef void sdk_on_buffer(uint64_t context, uint64_t buffer, struct sdk_header **headers,
                           size_t count, void *data, uint64_t dropped_so_far);
typedef void sdk_on_callback(struct sdk_callback_record record, uint64_t *user_data, void *data);
typedef int sdk_on_id_request(uint64_t thread, uint64_t context, uint32_t kind, int32_t operation,
                              uint64_t internal_id, uint64_t *external_id, void *data);
typedef int sdk_on_agents(uint32_t version, const void **agents, size_t count, void *data);
typedef int sdk_on_counters(uint64_t agent, uint64_t *counters, size_t count, void *data);
typedef void sdk_on_dispatch(struct sdk_counted_dispatch launch, uint64_t *config,
                             uint64_t *user_data, void *data);
typedef void sdk_on_counts(struct sdk_counted_dispatch launch, struct sdk_counter_record *records,
                           size_t count, uint64_t user_data, void *data);
typedef int sdk_set_config(uint64_t context, uint64_t config);
typedef void sdk_on_start(uint64_t context, uint64_t agent, sdk_set_config *set, void *data);

/* Each is named rocprofiler_NAME, and returns a status. */
#define SDK_FUNCTIONS(X)                                                                          \
    X(get_version, uint32_t *major, uint32_t *minor, uint32_t *patch)                             \
    X(get_timestamp, uint64_t *ns)                                                                \
    X(force_configure, sdk_configure *)                                                           \
    X(create_context, uint64_t *context)                                                          \
    X(start_context, uint64_t context)                                                            \
    X(stop_context, uint64_t context)                                                             \
    X(create_buffer, uint64_t context, size_t bytes, size_t watermark_bytes, uint32_t policy,     \
      sdk_on_buffer *, void *data, uint64_t *buffer)                                              \
    X(flush_buffer, uint64_t buffer)                                                              \
    X(configure_buffer_tracing_service, uint64_t context, uint32_t kind,                          \
      const int32_t *operations, size_t count, uint64_t buffer)                                   \
    X(configure_callback_tracing_service, uint64_t context, uint32_t kind,                        \
      const int32_t *operations, size_t count, sdk_on_callback *, void *data)                     \
    X(configure_external_correlation_id_request_service, uint64_t context, const uint32_t *kinds, \
      size_t count, sdk_on_id_request *, void *data)                                              \
    X(query_available_agents, uint32_t version, sdk_on_agents *, size_t agent_size, void *data)   \
    X(iterate_agent_supported_counters, uint64_t agent, sdk_on_counters *, void *data)            \
    X(query_counter_info, uint64_t counter, uint32_t version, void *info)                         \
    X(query_record_counter_id, uint64_t record, uint64_t *counter)                                \
    X(create_counter, const char *name, size_t name_length, const char *expression,               \
      size_t expression_length, const char *description, size_t description_length,               \
      uint64_t agent, uint64_t *counter)                                                          \
    X(create_counter_config, uint64_t agent, uint64_t *counters, size_t count, uint64_t *config)  \
    X(configure_callback_dispatch_counting_service, uint64_t context, sdk_on_dispatch *,          \
      void *dispatch_data, sdk_on_counts *, void *counts_data)                                    \
    X(configure_device_counting_service, uint64_t context, uint64_t buffer, uint64_t agent,       \
      sdk_on_start *, void *data)                                                                 \
    X(sample_device_counting_service, uint64_t context, uint64_t user_data, uint32_t flags,       \
      struct sdk_counter_record *records, size_t *count)

#endif
