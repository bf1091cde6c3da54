/* cli/ab/experiment.h: all the runs of both sides. They are held in memory until the last has
 * succeeded, so that no half experiment ever reaches the database. */
#ifndef CLI_AB_EXPERIMENT_H
#define CLI_AB_EXPERIMENT_H

#include "cli/ab/workload.h"
#include "db/formats/format.h"
#include "db/write.h"

struct cli_experiment {
    const struct cli_workload *workload;
    struct pdb_read_options read;
    struct pdb_str id;

    /* Filled by the runs. */
    PDB_VEC(struct pdb_prepared *) profiles;
    struct pdb_strs warnings;
};

enum pdb_status cli_run_experiment(struct pdb_arena *arena, struct cli_experiment *experiment,
                                   struct pdb_error *err);

#endif
