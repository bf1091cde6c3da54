#include "db/clickhouse/read/add_singles.h"

#include "db/base/order.h"

enum pdb_status ch_count_labels(struct pdb_arena *arena, const struct ch_singles *singles,
                                struct pdb_label_census *census, struct pdb_error *err)
{
    struct ch_call *call = singles->call;
    struct ch_rows rows;
    bool any = false;
    for (size_t i = 0; i < singles->claims->count; i++)
        any |= ch_series_of(&singles->claims->at[i])->sample_labels.count > 0;
    if (!any)
        return PDB_OK;
    PDB_TRY(ch_select(call, "String, Array(String)",
                      CH_SQL(call,
                             "SELECT name, groupUniqArray(%d)(value) FROM vectors "
                             "ARRAY JOIN mapKeys(labels) AS name, mapValues(labels) AS value "
                             "WHERE %s GROUP BY name",
                             PDB_FEW_VALUES + 1, singles->keys),
                      &rows, err));
    while (ch_next(&rows)) {
        struct pdb_head_label label = {pdb_read_str(&rows.in)};
        label.count = pdb_read_count(&rows.in) + 1;
        label.values = PDB_ARRAY(call->arena, struct pdb_str, label.count);
        for (size_t i = 1; i < label.count; i++)
            label.values[i] = pdb_read_str(&rows.in);
        pdb_census_add(arena, census, &(struct pdb_head){&label, 1});
    }
    return ch_end(call, &rows, err);
}

/* A cell is a place and a row's values, as one number, since ClickHouse groups far more quickly by
 * two numbers than by text. */
struct cell {
    const struct pdb_destination *to;
    uint32_t label_set;
};

struct adding {
    struct pdb_arena *arena, *scratch;
    struct ch_call call;
    const struct ch_singles *singles;
    const struct ch_stacks *stacks;
    size_t types, columns;
    const char *cell;
    struct pdb_map cell_ids;
    PDB_VEC(struct cell) cells;
    struct pdb_summed *out;
    uint64_t total;
};

static void add_cell(struct adding *adding, uint64_t key, struct cell cell)
{
    *pdb_map_slot(adding->call.arena, &adding->cell_ids, key) = (uint32_t)adding->cells.count;
    PDB_PUSH(adding->call.arena, adding->cells, cell);
}

static enum pdb_status list_cells(struct adding *adding, struct pdb_error *err)
{
    const struct ch_singles *singles = adding->singles;
    struct ch_call *call = &adding->call;
    struct pdb_set_table *sets = &adding->out->sets;
    struct ch_rows rows;
    if (!singles->by_sample) {
        adding->cell = "place";
        for (size_t i = 0; i < singles->places.count; i++) {
            const struct pdb_destination *to = singles->places.at[i];
            add_cell(adding, i,
                     (struct cell){to, pdb_label_set_of(adding->arena, sets, to->labels)});
        }
        return PDB_OK;
    }
    adding->cell = CH_SQL(call, "sipHash64(place, %s)", singles->values);
    PDB_TRY(ch_select(call, "UInt64, " CH_PLACE_TYPES,
                      CH_SQL(call, "SELECT DISTINCT %s, place, %s FROM %s WHERE %s", adding->cell,
                             singles->values, singles->from, singles->matching),
                      &rows, err));
    while (ch_next(&rows)) {
        uint64_t key = ch_get(&rows.in);
        struct cell cell = {0};
        cell.label_set = ch_read_place(adding->arena, singles, &rows.in, sets, &cell.to);
        add_cell(adding, key, cell);
    }
    return ch_end(call, &rows, err);
}

