/* `values`, `totals`, `sum` and `paths`, against the model. */
#include "db/base/parallel.h"
#include "tests/store/model.h"

/* A picked profile, with its matching samples. */
struct share {
    const struct pdb_pick *pick;
    const struct profile *profile;
    struct samples samples;
};

struct shares {
    struct share *at;
    size_t count, capacity;
};

static struct shares shares_of(const struct model_picks *lists, size_t count)
{
    struct shares shares = {0};
    for (const struct model_picks *list = lists; list < lists + count; list++)
        for (const struct model_pick *at = list->at; at != list->at + list->count; at++)
            for (size_t i = 0; at->pick.bin != PDB_NONE && i < at->profiles->count; i++)
                PDB_PUSH(arena, shares,
                         (struct share){&at->pick, at->profiles->at[i],
                                        matching_samples(at->subset, at->profiles->at[i])});
    return shares;
}

static const struct pdb_strs *sample_labels(const struct share *share)
{
    return &share->pick->bucket->stream->series->sample_labels;
}

static int64_t value_of(const struct share *share, const struct sample *sample)
{
    return sample->values[share->pick->bucket->stream->type] * share->pick->multiplier;
}

static struct pdb_str place_text(uint32_t bin, const struct pdb_labels *labels)
{
    return TEXT("bin %u {%s}", bin, labels_text(labels));
}

static struct pdb_str place_of(const struct share *share, const struct sample *sample,
                               const struct pdb_strs *names)
{
    struct pdb_labels labels = {0};
    for (size_t i = 0; i < names->count; i++) {
        bool own = pdb_strs_has(sample_labels(share), names->at[i]);
        pdb_labels_set(arena, &labels, names->at[i],
                       pdb_labels_get(own ? &sample->labels : &share->pick->labels, names->at[i]));
    }
    return place_text(share->pick->bin, &labels);
}

/* The picks from `first` on, in steps of `step`. */
static struct pdb_picks real_picks(const struct model_picks *picks, size_t first, size_t step)
{
    static const struct pdb_subset nothing;
    struct pdb_picks real = {picks->count ? picks->at[0].subset : &nothing};
    for (size_t i = first; i < picks->count; i += step)
        PDB_PUSH(arena, real, picks->at[i].pick);
    return real;
}

/* ---- values ---- */

struct census {
    struct ledger ledger;
    struct pdb_intern seen; /* "NAME=VALUE" */
    bool distinct_only;
};

static void count_values(struct census *census, const struct share *share, struct pdb_str name)
{
    struct pdb_intern own = {0};
    for (size_t i = 0; i < share->samples.count; i++) {
        struct pdb_str list = pdb_labels_get(&share->samples.at[i].labels, name), value;
        if (!list.len)
            pdb_intern(arena, &own, list);
        while (list.len && pdb_str_next(&list, PDB_VALUE_SEPARATOR, &value))
            pdb_intern(arena, &own, value);
    }
    for (size_t i = 0; i < own.keys.count; i++) {
        struct pdb_str value = own.keys.at[i], pair = TEXT("%.*s=%s", PDB_FMT(name), value.ptr);
        if (pdb_intern_find(&census->seen, pair) == PDB_NONE)
            enter(&census->ledger,
                  TEXT("%.*s %s", PDB_FMT(name), value.len ? "distinct" : "missing"), 1);
        pdb_intern(arena, &census->seen, pair);
        enter(&census->ledger, pair, value.len && !census->distinct_only);
    }
}

size_t check_values(struct pdb_snapshot *snapshot, const struct model_picks *picks,
                    struct pdb_values values)
{
    struct shares shares = shares_of(picks, 1);
    struct census model = {.distinct_only = values.distinct_only};
    struct ledger real = {0};
    bool full = false;
    for (size_t half = 0; half < 2; half++) { /* calls add up */
        struct pdb_picks some = real_picks(picks, half, 2);
        assert_ok(snapshot->ops->values(arena, snapshot, &some, &values, &error));
    }
    for (size_t i = 0; i < values.labels.count; i++) {
        struct pdb_value_counts *label = &values.labels.at[i];
        full |= values.most && pdb_values_distinct(label) > values.most;
        enter(&real, TEXT("%s distinct", label->name.ptr), (int64_t)pdb_values_distinct(label));
        enter(&real, TEXT("%s missing", label->name.ptr), label->sometimes_missing);
        for (size_t k = 0; k < label->values.count; k++)
            enter(&real, TEXT("%s=%s", label->name.ptr, label->values.at[k].value.ptr),
                  (int64_t)label->values.at[k].profiles);
    }
    for (const struct share *at = shares.at; at != shares.at + shares.count; at++)
        for (size_t i = 0; i < sample_labels(at)->count; i++)
            if (!values.name.len || pdb_str_equal(values.name, sample_labels(at)->at[i]))
                count_values(&model, at, sample_labels(at)->at[i]);
    assert_int_equal(values.full, full);
    return full ? 0 : assert_ledgers_equal("values", &real, &model.ledger);
}

