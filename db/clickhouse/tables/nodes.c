#include "db/clickhouse/tables/nodes.h"

#include "db/clickhouse/tables/series.h"
#include "db/model/function.h"

void ch_put_frame(struct pdb_buf *rows, int64_t day, uint64_t build, uint64_t hash,
                  const struct pdb_frame *frame)
{
    struct pdb_buf body = {.arena = rows->arena};
    struct pdb_frame function = pdb_function_of(*frame);
    pdb_put_function(&body, &function);
    pdb_put_signed(&body, frame->start_line);
    pdb_put_signed(&body, frame->line);
    pdb_put_varint(&body, frame->inlined);
    CH_PUT(rows, day, build, hash);
    pdb_put_str(rows, pdb_buf_view(&body));
}

static uint64_t key_of(struct ch_build_day one)
{
    return pdb_mix(one.build + (uint64_t)one.day);
}

void ch_builds_add(struct pdb_arena *arena, struct ch_builds *builds,
                   const struct pdb_series *series, int64_t time)
{
    struct ch_build_day one = {time / PDB_DAY, ch_build_key(series)};
    if (pdb_map_add(arena, &builds->known, key_of(one)))
        PDB_PUSH(arena, builds->list, one);
}

struct loading {
    struct ch_call call;
    struct ch_tree *tree;
    const char *where;
    struct pdb_map frame_ids;        /* by hash */
    PDB_VEC(struct pdb_node) frames; /* with no parents */
    struct pdb_intern symbols;

    struct ch_array parents, calls; /* by row: the hashes of a parent and of a frame */
    struct pdb_map last_rows;       /* by parent */
    uint32_t *rows_before;          /* by row: another with that parent, or PDB_NONE */
};

static void add_frame(struct loading *loading, struct pdb_str body)
{
    struct pdb_arena *arena = loading->call.arena;
    struct ch_tree *tree = loading->tree;
    struct pdb_reader in = pdb_reader_of(body);
    pdb_read_function(&in);
    struct pdb_str function = {body.ptr, body.len - pdb_reader_left(&in)};
    int32_t start_line = (int32_t)pdb_read_signed(&in);
    struct pdb_str symbol = {body.ptr, body.len - pdb_reader_left(&in)};
    struct pdb_node node = {.line = (int32_t)pdb_read_signed(&in)};
    node.inlined = pdb_read_varint(&in);
    node.symbol = pdb_intern(arena, &loading->symbols, symbol);
    if (node.symbol == tree->symbols.count) {
        in = pdb_reader_of(pdb_str_copy(tree->arena, function));
        PDB_PUSH(tree->arena, tree->symbols, pdb_read_function(&in));
        tree->symbols.at[node.symbol].start_line = start_line;
    }
    uint64_t hash =
        pdb_hash_place(pdb_hash128(function, 0), node.line, start_line, node.inlined).low;
    *pdb_map_slot(arena, &loading->frame_ids, hash) = (uint32_t)loading->frames.count;
    PDB_PUSH(arena, loading->frames, node);
}

static enum pdb_status read_frames(struct loading *loading, struct pdb_error *err)
{
    struct ch_call *call = &loading->call;
    struct ch_rows rows;
    PDB_TRY(ch_select(call, "String",
                      CH_SQL(call, "SELECT DISTINCT body FROM frames WHERE %s", loading->where),
                      &rows, err));
    while (ch_next(&rows))
        add_frame(loading, pdb_read_str(&rows.in));
    return ch_end(call, &rows, err);
}

