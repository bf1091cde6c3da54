/* db/formats/jfr/jfr.h: JFR as Pyroscope's Java agent uploads it. Point `jfr_agent` in the read
 * options at one of these, and the profile comes out with Pyroscope's types:
 *   - execution samples are `cpu`, in nanoseconds, as are runnable wall samples under event=wall;
 *   - samples carry the labels of their context and span, and no `thread` or `state`;
 *   - the profile has the label `jfr_event`, and only the types that were recorded, so perhaps
 * none.
 */
#ifndef PDB_FORMATS_JFR_JFR_H
#define PDB_FORMATS_JFR_JFR_H

#include "db/base/hash.h"
#include "db/model/labels.h"

struct pdb_jfr_agent {
    /* Nanoseconds for each cpu or wall sample, where the file does not say; 0 leaves counts. */
    int64_t period;
    /* Events refer to these by id. Either may be empty. */
    PDB_VEC(struct pdb_labels) contexts;
    struct pdb_strs strings;
    struct pdb_map context_by_id, string_by_id;
};

/* `.ptr` is NULL if there is none. */
static inline struct pdb_str pdb_jfr_agent_string(const struct pdb_jfr_agent *agent, uint64_t id)
{
    uint32_t index = pdb_map_get(&agent->string_by_id, id);
    return index == PDB_NONE ? (struct pdb_str){0} : agent->strings.at[index];
}

#endif