/* ---- totals ---- */

static void enter_total(struct ledger *ledger, struct pdb_str place, const struct pdb_total *row)
{
    enter(ledger, TEXT("%s rows", place.ptr), 1);
    enter(ledger, TEXT("%s total", place.ptr), row->total);
    enter(ledger, TEXT("%s profiles", place.ptr), (int64_t)row->profiles);
    enter(ledger, TEXT("%s by_sample", place.ptr), row->by_sample);
    enter(ledger, TEXT("%s largest.total", place.ptr), row->largest.total);
    enter(ledger, TEXT("%s largest.time", place.ptr), row->largest.time);
    enter(ledger, TEXT("%s largest %s", place.ptr, pdb_id_text(arena, row->largest.id).ptr), 1);
}

static struct ledger model_totals(const struct shares *shares, const struct pdb_strs *names)
{
    struct pdb_intern places = {0};
    PDB_VEC(struct pdb_total) rows = {0};
    struct ledger ledger = {0};
    for (const struct share *at = shares->at; at != shares->at + shares->count; at++) {
        struct ledger own = {0};
        for (size_t i = 0; i < at->samples.count; i++)
            enter(&own, place_of(at, &at->samples.at[i], names), value_of(at, &at->samples.at[i]));
        for (size_t i = 0; i < own.figures.count; i++) {
            struct pdb_largest one = {at->profile->prepared.id, at->profile->file.time,
                                      own.figures.at[i]};
            uint32_t id = pdb_intern(arena, &places, own.names.keys.at[i]);
            if (id >= rows.count)
                PDB_PUSH(arena, rows, (struct pdb_total){.largest = one});
            rows.at[id].total += one.total;
            rows.at[id].profiles++;
            rows.at[id].by_sample |= pdb_strs_meet(sample_labels(at), names);
            if (is_larger(&one, &rows.at[id].largest))
                rows.at[id].largest = one;
        }
    }
    for (size_t i = 0; i < rows.count; i++)
        enter_total(&ledger, places.keys.at[i], &rows.at[i]);
    return ledger;
}

size_t check_totals(struct pdb_snapshot *snapshot, const struct model_picks *picks,
                    struct pdb_totals totals)
{
    struct shares shares = shares_of(picks, 1);
    struct ledger real = {0}, model = model_totals(&shares, &totals.sets.names);
    for (size_t half = 0; half < 2; half++) {
        struct pdb_picks some = real_picks(picks, half, 2);
        assert_ok(snapshot->ops->totals(arena, snapshot, &some, &totals, &error));
    }
    for (const struct pdb_total *row = totals.rows.at; row != totals.rows.at + totals.rows.count;
         row++)
        enter_total(&real, place_text(row->bin, &totals.sets.sets.at[row->label_set]), row);
    return pdb_totals_are_full(&totals) ? 0 : assert_ledgers_equal("totals", &real, &model);
}

/* ---- sum and paths ---- */

struct tree {
    struct pdb_snapshot *snapshot;
    struct pdb_sums sums;
    struct pdb_paths paths;
};

static enum pdb_status read_paths(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    struct tree *tree = (struct tree *)context + index;
    (void)worker;
    return tree->snapshot->ops->paths(pdb_arena_child(arena), pdb_arena_child(arena),
                                      tree->snapshot, &tree->sums, &tree->paths, err);
}

/* By node; NULL for one that was not given. */
static const char **name_stacks(const struct pdb_paths *paths)
{
    const char **stacks = PDB_ARRAY(arena, const char *, paths->node_count);
    assert_true(paths->node_count > 0);
    stacks[0] = "";
    for (size_t i = 0; i < paths->count; i++) {
        struct pdb_node node = paths->nodes[i];
        assert_in_range(paths->ids[i], i ? paths->ids[i - 1] + 1 : 1, paths->node_count - 1);
        assert_true(node.parent < paths->ids[i] && stacks[node.parent]);
        assert_true(node.symbol < paths->symbol_count);
        struct pdb_frame frame = paths->symbols[node.symbol];
        struct pdb_buf stack = {.arena = arena};
        frame.line = node.line;
        frame.inlined = node.inlined;
        pdb_buf_text(&stack, stacks[node.parent]);
        put_frame(&stack, &frame);
        stacks[paths->ids[i]] = stack.ptr;
    }
    return stacks;
}

