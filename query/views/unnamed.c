/* `unnamed`: the builds whose frames have no names, and what those cost. */
#include <stdlib.h>

#include "db/base/bytes.h"
#include "query/views/cells.h"
#include "query/views/costs.h"
#include "query/views/views.h"

struct table {
    struct pdb_costs costs;
    PDB_VEC(const struct pdb_frame *) frames; /* by key: one of its own */
};

static int compare_keys(const void *a, const void *b, void *context)
{
    const struct table *table = context;
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    int order = PDB_ORDER(llabs(table->costs.self[0][y]), llabs(table->costs.self[0][x]));
    if (!order)
        order = PDB_ORDER(llabs(table->costs.total[0][y]), llabs(table->costs.total[0][x]));
    if (!order)
        order = pdb_str_compare(table->frames.at[x]->module, table->frames.at[y]->module);
    return order ? order
                 : pdb_str_compare(table->frames.at[x]->build_id, table->frames.at[y]->build_id);
}

/* By node. */
static uint32_t *group_by_build(struct pdb_arena *arena, const struct pdb_tree *tree,
                                struct table *table)
{
    uint32_t *of_frame = PDB_RAW_ARRAY(arena, uint32_t, tree->functions);
    uint32_t *keys = PDB_RAW_ARRAY(arena, uint32_t, tree->count);
    struct pdb_intern builds = {0};
    struct pdb_buf key = {.arena = arena};
    for (size_t i = 0; i < tree->functions; i++) {
        const struct pdb_frame *frame = &tree->frames[i];
        key.len = 0;
        pdb_put_str(&key, frame->build_id);
        pdb_put_str(&key, frame->module);
        bool is_nowhere = !frame->module.len && !frame->build_id.len; /* as a broken stack ends */
        of_frame[i] = frame->name.len || is_nowhere
                          ? PDB_NONE
                          : pdb_intern(arena, &builds, pdb_buf_view(&key));
        if (of_frame[i] == table->frames.count)
            PDB_PUSH(arena, table->frames, frame);
    }
    keys[0] = PDB_NONE;
    for (size_t node = 1; node < tree->count; node++)
        keys[node] = of_frame[tree->function[node]];
    return keys;
}

enum pdb_status pdb_view_unnamed(struct pdb_query *query, const struct pdb_dataset *data,
                                 struct pdb_error *err)
{
    struct table table = {0};
    const uint32_t *keys = group_by_build(query->work, &data->tree, &table);
    struct pdb_rows rows = {PDB_ROWS_OTHER, data, {keys, table.frames.count}, false};
    PDB_TRY(pdb_costs_of(query, &rows, &table.costs, err));
    uint32_t *order = PDB_RAW_ARRAY(query->work, uint32_t, table.frames.count);
    size_t count = 0;
    for (uint32_t key = 0; key < table.frames.count; key++)
        if (table.costs.total[0][key] || table.costs.self[0][key])
            order[count++] = key;
    pdb_sort(order, count, sizeof *order, compare_keys, &table);
    PDB_TRY(pdb_set_rows(query, count, err));
    pdb_costs_show(query, &table.costs, order);
    union pdb_cell *build_id = pdb_add_field(query, "build_id", PDB_FIELD_TEXT);
    union pdb_cell *module = pdb_add_field(query, "module", PDB_FIELD_TEXT);
    for (size_t row = 0; row < count; row++) {
        build_id[row].text = pdb_keep(query, table.frames.at[order[row]]->build_id);
        module[row].text = pdb_keep(query, table.frames.at[order[row]]->module);
    }
    return PDB_OK;
}
