/* Steps in the shares of functions, each with the diff that would show it. */
#include "query/stats/changes.h"

#include "grammar/print.h"
#include "query/plan/load.h"
#include "query/views/cells.h"
#include "query/views/views.h"

enum { DEFAULT_ROWS = 20 };

static struct pdb_str diff_across(struct pdb_query *query, const struct pdb_share_step *step)
{
    struct pdb_statement diff = *query->statement;
    diff.diff = true;
    diff.view = (struct pdb_view){0};
    diff.settings.each = PDB_STR("");
    diff.sides[PDB_BASELINE].ranged = true;
    diff.sides[PDB_NEW] = diff.sides[PDB_BASELINE];
    diff.sides[PDB_BASELINE].from = step->from;
    diff.sides[PDB_BASELINE].to = diff.sides[PDB_NEW].from = step->time;
    diff.sides[PDB_NEW].to = step->to;
    return pdb_statement_text(query->work, &diff);
}

static void show(struct pdb_query *query, const struct pdb_tree *tree,
                 const struct pdb_share_step *steps)
{
    union pdb_cell *time = pdb_add_field(query, "time", PDB_FIELD_TIME);
    union pdb_cell *name = pdb_add_field(query, "name", PDB_FIELD_TEXT);
    union pdb_cell *before = pdb_add_field(query, "before_percent", PDB_FIELD_PERCENT);
    union pdb_cell *after = pdb_add_field(query, "after_percent", PDB_FIELD_PERCENT);
    union pdb_cell *q = pdb_add_field(query, "q", PDB_FIELD_RATIO);
    union pdb_cell *statement = pdb_add_field(query, "statement", PDB_FIELD_TEXT);
    for (size_t row = 0; row < query->result->rows; row++) {
        time[row].integer = steps[row].time;
        name[row].text = pdb_keep(query, tree->frames[steps[row].function].name);
        before[row].real = steps[row].before_percent;
        after[row].real = steps[row].after_percent;
        q[row].real = steps[row].q;
        statement[row].text = pdb_keep(query, diff_across(query, &steps[row]));
    }
}

enum pdb_status pdb_view_changes(struct pdb_query *query, struct pdb_error *err)
{
    const struct pdb_statement *statement = query->statement;
    const struct pdb_settings *settings = &statement->settings;
    double floor = settings->has_floor ? settings->floor_percent : PDB_DEFAULT_FLOOR_PERCENT;
    size_t limit = statement->view.limit ? statement->view.limit : DEFAULT_ROWS;
    struct pdb_dataset data;
    struct pdb_share_steps steps = {0};
    struct pdb_strs warnings = {0};
    pdb_changes_plan(&query->sides[0]);
    PDB_TRY(pdb_query_load(query, &(struct pdb_load){.staged = &data}, err));
    PDB_TRY(pdb_changes_find(query->work, &query->sides[0], &data, floor, query->engine->stop,
                             &steps, &warnings, err));
    for (size_t i = 0; i < warnings.count; i++)
        pdb_query_warn(query, warnings.at[i]);
    PDB_TRY(pdb_set_rows(query, PDB_MIN(steps.count, limit), err));
    query->result->rows_cut = steps.count - query->result->rows;
    show(query, &data.tree, steps.at);
    return PDB_OK;
}