static void enter_tree(struct ledger *ledger, const struct tree *tree,
                       const struct pdb_set_table *sets, bool lines)
{
    const char **stacks = name_stacks(&tree->paths);
    for (const struct pdb_sum *sum = tree->sums.at; sum < tree->sums.at + tree->sums.count; sum++) {
        uint32_t *nodes = PDB_ARRAY(arena, uint32_t, sum->vector.count);
        int64_t *values = PDB_ARRAY(arena, int64_t, sum->vector.count);
        assert_true(sum->label_set < sets->sets.count);
        assert_true(pdb_sparse_is_below(&sum->vector, tree->paths.node_count));
        pdb_sparse_unpack(&sum->vector, nodes, values);
        struct pdb_str place = place_text(sum->bin, &sets->sets.at[sum->label_set]);
        for (size_t i = 0; i < sum->vector.count; i++) {
            assert_non_null(stacks[nodes[i]]);
            const char *stack = lines ? stacks[nodes[i]] : without_lines(stacks[nodes[i]]);
            enter(ledger, TEXT("%s %s", place.ptr, stack), values[i]);
        }
    }
}

static struct ledger name_sums(struct pdb_snapshot *snapshot, const struct pdb_summed *summed,
                               bool lines)
{
    PDB_VEC(struct tree) trees = {0};
    struct pdb_map ids = {0};
    struct ledger ledger = {0};
    for (size_t i = 0; i < summed->sums.count; i++) {
        uint32_t *id = pdb_map_slot(arena, &ids, summed->sums.at[i].tree);
        if (*id >= trees.count) {
            *id = (uint32_t)trees.count;
            PDB_PUSH(arena, trees, (struct tree){snapshot});
        }
        PDB_PUSH(arena, trees.at[*id].sums, summed->sums.at[i]);
    }
    assert_ok(pdb_parallel(trees.count, read_paths, trees.at, &error));
    for (size_t i = 0; i < trees.count; i++)
        enter_tree(&ledger, &trees.at[i], &summed->sets, lines);
    return ledger;
}

static void gather_values(struct pdb_intern *values, const struct samples *samples,
                          struct pdb_str name)
{
    for (size_t i = 0; i < samples->count; i++)
        if (pdb_labels_get(&samples->at[i].labels, name).len)
            pdb_intern(arena, values, pdb_labels_get(&samples->at[i].labels, name));
}

/* The store has a choice for a label whose values are few among the matching samples only. */
static void check_few_valued(const struct world *world, const struct shares *shares,
                             const struct pdb_sum_request *request, const struct pdb_summed *summed)
{
    struct pdb_intern names = {0};
    for (const struct share *at = shares->at; at != shares->at + shares->count; at++)
        for (size_t i = 0; i < sample_labels(at)->count; i++)
            pdb_intern(arena, &names, sample_labels(at)->at[i]);
    for (size_t i = 0; i < names.keys.count; i++) {
        struct pdb_str name = names.keys.at[i];
        struct pdb_intern matching = {0}, all = {0};
        for (size_t k = 0; k < shares->count; k++)
            gather_values(&matching, &shares->at[k].samples, name);
        for (size_t k = 0; k < world->profiles.count; k++)
            gather_values(&all, &world->profiles.at[k]->samples, name);
        bool splits = pdb_strs_has(&summed->sets.names, name);
        if (!matching.keys.count || pdb_strs_has(&request->labels, name))
            continue;
        assert_int_equal(pdb_strs_has(&summed->many_valued, name), !splits);
        if (pdb_is_instance_label(name) || matching.keys.count > PDB_FEW_VALUES)
            assert_false(splits);
        else if (all.keys.count <= PDB_FEW_VALUES)
            assert_true(splits);
    }
}

size_t check_sum(const struct world *world, struct pdb_snapshot *snapshot,
                 const struct model_picks *lists, struct pdb_sum_request request)
{
    struct pdb_picks *picks = PDB_ARRAY(arena, struct pdb_picks, request.list_count);
    struct shares shares = shares_of(lists, request.list_count);
    struct pdb_summed summed;
    struct ledger model = {0};
    for (size_t i = 0; i < request.list_count; i++)
        picks[i] = real_picks(&lists[i], 0, 1);
    request.lists = picks;
    assert_ok(snapshot->ops->sum(arena, snapshot, &request, &summed, &error));
    for (size_t i = 0; i < request.labels.count; i++)
        assert_true(pdb_strs_has(&summed.sets.names, request.labels.at[i]));
    if (request.few_valued)
        check_few_valued(world, &shares, &request, &summed);
    else
        assert_int_equal(summed.sets.names.count, request.labels.count);
    for (const struct share *at = shares.at; at != shares.at + shares.count; at++) {
        for (size_t i = 0; i < at->samples.count; i++) {
            const struct sample *sample = &at->samples.at[i];
            const char *stack =
                request.lines ? sample->stack.ptr : without_lines(sample->stack.ptr);
            enter(&model, TEXT("%s %s", place_of(at, sample, &summed.sets.names).ptr, stack),
                  value_of(at, sample));
        }
    }
    struct ledger real = name_sums(snapshot, &summed, request.lines);
    return assert_ledgers_equal("sum", &real, &model);
}
