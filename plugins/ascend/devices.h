/* The devices of this process, each described once, whether DCMI or the runtime finds it first.
 * Any thread may call, and none of this calls DCMI. */
#ifndef PMTAP_ASCEND_DEVICES_H
#define PMTAP_ASCEND_DEVICES_H

#include "visible.h"

void devices_open(const pmtap_host *host);

/* As it was at open. */
const struct visibility *devices_visibility(void);

/* From now on, descriptions come from this, which must last and never change. */
void devices_use(const struct inventory *inventory);

/* Describes an NPU, which telemetry then samples. 0 if there can be no such id. */
pmtap_id devices_adopt(int logic_id);
bool devices_is_adopted(int logic_id);

/* Describes the card that an NPU shares with others, and gives its name. */
pmtap_id devices_define_card(const struct npu *npu, char name[NPU_TEXT_SIZE]);

/* The NPU that the runtime's index means; -1 if none. */
int devices_logic_id(uint32_t index);

/* The runtime's own word beats our reading of the variable, which may have changed since. */
void devices_learn(uint32_t index, int logic_id);

#endif
