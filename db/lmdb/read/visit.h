/* db/lmdb/read/visit.h: the profiles of a subset, or of some picks, one after another. */
#ifndef PDB_LMDB_READ_VISIT_H
#define PDB_LMDB_READ_VISIT_H

#include "db/lmdb/tables/entry.h"

/* What of a profile matches, in its stream's type. */
struct pdb_match {
    const struct pdb_stream *stream;
    const struct pdb_entry *entry;
    bool idle, partial;
    int64_t total;
    double size; /* as a bucket's */
};

typedef enum pdb_status pdb_match_visitor(void *context, const struct pdb_match *match,
                                          struct pdb_error *err);
/* Stream by stream, and each in order of time. */
enum pdb_status pdb_visit_subset(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_subset *subset, pdb_match_visitor *visit,
                                 void *context, struct pdb_error *err);

static inline bool pdb_is_base(const struct pdb_stream *stream, const struct pdb_entry *entry)
{
    return entry->counted && entry->counted->as == PDB_AS_BASE && !pdb_stream_type(stream)->gauge;
}

/* The picks by pool and day, and within those by series and interval. */
const struct pdb_pick **pdb_order_picks(struct pdb_arena *arena, const struct pdb_picks *picks);

struct pdb_pick_visit {
    const struct pdb_subset *subset;
    const struct pdb_pick **picks; /* in that order */
    size_t count;
    int64_t from, to; /* only the profiles that start in this time */
    /* `index` is of the profile's pick. A profile may also be met beside those of the pick, and is
     * then not `picked`. Whether it is idle is not looked at. */
    enum pdb_status (*visit)(void *context, size_t index, bool picked,
                             const struct pdb_entry *entry, struct pdb_error *err);
    void *context;
};

enum pdb_status pdb_visit_picks(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_pick_visit *visit, struct pdb_error *err);

/* Reads a head of the profile that keeps `needed` (NULL: all labels), and matches its groups. */
enum pdb_status pdb_read_groups(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_subset *subset, const struct pdb_entry *entry,
                                const struct pdb_strs *needed, struct pdb_head *head,
                                const bool **groups, struct pdb_error *err);

#endif
