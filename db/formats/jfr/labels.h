/* db/formats/jfr/labels.h: the labels of an event: its thread and state, or in an upload from
 * Pyroscope's agent, its context and span. */
#ifndef PDB_FORMATS_JFR_LABELS_H
#define PDB_FORMATS_JFR_LABELS_H

#include "db/formats/common/builder.h"
#include "db/formats/jfr/chunk.h"
#include "db/formats/jfr/jfr.h"

/* Start as `{chunk, builder, agent}` for each chunk. `agent` may be NULL. */
struct pdb_jfr_labels {
    const struct pdb_jfr_chunk *chunk;
    struct pdb_builder *builder;
    const struct pdb_jfr_agent *agent;

    /* Private. */
    struct pdb_map known; /* label sets, by thread and state or by context */
    PDB_VEC(struct pdb_label) gathered;
};

enum pdb_status pdb_jfr_label_set(struct pdb_jfr_labels *labels, struct pdb_jfr_record event,
                                  uint32_t *label_set, struct pdb_error *err);

#endif
