#include "query/select/counters.h"

#include "grammar/print.h"

static enum pdb_status refuse_ambiguous(const struct pdb_selection *selection,
                                        const struct pdb_bucket *bucket, struct pdb_error *err)
{
    static const char options[] = "--counters one-process or --counters separate-runs";
    struct pdb_arena *arena = selection->arena;
    if (selection->selector->path.len)
        return pdb_fail(err, PDB_BAD_INPUT, "%.*s: " PDB_AMBIGUOUS_COUNTERS ": add %s",
                        PDB_FMT(selection->selector->path), options);
    return pdb_fail(err, PDB_BAD_INPUT,
                    PDB_AMBIGUOUS_COUNTERS
                    ": add %s. To settle it for good, ingest them again with that (counters= over "
                    "HTTP); one is of %s",
                    options, pdb_time_text(arena, pdb_time_floor(bucket->first, PDB_SECOND)).ptr);
}

enum pdb_status pdb_set_bases_aside(struct pdb_selection *selection, struct pdb_error *err)
{
    size_t kept = 0;
    for (size_t i = 0; i < selection->chosen.count; i++) {
        const struct pdb_bucket *bucket = selection->chosen.at[i].bucket;
        if (bucket->ambiguous)
            return refuse_ambiguous(selection, bucket, err);
        if (bucket->base)
            selection->bases += bucket->profiles;
        else
            selection->chosen.at[kept++] = selection->chosen.at[i];
    }
    selection->chosen.count = kept;
    selection->profiles -= selection->bases;
    return PDB_OK;
}

enum pdb_status pdb_explain_only_bases(const struct pdb_selection *selection, struct pdb_error *err)
{
    return pdb_fail(err, PDB_NO_MATCH,
                    "%.200s matches only the first snapshot of a process, which is the base that "
                    "later ones count from",
                    pdb_selector_text(selection->arena, selection->selector).ptr);
}