static enum pdb_status read_nodes(struct loading *loading, struct pdb_error *err)
{
    struct ch_call *call = &loading->call;
    struct ch_rows rows;
    PDB_TRY(ch_select_bulky(call, "Array(UInt64), Array(UInt64)",
                            CH_SQL(call,
                                   "SELECT groupArray(parent), groupArray(frame) "
                                   "FROM (SELECT DISTINCT parent, frame FROM nodes WHERE %s)",
                                   loading->where),
                            &rows, err));
    loading->parents = ch_get_array(&rows.in);
    loading->calls = ch_get_array(&rows.in);
    rows.in.failed |= loading->calls.count != loading->parents.count;
    loading->rows_before = PDB_RAW_ARRAY(call->arena, uint32_t, loading->parents.count);
    for (uint32_t row = 0; row < loading->parents.count; row++) {
        uint32_t *last =
            pdb_map_slot(call->arena, &loading->last_rows, ch_at(loading->parents, row));
        loading->rows_before[row] = *last;
        *last = row;
    }
    return ch_end(call, &rows, err);
}

/* The next child of a node to be numbered. */
struct turn {
    uint32_t parent, row;
};

/* In pre-order, which keeps the nodes of a sum close together. A node whose frame or parent has yet
 * to arrive is of a profile that has not either. */
static void number_nodes(struct loading *loading, struct pdb_map *ids)
{
    struct ch_tree *tree = loading->tree;
    PDB_VEC(struct turn) turns = {0};
    pdb_map_reserve(tree->arena, ids, loading->parents.count + 1);
    *pdb_map_slot(tree->arena, ids, 0) = 0;
    PDB_PUSH(loading->call.arena, turns, (struct turn){0, pdb_map_get(&loading->last_rows, 0)});
    while (turns.count) {
        struct turn *top = &turns.at[turns.count - 1], turn = *top;
        if (turn.row == PDB_NONE) {
            turns.count--;
            continue;
        }
        top->row = loading->rows_before[turn.row];
        uint64_t call = ch_at(loading->calls, turn.row);
        uint64_t stack = ch_hash_call(ch_at(loading->parents, turn.row), call);
        uint32_t frame = pdb_map_get(&loading->frame_ids, call), id = (uint32_t)tree->nodes.count;
        if (frame == PDB_NONE || pdb_map_get(ids, stack) != PDB_NONE)
            continue;
        *pdb_map_slot(tree->arena, ids, stack) = id;
        PDB_PUSH(tree->arena, tree->nodes, loading->frames.at[frame]);
        tree->nodes.at[id].parent = turn.parent;
        PDB_PUSH(loading->call.arena, turns,
                 (struct turn){id, pdb_map_get(&loading->last_rows, stack)});
    }
}

static bool has_all(const struct ch_stacks *stacks, const struct ch_builds *builds)
{
    for (size_t i = 0; i < builds->list.count; i++)
        if (pdb_map_get(&stacks->loaded, key_of(builds->list.at[i])) == PDB_NONE)
            return false;
    return true;
}

enum pdb_status ch_load_stacks(struct ch_stacks *stacks, const struct ch_builds *builds,
                               struct pdb_error *err)
{
    if (has_all(stacks, builds))
        return PDB_OK;
    pdb_arena_free(stacks->tree ? stacks->tree->arena : NULL);
    *stacks =
        (struct ch_stacks){stacks->arena, stacks->view, ch_tree_new(stacks->arena, stacks->view)};
    struct pdb_arena *scratch = pdb_arena_child(stacks->arena);
    struct loading loading = {ch_call_in(scratch, &stacks->view->call), stacks->tree};
    struct pdb_buf keys = {.arena = scratch};
    for (size_t i = 0; i < builds->list.count; i++)
        CH_PUT(&keys, builds->list.at[i].day, builds->list.at[i].build);
    loading.where = CH_SQL(&loading.call, "(day, build) IN %s",
                           ch_table(&loading.call, "day UInt64, build UInt64", &keys));
    PDB_TRY(read_frames(&loading, err));
    PDB_TRY(read_nodes(&loading, err));
    number_nodes(&loading, &stacks->nodes);
    for (size_t i = 0; i < builds->list.count; i++)
        pdb_map_add(stacks->tree->arena, &stacks->loaded, key_of(builds->list.at[i]));
    pdb_arena_free(scratch);
    return PDB_OK;
}
