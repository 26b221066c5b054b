#include "inventory.h"

#include "error_text.h"
#include "gpu_metrics.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NODES "class/kfd/kfd/topology/nodes"
#define ACCESS_CURE \
    "ask the scheduler for a GPU, join the group `render`, or give the container /dev/dri"

/* location_id is bus << 8 | device << 3 | function. A partition's number takes the place of the
 * function, or else the top four bits. */
enum { FUNCTION_MASK = 7, SLOT_MASK = 0xfff8, PARTITION_SHIFT = 28, NODE_LIMIT = 1024 };

/* The application may change its directory later. */
static void take_root(char root[PATH_MAX], const char *setting, const char *fallback)
{
    const char *path = *setting ? setting : fallback;
    if (*path == '/' || !realpath(path, root))
        snprintf(root, PATH_MAX, "%s", path);
}

static struct problem look_for_driver(const struct roots *roots)
{
    struct problem problem = {0};
    const int error = sysfs_access(&(struct directory){roots->sysfs, NODES}, "", F_OK);
    if (error)
        problem_set(&problem, error == EACCES ? PMTAP_E_DENIED : PMTAP_E_ABSENT,
                    "load the amdgpu driver, or set amd.sysfs to where sysfs is mounted",
                    "%.300s/" NODES ": %s", roots->sysfs, error_text(error));
    return problem;
}

struct problem roots_find(struct roots *roots, const pmtap_host *host)
{
    take_root(roots->sysfs, host->option(host, "sysfs"), "/sys");
    take_root(roots->dev, host->option(host, "dev"), "/dev");
    return look_for_driver(roots);
}

bool gpu_is_asleep(const struct gpu *gpu)
{
    char status[16];
    sysfs_read_text(&gpu->directory, "power/runtime_status", status, sizeof status);
    return strncmp(status, "suspend", strlen("suspend")) == 0 || strcmp(status, "resuming") == 0;
}

/* Nodes ------------------------------------------------------------------------------------ */

static uint64_t property(const char *text, const char *name)
{
    const size_t length = strlen(name);
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, name, length) == 0 && line[length] == ' ')
            return strtoull(line + length, NULL, 10);
    }
    return 0;
}

static int read_node(const char *sysfs, uint32_t number, struct node *node)
{
    char name[32], text[SYSFS_FILE_BYTES];
    snprintf(name, sizeof name, "%u/properties", number);
    const int error = sysfs_read_text(&(struct directory){sysfs, NODES}, name, text, sizeof text);
    *node = (struct node){.number = number,
                          .simd_count = property(text, "simd_count"),
                          .gfx_target_version = property(text, "gfx_target_version"),
                          .device_id = property(text, "device_id"),
                          .domain = property(text, "domain"),
                          .location_id = property(text, "location_id"),
                          .drm_render_minor = property(text, "drm_render_minor"),
                          .unique_id = property(text, "unique_id"),
                          .num_xcc = property(text, "num_xcc")};
    return error;
}

static bool share_a_slot(const struct node *a, const struct node *b)
{
    return a->domain == b->domain && !((a->location_id ^ b->location_id) & SLOT_MASK);
}

static struct directory directory_of(const char *sysfs, const struct node *node)
{
    struct directory directory = {.root = sysfs};
    snprintf(directory.path, sizeof directory.path, "class/drm/renderD%u/device",
             (unsigned)node->drm_render_minor);
    return directory;
}

static unsigned partition_of(const struct node *node)
{
    const unsigned high = node->location_id >> PARTITION_SHIFT & 0xf;
    return high ? high : node->location_id & FUNCTION_MASK;
}

/* Opening the file would wake the GPU. Asking obeys a control group's rules all the same. */
static int render_error_of(const char *dev, const struct node *node)
{
    char name[32];
    snprintf(name, sizeof name, "renderD%u", (unsigned)node->drm_render_minor);
    return sysfs_access(&(struct directory){dev, "dri"}, name, R_OK | W_OK);
}

/* Cards and partitions --------------------------------------------------------------------- */

static void spell_address(struct gpu *card, uint64_t location)
{
    snprintf(card->pci, sizeof card->pci, "%04x:%02x:%02x.%u", (unsigned)card->node.domain,
             (unsigned)(location >> 8 & 0xff), (unsigned)(location >> 3 & 0x1f),
             (unsigned)(location & FUNCTION_MASK));
    snprintf(card->name, sizeof card->name, "GPU %s",
             card->pci + (card->node.domain ? 0 : strlen("0000:")));
}

/* The card's own file comes first, since newer drivers give each partition's node another id. */
static void identify(struct gpu *card)
{
    char text[24];
    sysfs_read_text(&card->directory, "unique_id", text, sizeof text);
    const uint64_t own_id = strtoull(text, NULL, 16), id = own_id ? own_id : card->node.unique_id;
    if (id)
        snprintf(card->uuid, sizeof card->uuid, "GPU-%016" PRIx64, id);
    else
        stpcpy(stpcpy(card->uuid, "PCI-"), card->pci);

    const unsigned target = (unsigned)card->node.gfx_target_version;
    sysfs_read_text(&card->directory, "product_name", card->model, sizeof card->model);
    if (!card->model[0] && target)
        snprintf(card->model, sizeof card->model, "gfx%u%x%x", target / 10000, target / 100 % 100,
                 target % 100);
}

