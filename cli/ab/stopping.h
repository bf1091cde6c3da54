/* cli/ab/stopping.h: when enough rounds have run. Each look at the data is another chance of a
 * false alarm, so looks are few, and together they spend no more than one verdict may: half goes to
 * those on the way, and half to the verdict that is printed. */
#ifndef CLI_AB_STOPPING_H
#define CLI_AB_STOPPING_H

#include "db/store/store.h"
#include "query/engine.h"

/* For `pdb_engine.caution`, in the verdict that follows such looks. */
enum { CLI_FINAL_CAUTION = 2 };

struct cli_profiles {
    struct pdb_prepared **at;
    size_t count, capacity;
};

/* Zeroed before the first. */
struct cli_looks {
    size_t taken, last_round;
    bool regressed; /* at the last */
};

/* The rise that exit status 0 rules out, in percent. */
double cli_detectable(const struct pdb_engine *engine, const struct pdb_statement *statement);

/* Runs the diff, with the view `top`, over profiles that are in no database. */
enum pdb_status cli_judge(struct pdb_arena *arena, struct pdb_engine engine,
                          struct pdb_statement statement, const struct cli_profiles *profiles,
                          struct pdb_result *out, struct pdb_error *err);

bool cli_look_is_due(const struct cli_looks *looks, size_t rounds);
/* Takes a look at the profiles of all rounds so far. */
enum pdb_status cli_look(struct pdb_arena *arena, struct pdb_engine engine,
                         struct pdb_statement statement, const struct cli_profiles *profiles,
                         struct cli_looks *looks, bool *settled, struct pdb_error *err);

#endif
