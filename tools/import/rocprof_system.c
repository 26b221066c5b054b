#include "import/rocprof_system.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "import/source_files.h"
#include "import/table.h"

const char *const gpu_constant_names[GPU_CONSTANT_COUNT] = {
    "cu_per_gpu", "num_xcd", "max_waves_per_cu", "max_sclk", "max_mclk", "num_hbm_channels",
};

/* The same in agent_info.csv, which says nothing of the memory. */
static const char *const agent_columns[GPU_CONSTANT_COUNT] = {
    "Cu_Count", "Num_Xcc", "Max_Waves_Per_Cu", "Max_Engine_Clk_Fcompute", "", "",
};

static char *text_in(const struct table *table, const char *names)
{
    const char *cell = table_cell(table, table_find(table, names));
    return number_is_missing(cell) ? NULL : string_format("%s", cell);
}

static void read_constants(struct table *table, const char *const *names, struct gpu_facts *facts)
{
    for (size_t i = 0; i < GPU_CONSTANT_COUNT; i++) {
        struct number number;
        if (table_number(table, table_find(table, names[i]), &number))
            facts->constants[i] = number_real(&number, 0);
    }
}

static char *read_sysinfo(struct gpu_facts *facts, const char *path)
{
    struct table table;
    if (table_open(&table, path, "workload_name|command|gpu_arch|gpu_model|gpu_soc|cu_per_gpu") &&
        table_next(&table)) {
        facts->arch = text_in(&table, "gpu_arch|gpu_soc");
        facts->model = text_in(&table, "gpu_model");
        facts->host_name = text_in(&table, "hostname");
        facts->command = text_in(&table, "command");
        read_constants(&table, gpu_constant_names, facts);
    }
    return table_close(&table);
}

static char *read_agents(struct gpu_facts *facts, const char *path, uint32_t number)
{
    struct table table;
    table_open(&table, path, "Node_Id|Logical_Node_Id|Agent_Type|Cu_Count");
    size_t id_column = table_require(&table, "Logical_Node_Id|Node_Id", "agent");
    size_t type_column = table_require(&table, "Agent_Type", "agent type");
    while (table_next(&table)) {
        uint64_t id;
        if (!table_is_among(table_cell(&table, type_column), "GPU") ||
            !table_integer(&table, id_column, 0, &id) || id != number)
            continue;
        facts->arch = text_in(&table, "Name");
        facts->model = text_in(&table, "Product_Name");
        read_constants(&table, agent_columns, facts);
        break;
    }
    return table_close(&table);
}

char *gpu_facts_read(struct gpu_facts *facts, const char *counters_path, uint32_t number)
{
    const char *name = base_name(counters_path);
    const char *kind = strstr(name, "counter_collection");
    char *path = string_format("%.*s%s", (int)((kind ? kind : name) - counters_path), counters_path,
                               kind ? "agent_info.csv" : "sysinfo.csv");
    char *error = NULL;
    if (access(path, F_OK) == 0)
        error = kind ? read_agents(facts, path, number) : read_sysinfo(facts, path);
    free(path);
    return error;
}

void gpu_facts_free(struct gpu_facts *facts)
{
    free(facts->arch);
    free(facts->model);
    free(facts->host_name);
    free(facts->command);
}
