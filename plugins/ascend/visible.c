#include "visible.h"

#include <stdlib.h>

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* As the runtime does, this stops at a stray character and keeps what came before. */
void visibility_read(struct visibility *visibility)
{
    const char *text = getenv(VISIBLE_VARIABLE);
    *visibility = (struct visibility){.is_set = text && *text};
    while (text && is_digit(*text)) {
        char *end;
        unsigned long id = strtoul(text, &end, 10);
        if (id >= NPU_LIMIT)
            return;
        if (visibility->count && (int)id <= visibility->logic_ids[visibility->count - 1]) {
            visibility->is_out_of_order = true;
            visibility->count = 0;
            return;
        }
        visibility->logic_ids[visibility->count++] = (int)id;
        text = *end == ',' ? end + 1 : NULL;
    }
}

struct selection visible_npus(const struct visibility *visibility,
                              const struct inventory *inventory)
{
    struct selection selection = {0};
    for (unsigned i = 0; i < (visibility->is_set ? visibility->count : inventory->count); i++) {
        const struct npu *npu = visibility->is_set
                                    ? inventory_find(inventory, visibility->logic_ids[i])
                                    : &inventory->npus[i];
        if (npu) {
            selection.has[npu - inventory->npus] = true;
            selection.count++;
        } else if (!inventory->problem.status) { /* else it may be one that is left out */
            break;
        }
    }
    if (selection.count)
        return selection;
    if (inventory->problem.status)
        selection.problem = inventory->problem;
    else
        problem_set(&selection.problem, PMTAP_E_ABSENT,
                    "list ids from `pmtap list ascend.devices`, in ascending order",
                    visibility->is_out_of_order ? VISIBLE_VARIABLE
                        " repeats an id or is out of order"
                                                : VISIBLE_VARIABLE " hides every NPU");
    return selection;
}
