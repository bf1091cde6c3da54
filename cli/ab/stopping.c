#include "cli/ab/stopping.h"

#include "query/stats/verdict/judge.h"

#include "cli/runner/check.h"
#include "db/open.h"

/* With fewer rounds a spread is so uncertain that a look would only waste its share. */
enum { FIRST_LOOK = 5 };
/* More rounds might still show a smaller rise, so an early pass must rule out this part of it. */
#define EARLY_PART (1.0 / 3)

double cli_detectable(const struct pdb_engine *engine, const struct pdb_statement *statement)
{
    return pdb_detectable_percent(&statement->settings, engine->detectable_percent);
}

enum pdb_status cli_judge(struct pdb_arena *arena, struct pdb_engine engine,
                          struct pdb_statement statement, const struct cli_profiles *profiles,
                          struct pdb_result *out, struct pdb_error *err)
{
    struct pdb_arena *holder = pdb_arena_child(arena); /* commands must not inherit its files */
    statement.view = (struct pdb_view){.kind = PDB_VIEW_DEFAULT};
    engine.shape = PDB_SHAPE_DATA;
    PDB_TRY(pdb_store_open_scratch(holder, &engine.store, err));
    PDB_TRY(pdb_store_write(engine.store, profiles->at, profiles->count, err));
    PDB_TRY(pdb_run(arena, &engine, &statement, out, err));
    pdb_arena_free(holder);
    return PDB_OK;
}

/* After 5, 8, 12, 18, 27 rounds, and so on. */
bool cli_look_is_due(const struct cli_looks *looks, size_t rounds)
{
    return rounds >= FIRST_LOOK && 2 * rounds >= 3 * looks->last_round;
}

/* Of the error rates, for look 0, 1, 2, ...: 1/10, 1/15, 1/21, which add up to 1/2. */
static double share_of_look(size_t index)
{
    return 2.0 / (double)((index + 4) * (index + 5));
}

static bool names_growth(const struct pdb_result *result)
{
    const struct pdb_field *change = pdb_result_field(result, "change");
    for (size_t row = 0; change && row < result->rows; row++)
        if (change->cells[row].text && pdb_str_is(*change->cells[row].text, "grew"))
            return true;
    return false;
}

static bool passes(const struct pdb_result *result)
{
    return cli_exit_of_verdict(result->trust.verdict) == CLI_EXIT_OK;
}

enum pdb_status cli_look(struct pdb_arena *arena, struct pdb_engine engine,
                         struct pdb_statement statement, const struct cli_profiles *profiles,
                         struct cli_looks *looks, bool *settled, struct pdb_error *err)
{
    struct pdb_result result;
    double caution = PDB_MAX(engine.caution, 1);
    engine.caution = caution / share_of_look(looks->taken++);
    looks->last_round = profiles->count / PDB_SIDES;
    PDB_TRY(cli_judge(arena, engine, statement, profiles, &result, err));

    /* A total shows a rise sooner than a function does, so one more look is given to finding it. */
    bool regressed = result.trust.verdict == PDB_VERDICT_REGRESSED;
    *settled = regressed ? looks->regressed || names_growth(&result)
                         : result.trust.verdict != PDB_VERDICT_INCONCLUSIVE;
    looks->regressed = regressed;
    if (!passes(&result))
        return PDB_OK;

    /* The promise is kept by now. Asking for more only delays a pass, and so spends nothing. */
    engine.caution = caution * CLI_FINAL_CAUTION;
    engine.detectable_percent = EARLY_PART * cli_detectable(&engine, &statement);
    statement.settings.has_detectable = false;
    PDB_TRY(cli_judge(arena, engine, statement, profiles, &result, err));
    *settled = passes(&result);
    return PDB_OK;
}
