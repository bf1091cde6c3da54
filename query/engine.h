/* query/engine.h: runs statements. */
#ifndef PDB_QUERY_ENGINE_H
#define PDB_QUERY_ENGINE_H

#include "db/formats/format.h"
#include "query/plan/options.h"

/* Files that statements have named. Each is read once, so a pipe can serve several statements.
 * For one thread at a time; lives as long as its arena. */
struct pdb_files;
struct pdb_files *pdb_files_new(struct pdb_arena *arena, const struct pdb_read_options *options);

/* Reads one snapshot, which has ended when the call returns. Several threads may run at once.
 * A side that matches nothing is PDB_NO_MATCH. A diff that the `declared` check refuses succeeds,
 * with `refused` set. */
enum pdb_status pdb_run(struct pdb_arena *arena, const struct pdb_engine *engine,
                        const struct pdb_statement *statement, struct pdb_result *out,
                        struct pdb_error *err);

struct pdb_shapes {
    enum pdb_shape at[PDB_SHAPE_RAW + 1];
    size_t count;
};

/* The same, with a result for each of `shapes` in place of the engine's, all from one snapshot. */
enum pdb_status pdb_run_shapes(struct pdb_arena *arena, const struct pdb_engine *engine,
                               const struct pdb_statement *statement,
                               const struct pdb_shapes *shapes, struct pdb_result *out,
                               struct pdb_error *err);

#endif
