/* `pmtap replay`: how long a run would take after some changes. docs/mpi.md has the model. */
#ifndef PMTAP_REPLAY_PREDICTION_H
#define PMTAP_REPLAY_PREDICTION_H

#include "analysis/messages/messages.h"
#include "replay/change.h"
#include "replay/critical_path.h"

#include <stdio.h>

struct prediction {
    const struct run *run;
    const struct change *changes;
    size_t change_count;
    struct lines *warnings;

    /* The results. */
    struct graph graph;
    struct critical_path path;
    struct message_counts counts;
    uint32_t ranks; /* that were replayed */
    char *error;    /* one printable sentence, after a failure */
};

/* Start with the results zeroed, and free them either way. */
bool predict(struct prediction *prediction);
void prediction_free(struct prediction *prediction);

void prediction_text(FILE *out, const struct prediction *prediction);
void prediction_json(FILE *out, const struct prediction *prediction);

#endif