static struct gpu *add_card(struct inventory *inventory, const struct node *node,
                            bool is_known_by_partition)
{
    struct gpu *card = &inventory->gpus[inventory->count++];
    *card = (struct gpu){.card = card,
                         .meter = card,
                         .is_split = is_known_by_partition,
                         .render_error = render_error_of(inventory->roots.dev, node),
                         .node = *node,
                         .directory = directory_of(inventory->roots.sysfs, node)};
    spell_address(card, is_known_by_partition ? node->location_id & SLOT_MASK : node->location_id);
    if (is_known_by_partition)
        stpcpy(stpcpy(card->directory.path, "bus/pci/devices/"), card->pci);
    identify(card);
    return card;
}

static void add_partition(struct inventory *inventory, const struct gpu *card,
                          const struct node *node)
{
    struct gpu *gpu = &inventory->gpus[inventory->count++];
    *gpu = *card;
    gpu->is_split = false;
    gpu->partition = partition_of(node);
    gpu->render_error = render_error_of(inventory->roots.dev, node);
    gpu->node = *node;
    const size_t name_length = strlen(gpu->name), uuid_length = strlen(gpu->uuid);
    snprintf(gpu->name + name_length, sizeof gpu->name - name_length, " partition %u",
             gpu->partition);
    snprintf(gpu->uuid + uuid_length, sizeof gpu->uuid - uuid_length, "/%u", gpu->partition);
}

/* Only a card's first partition has a PCI device behind it. A control group may hide that node. */
static void add_node(struct inventory *inventory, const struct node *node)
{
    const struct directory directory = directory_of(inventory->roots.sysfs, node);
    const bool lacks_device = partition_of(node) && sysfs_access(&directory, "vendor", F_OK) != 0;
    for (struct gpu *card = inventory->gpus; card < inventory_end(inventory); card++) {
        const bool shares_id = node->unique_id && node->unique_id == card->node.unique_id;
        if (gpu_is_partition(card) || !share_a_slot(node, &card->node) ||
            !(shares_id || lacks_device))
            continue;
        if (!card->is_split)
            add_partition(inventory, card, &card->node);
        card->is_split = true;
        add_partition(inventory, card, node);
        return;
    }
    const struct gpu *card = add_card(inventory, node, lacks_device);
    if (lacks_device)
        add_partition(inventory, card, node);
}

/* Two-die packages ------------------------------------------------------------------------- */

static bool is_die_of_a_pair(const struct gpu *gpu)
{
    enum { MI250X = 0x7408, MI250 = 0x740c };
    return gpu->node.device_id == MI250X || gpu->node.device_id == MI250;
}

/* The driver tells the dies apart in no other way than by giving the second 0 W. */
static bool is_second_die(const struct gpu *gpu)
{
    struct gpu_metrics table;
    if (!is_die_of_a_pair(gpu) || gpu_is_asleep(gpu) || gpu_metrics_read(&table, &gpu->directory))
        return false;
    const struct field_sum watts = gpu_metrics_sum(&table, FIELD_WATTS);
    return watts.count && !watts.value;
}

/* Nor does it name a die's partner. The two are probed one after the other. */
static void pair_dies(struct inventory *inventory)
{
    const struct gpu *first = NULL;
    for (struct gpu *gpu = inventory->gpus; gpu < inventory_end(inventory); gpu++) {
        const bool is_second = is_second_die(gpu);
        if (is_second && first && first->node.number + 1 == gpu->node.number)
            gpu->meter = first;
        first = is_die_of_a_pair(gpu) && !is_second ? gpu : NULL;
    }
}

/* The whole -------------------------------------------------------------------------------- */

static void judge(struct inventory *inventory, int node_error)
{
    const struct gpu *refused = NULL;
    for (const struct gpu *gpu = inventory->gpus; gpu < inventory_end(inventory); gpu++) {
        if (!gpu->render_error)
            return;
        refused = refused ? refused : gpu;
    }
    if (refused)
        problem_set(&inventory->problem,
                    refused->render_error == ENOENT ? PMTAP_E_ABSENT : PMTAP_E_DENIED, ACCESS_CURE,
                    "%.300s/dri/renderD%u: %s", inventory->roots.dev,
                    (unsigned)refused->node.drm_render_minor, error_text(refused->render_error));
    else if (node_error)
        problem_set(&inventory->problem, PMTAP_E_DENIED, ACCESS_CURE,
                    "the driver withholds its GPUs: %s", error_text(node_error));
    else
        problem_set(&inventory->problem, PMTAP_E_ABSENT,
                    "see whether amdgpu took the device, with `lspci -k` and `dmesg`",
                    "the driver shows no GPU");
}

void inventory_take(struct inventory *inventory)
{
    enum { MOST_FOR_A_NODE = 2 };
    inventory->count = 0;
    inventory->problem = look_for_driver(&inventory->roots);
    if (inventory->problem.status < 0)
        return;
    int node_error = 0;
    for (uint32_t number = 0; number < NODE_LIMIT; number++) {
        struct node node;
        const int error = read_node(inventory->roots.sysfs, number, &node);
        if (error == ENOENT || inventory->count + MOST_FOR_A_NODE > GPU_LIMIT)
            break;
        node_error = error ? error : node_error;
        if (node.simd_count)
            add_node(inventory, &node);
    }
    pair_dies(inventory);
    judge(inventory, node_error);
}
