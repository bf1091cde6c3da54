/* query/plan/options.h: what a caller gives the engine besides the statement. */
#ifndef PDB_QUERY_PLAN_OPTIONS_H
#define PDB_QUERY_PLAN_OPTIONS_H

#include "db/store/store.h"
#include "query/result/result.h"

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

#endif
