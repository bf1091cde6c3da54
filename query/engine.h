/* query/engine.h: runs statements. The shell, scripts, routes and pages all come through here. */
#ifndef PDB_QUERY_ENGINE_H
#define PDB_QUERY_ENGINE_H

#include "db/base/stop.h"
#include "db/formats/format.h"
#include "db/store/store.h"
#include "query/result/result.h"

/* Files that statements have named. Each is read once, so a pipe can serve several statements.
 * For one thread at a time; lives as long as its arena. */
struct pdb_files;
struct pdb_files *pdb_files_new(struct pdb_arena *arena, const struct pdb_read_options *options);

struct pdb_engine {
    struct pdb_store *store; /* may be NULL if every selector is a file */
    struct pdb_files *files; /* NULL refuses file selectors */
    const struct pdb_stop *stop;
    enum pdb_shape shape;
    struct pdb_str type;        /* for selectors that name none */
    enum pdb_counting counting; /* overrules how stored snapshots count */
    double detectable_percent;  /* the rise that a pass must rule out; 0 for the default */
    double caution;             /* divides a verdict's error rates, for repeated looks; 0 is 1 */
    size_t parts;               /* set by `each`: so many verdicts share a rate of false alarms */
    size_t max_rows;            /* a larger result is PDB_LIMIT; 0 for no limit */
    struct pdb_limit max_parts; /* on what the parts of `each` hold; 0 bytes for none */
    bool explain;               /* fill `steps` */
    bool raw_sums;              /* a gauge is not divided by the number of profiles */
    bool untested;              /* a diff has no statistics, checks or verdict, and is not scaled */
    bool label_names_only;      /* `labels` reads no samples, so its counts mean nothing */
    size_t most_listed;         /* if not 0, selections of more profiles are never listed singly */
    bool no_roll_ups;           /* read every profile: the answer is the same */
};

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
