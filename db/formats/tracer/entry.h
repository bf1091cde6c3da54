/* db/formats/tracer/entry.h: one entry of a tracer's map: stacks and other keys, then a count. */
#ifndef PDB_FORMATS_TRACER_ENTRY_H
#define PDB_FORMATS_TRACER_ENTRY_H

#include "db/formats/common/words.h"

/* Start as `{read, {.arena = read->scratch}}`. */
struct pdb_tracer_entry {
    struct pdb_read *read;
    struct pdb_buf keys;      /* joined by commas; they become the sample label `key` */
    PDB_VEC(uint32_t) frames; /* leaf first */
};

/* `symbol` may end in an offset, or be only an address. */
enum pdb_status pdb_tracer_entry_frame(struct pdb_tracer_entry *entry, struct pdb_str symbol,
                                       struct pdb_str module, struct pdb_error *err);
/* An empty one is left out. */
void pdb_tracer_entry_key(struct pdb_tracer_entry *entry, struct pdb_str key);
/* Adds it to the type `name`, or to the one that --as and --hz give, and empties it. */
enum pdb_status pdb_tracer_entry_finish(struct pdb_tracer_entry *entry, struct pdb_str name,
                                        int64_t count, struct pdb_error *err);
/* A whole number, which may be negative. */
bool pdb_tracer_entry_count(struct pdb_str text, int64_t *count);

#endif
