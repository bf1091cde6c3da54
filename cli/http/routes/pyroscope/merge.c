#include "cli/http/routes/pyroscope/merge.h"

#include "cli/http/routes/pyroscope/selector.h"
#include "cli/http/routes/pyroscope/tenants.h"
#include "cli/http/routes/wire/message.h"
#include "grammar/parse.h"
#include "query/render/data/pprof.h"
#include "query/tree/names/names.h"

enum { DEFAULT_NODES = 8192, MOST_NODES = 1 << 20 };

/* Clients hold a profile's id as a UUID: our 32 digits, with dashes. */
static char **plain_ids(struct pdb_arena *arena, char *const *uuids, size_t count)
{
    char **ids = PDB_ARRAY(arena, char *, count);
    for (size_t i = 0; i < count; i++) {
        char *digit = ids[i] = PDB_ARRAY(arena, char, strlen(uuids[i]) + 1);
        for (const char *c = uuids[i]; *c; c++)
            if (*c != '-')
                *digit++ = *c;
    }
    return ids;
}

static enum pdb_status selector_of(struct pdb_arena *arena, const Wire__StacksRequest *ask,
                                   struct pdb_selector *out, struct pdb_error *err)
{
    if (ask->max_nodes < 0 || ask->max_nodes > MOST_NODES)
        return pdb_fail(err, PDB_BAD_QUERY, "max_nodes must be from 0 to %d", MOST_NODES);
    if (ask->n_span_selector + ask->n_trace_id_selector + ask->n_profile_id_selector >
        PDB_MAX_LIST_ITEMS)
        return pdb_fail(err, PDB_BAD_QUERY, "there are over %d IDs", PDB_MAX_LIST_ITEMS);
    PDB_TRY(pyroscope_add_type(arena, out, pdb_str_of(ask->profile_typeid), err));
    PDB_TRY(pyroscope_add_matchers(arena, out, pdb_str_of(ask->label_selector), err));
    pyroscope_add_choice(arena, out, "span_id", ask->span_selector, ask->n_span_selector);
    pyroscope_add_choice(arena, out, "trace_id", ask->trace_id_selector, ask->n_trace_id_selector);
    pyroscope_add_choice(arena, out, "id",
                         plain_ids(arena, ask->profile_id_selector, ask->n_profile_id_selector),
                         ask->n_profile_id_selector);
    pyroscope_set_range(out, ask->start, ask->end);
    return pyroscope_check_range(ask->start, ask->end, err);
}

static size_t call_site_depth(const Wire__StacksRequest *ask)
{
    const Wire__StackSelector *stacks = ask ? ask->stack_trace_selector : NULL;
    return stacks && !stacks->go_pgo ? stacks->n_call_site : 0;
}

/* Zeroes the self value of every path that does not start with the call site. A client takes the
 * names from a flame graph, so they match display names too. */
static void keep_call_site(struct pdb_arena *arena, const struct pdb_outline *outline, size_t side,
                           const Wire__StacksRequest *ask)
{
    size_t wanted = call_site_depth(ask);
    bool *on_path = PDB_ARRAY(arena, bool, outline->result->rows);
    for (size_t row = 0; wanted > 0 && row < outline->result->rows; row++) {
        size_t depth = outline->depth[row];
        on_path[row] = depth == 0 || on_path[outline->parent[row]];
        if (on_path[row] && depth > 0 && depth <= wanted) {
            const char *caller = ask->stack_trace_selector->call_site[depth - 1]->name;
            struct pdb_str name = pdb_cell_text(outline->name, row);
            on_path[row] =
                pdb_str_is(name, caller) || pdb_str_is(pdb_clean_name(arena, name), caller);
        }
        if (!on_path[row] || depth < wanted)
            outline->self[side]->cells[row] = (union pdb_cell){0};
    }
}

/* `out->result` is NULL if a side matched nothing. */
static enum pdb_status run_tree(struct http_request *request, enum pdb_shape shape, size_t limit,
                                const Wire__StacksRequest *left, const Wire__StacksRequest *right,
                                struct pdb_outline *out, struct pdb_error *err)
{
    struct pdb_arena *arena = request->work;
    /* Trimming first could cut the call site away. */
    bool whole = call_site_depth(left) > 0 || call_site_depth(right) > 0;
    struct pdb_statement statement = {.diff = right != NULL,
                                      .view = {.kind = PDB_VIEW_TREE, .limit = whole ? 0 : limit}};
    PDB_TRY(selector_of(arena, left, &statement.sides[PDB_BASELINE], err));
    if (right)
        PDB_TRY(selector_of(arena, right, &statement.sides[PDB_NEW], err));
    for (size_t side = 0; side < PDB_SIDES; side++)
        pyroscope_select_tenants(request, &statement.sides[side]);
    struct pdb_engine engine = http_engine(request, shape);
    engine.raw_sums = engine.untested = true;