static enum pdb_status select_sums(struct adding *adding, struct ch_rows *out,
                                   struct pdb_error *err)
{
    struct ch_call *call = &adding->call;
    struct pdb_buf types = {.arena = call->arena}, arrays = types, sums = types, joined = types;
    for (size_t i = 1; i <= adding->columns; i++) {
        const char *type = adding->types ? CH_SQL(call, "%zu", i) : "type";
        pdb_buf_text(&types, ", Array(Int64)");
        pdb_buf_printf(&arrays, ", groupArray(sum%zu)", i);
        pdb_buf_printf(&sums, ", sum(value%zu) AS sum%zu", i, i);
        pdb_buf_printf(&joined, ", amounts[runs[%s]] * units[%s] AS value%zu", type, type, i);
    }
    const char *sql =
        CH_SQL(call,
               "SELECT cell, groupArray(stack)%s FROM (SELECT %s AS cell, stack%s FROM %s "
               "ARRAY JOIN stacks AS stack%s WHERE %s GROUP BY cell, stack) GROUP BY cell",
               arrays.ptr, adding->cell, sums.ptr, adding->singles->from, joined.ptr,
               adding->singles->matching);
    return ch_select_bulky(call, CH_SQL(call, "UInt64, Array(UInt64)%s", types.ptr), sql, out, err);
}

/* NULL if some stack is not in the tree. */
static const struct pdb_keyed *order_by_node(const struct adding *adding, struct ch_array stacks)
{
    struct pdb_keyed *items = PDB_RAW_ARRAY(adding->scratch, struct pdb_keyed, stacks.count + 1);
    for (size_t i = 0; i < stacks.count; i++) {
        items[i] = (struct pdb_keyed){pdb_map_get(&adding->stacks->nodes, ch_at(stacks, i)), i};
        if (items[i].key == PDB_NONE)
            return NULL;
    }
    return pdb_order(adding->scratch, items, stacks.count);
}

static enum pdb_status take_sum(struct adding *adding, struct pdb_reader *in, struct pdb_error *err)
{
    uint32_t id = pdb_map_get(&adding->cell_ids, ch_get(in));
    struct ch_array stacks = ch_get_array(in);
    const struct pdb_keyed *order = order_by_node(adding, stacks);
    if (!order)
        return ch_damaged(&adding->call, "a profile's call tree lacks nodes; run `profdb verify`",
                          err);
    uint64_t *nodes = PDB_RAW_ARRAY(adding->scratch, uint64_t, stacks.count);
    int64_t *values = PDB_RAW_ARRAY(adding->scratch, int64_t, stacks.count);
    for (size_t column = 0; column < adding->columns; column++) {
        struct ch_array sums = ch_get_array(in);
        in->failed |= id == PDB_NONE || sums.count != stacks.count;
        if (in->failed)
            break;
        const struct cell *cell = &adding->cells.at[id];
        for (size_t i = 0; i < stacks.count; i++) {
            nodes[i] = order[i].key;
            values[i] = (int64_t)ch_at(sums, order[i].index);
            adding->total += column ? 0 : (uint64_t)values[i] * (uint64_t)cell->to->multiplier;
        }
        PDB_PUSH(adding->arena, adding->out->sums,
                 (struct pdb_sum){cell->to->bin, cell->label_set, adding->stacks->tree->number,
                                  pdb_sparse_pack(adding->arena, nodes, values, stacks.count,
                                                  cell->to->multiplier)});
    }
    pdb_arena_reset(adding->scratch);
    return PDB_OK;
}

enum pdb_status ch_add_singles(struct pdb_arena *arena, struct ch_singles *singles,
                               const struct ch_stacks *stacks, size_t types, struct pdb_summed *out,
                               uint64_t *total, struct pdb_error *err)
{
    struct ch_rows rows;
    ch_place_singles(singles, &out->sets.names);
    struct pdb_arena *work = pdb_arena_child(arena);
    struct adding adding = {arena,
                            pdb_arena_child(work),
                            ch_call_in(work, singles->call),
                            singles,
                            stacks,
                            types,
                            PDB_MAX(types, 1),
                            .out = out};
    PDB_TRY(list_cells(&adding, err));
    PDB_TRY(select_sums(&adding, &rows, err));
    while (ch_next(&rows))
        PDB_TRY(take_sum(&adding, &rows.in, err));
    PDB_TRY(ch_end(&adding.call, &rows, err));
    pdb_arena_free(work);
    *total += adding.total;
    return PDB_OK;
}