    struct pdb_result *result = PDB_NEW(arena, struct pdb_result);
    enum pdb_status status = pdb_run(arena, &engine, &statement, result, err);
    *out = (struct pdb_outline){0};
    if (status != PDB_OK)
        return status == PDB_NO_MATCH ? PDB_OK : status;
    PDB_TRY(pdb_outline_of(arena, result, "Pyroscope", out, err));
    for (size_t side = 0; side < out->sides; side++)
        keep_call_site(arena, out, side, side == PDB_BASELINE ? left : right);
    return PDB_OK;
}

enum pdb_status pyroscope_merge_flame(struct http_request *request, const Wire__StacksRequest *left,
                                      const Wire__StacksRequest *right, struct flame *out,
                                      struct pdb_error *err)
{
    if (right && strcmp(left->profile_typeid, right->profile_typeid) != 0)
        return pdb_fail(err, PDB_BAD_QUERY, "the two sides must have the same profile type");
    size_t limit = (size_t)PDB_MAX(left->max_nodes, right ? right->max_nodes : 0), side = 0;
    limit = limit > 0 ? limit : DEFAULT_NODES;
    struct pdb_outline outline;
    PDB_TRY(run_tree(request, PDB_SHAPE_STACKS, limit, left, right, &outline, err));
    /* The engine refuses a diff against nothing. Here it is the other side, beside zeros. */
    if (right && !outline.result)
        PDB_TRY(run_tree(request, PDB_SHAPE_STACKS, limit, left, NULL, &outline, err));
    if (right && !outline.result) {
        side = PDB_NEW;
        PDB_TRY(run_tree(request, PDB_SHAPE_STACKS, limit, right, NULL, &outline, err));
    }
    return flame_of(request->work, outline.result ? &outline : NULL, right ? PDB_SIDES : 1, side,
                    out, err);
}

/* Go's PGO looks only at the calls nearest the leaf, and not at the callee's line. */
static void cut_for_pgo(struct pdb_arena *arena, struct pdb_profile *profile,
                        const Wire__GoPgo *pgo)
{
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct pdb_sample *sample = &profile->samples.at[i];
        uint32_t *stack = &profile->stacks.at[sample->start], cut = sample->depth;
        if (sample->depth == 0)
            continue;
        if (pgo->aggregate_callees) {
            struct pdb_frame leaf = profile->frames.at[stack[sample->depth - 1]];
            leaf.line = 0;
            stack[sample->depth - 1] = (uint32_t)profile->frames.count;
            PDB_PUSH(arena, profile->frames, leaf);
        }
        for (uint32_t kept = 0; cut > 0 && kept < pgo->keep_locations;)
            kept += !profile->frames.at[stack[--cut]].inlined;
        if (pgo->keep_locations > 0) {
            sample->start += cut;
            sample->depth -= cut;
        }
    }
}

enum pdb_status pyroscope_merge_pprof(struct http_request *request, const Wire__StacksRequest *ask,
                                      Pprof__Profile **out, struct pdb_error *err)
{
    struct pdb_arena *arena = request->work;
    struct pdb_outline outline;
    PDB_TRY(run_tree(request, PDB_SHAPE_RAW, (size_t)ask->max_nodes, ask, NULL, &outline, err));
    struct pdb_buf bytes = http_result_buffer(request, arena);
    struct pdb_profile profile = {.time = PDB_NO_TIME};
    struct pdb_column no_data = {.type = pyroscope_type_of(pdb_str_of(ask->profile_typeid))};
    if (outline.result)
        PDB_TRY(pdb_profile_of_tree(bytes.arena, outline.result, &profile, err));
    else
        PDB_PUSH(arena, profile.columns, no_data);
    if (ask->stack_trace_selector && ask->stack_trace_selector->go_pgo)
        cut_for_pgo(bytes.arena, &profile, ask->stack_trace_selector->go_pgo);

    ProtobufCMessage *message;
    pdb_write_pprof(&profile, false, &bytes);
    PDB_TRY(http_check_result(request, bytes.len, err));
    PDB_TRY(message_unpack(arena, &pprof__profile__descriptor, pdb_buf_view(&bytes), SIZE_MAX,
                           &message, err));
    *out = (Pprof__Profile *)message;
    for (size_t i = 0; i < (*out)->n_string_table; i++)
        (*out)->string_table[i] = message_text(arena, pdb_str_of((*out)->string_table[i]));
    return PDB_OK;
}
