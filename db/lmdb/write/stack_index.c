#include "db/lmdb/write/stack_index.h"

#include "db/base/parallel.h"
#include "db/lmdb/kv/long_value.h"
#include "db/lmdb/write/line_index.h"

/* For the indexes other than the one in use. */
#define KEPT_BYTES ((size_t)96 << 20)

enum {
    NODE_BYTES = 80,      /* of indexes, about, with one line for each node */
    SMALL_TREE = 16384,   /* nodes; indexing all of it costs no more than a part would */
    WRITES_FOR_WHOLE = 8, /* indexing all of a larger one costs about as much as so many parts */
    MOST_TREES = 4096,    /* remembered */
    KEPT_LINE_TREES = 3,  /* for each: during a deploy, several builds run at once */
    YOUNG_PROFILES = 16,  /* a line tree with fewer, */
    YOUNG_LINES = 32768,  /* or with fewer lines, takes any profile, so that few trees are made */
    MOST_VARIANTS = 4,    /* for each node; a line tree with more takes less change */
};

/* The shares of stacks that may have moved, in a line tree that takes the profile. */
#define MOST_MOVED 0.5
#define MOST_MOVED_IF_FULL 0.125

struct tree {
    struct pdb_arena *arena, *indexes; /* the second is NULL unless it has whole ones */
    struct tree *older;
    uint32_t partition;
    uint64_t used;         /* the write that last used it */
    uint64_t missed_since; /* and the first of `misses`, which went without whole indexes */
    size_t misses;
    uint64_t tail; /* of the tree that they were made for */
    struct pdb_function_index functions;
    struct pdb_line_index lines[KEPT_LINE_TREES]; /* the latest first; unused ones have no arena */
};

struct pdb_stack_indexes {
    struct pdb_arena *arena;
    struct tree *latest;
    uint64_t writes;
};

struct pdb_stack_indexes *pdb_stack_indexes_new(struct pdb_arena *arena)
{
    struct pdb_stack_indexes *indexes = PDB_NEW(arena, struct pdb_stack_indexes);
    indexes->arena = pdb_arena_child(arena);
    return indexes;
}

void pdb_stack_indexes_forget(struct pdb_stack_indexes *indexes)
{
    pdb_arena_reset(indexes->arena);
    indexes->latest = NULL;
}

static size_t size_of(const struct tree *tree)
{
    size_t bytes = tree->indexes ? pdb_arena_size(tree->indexes) : 0;
    for (size_t i = 0; i < KEPT_LINE_TREES && tree->lines[i].arena; i++)
        bytes += pdb_arena_size(tree->lines[i].arena);
    return bytes;
}

static void drop_indexes(struct tree *tree)
{
    pdb_arena_free(tree->indexes);
    *tree = (struct tree){tree->arena, NULL, tree->older, tree->partition, tree->used};
}

/* Puts the partition's first, and drops the oldest indexes that pass the budget. */
static struct tree *take_tree(struct pdb_stack_indexes *indexes, uint32_t partition)
{
    struct tree *found = NULL;
    size_t bytes = 0, count = 0;
    for (struct tree **link = &indexes->latest, *tree; (tree = *link);) {
        if (tree->partition == partition) {
            found = tree;
            *link = tree->older;
        } else if (++count > MOST_TREES) {
            *link = tree->older;
            pdb_arena_free(tree->arena);
        } else {
            if (tree->indexes && (bytes += size_of(tree)) > pdb_task_size(KEPT_BYTES))
                drop_indexes(tree);
            link = &tree->older;
        }
    }
    if (!found) {
        struct pdb_arena *arena = pdb_arena_child(indexes->arena);
        found = pdb_copy(arena, &(struct tree){arena, .partition = partition}, 1, sizeof *found);
    }
    found->older = indexes->latest;
    found->used = ++indexes->writes;
    return indexes->latest = found;
}

/* Whole indexes pay only if they will stay: the trees in use of late must leave room for them. */
static bool deserves_whole(struct tree *tree, const struct pdb_partition *partition)
{
    size_t others = 0;
    if (partition->nodes <= pdb_task_size(SMALL_TREE))
        return true;
    if (!tree->misses++)
        tree->missed_since = tree->used;
    if (tree->misses < WRITES_FOR_WHOLE)
        return false;
    tree->misses = 0;
    for (const struct tree *other = tree->older; other && other->used > tree->missed_since;
         other = other->older)
        others += size_of(other);
    return !others || others + partition->nodes * NODE_BYTES <= pdb_task_size(KEPT_BYTES);
}

/* A hash of the newest nodes and symbols. It tells a tree from another of the same id and size,
 * as after another database has been copied over this one. */
static enum pdb_status hash_tail(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_partition *partition, uint64_t *out,
                                 struct pdb_error *err)
{
    struct pdb_str nodes, symbols = PDB_STR("");
    struct pdb_key key = pdb_block_key(partition->id, (partition->nodes - 1) / PDB_BLOCK_NODES);
    PDB_TRY(pdb_get(txn, PDB_TABLE_NODES, key, &nodes, err));
    key = pdb_block_key(partition->id, (partition->symbols - 1) / PDB_BLOCK_SYMBOLS);
    if (partition->symbols)
        PDB_TRY(pdb_long_value_get(arena, txn, PDB_TABLE_SYMBOLS, key, &symbols, err));
    *out = pdb_hash(nodes, pdb_hash(symbols, 0));
    return PDB_OK;
}

struct placing {
    struct pdb_arena *arena;
    struct pdb_txn *txn;
    const struct pdb_partition *partition;
    int64_t time;
    struct tree *tree;
    struct pdb_growth growth;
    const bool *wanted; /* by node, if only the profile's part is indexed */
    struct pdb_line_tree lines;
    struct pdb_line_index *line_index;
};

static enum pdb_status find_functions(struct placing *placing, struct pdb_error *err)
{
    struct tree *tree = placing->tree;
    const struct pdb_partition *partition = placing->partition;
    uint64_t tail;
    PDB_TRY(hash_tail(placing->arena, placing->txn, partition, &tail, err));
    /* Another process may have changed it. */
    if (tree->indexes && (tree->functions.calls.count != partition->nodes || tree->tail != tail))
        drop_indexes(tree);
    tree->tail = tail;
    placing->growth.index = &tree->functions;
    if (tree->indexes)
        return PDB_OK;
    if (deserves_whole(tree, partition)) {
        tree->indexes = pdb_arena_child(tree->arena);
        return pdb_index_functions(tree->indexes, placing->txn, partition, NULL, &tree->functions,
                                   err);
    }
    placing->growth.index = PDB_NEW(placing->arena, struct pdb_function_index);
    return pdb_index_functions(placing->arena, placing->txn, partition, placing->growth.samples,
                               placing->growth.index, err);
}

/* By node: whether one of the profile's stacks passes through it. */
static const bool *mark_stacks(struct pdb_growth *growth)
{
    const uint32_t *nodes = pdb_grow_stacks(growth);
    bool *marks = PDB_ARRAY(growth->arena, bool, growth->index->calls.count);
    for (size_t i = 0; i < growth->samples->profile->samples.count; i++)
        for (uint32_t node = nodes[i]; !marks[node]; node = growth->index->calls.at[node].parent)
            marks[node] = true;
    return marks;
}

/* Makes it the line tree in hand. */
static enum pdb_status try_lines(struct placing *placing, struct pdb_line_tree lines,
                                 struct pdb_error *err)
{
    struct tree *tree = placing->tree;
    const struct pdb_function_index *functions = placing->growth.index;
    placing->lines = lines;
    if (placing->wanted) {
        placing->line_index = PDB_NEW(placing->arena, struct pdb_line_index);
        return pdb_index_lines(placing->arena, placing->txn, functions, &lines, placing->wanted,
                               placing->line_index, err);
    }
    size_t at = 0;
    while (at + 1 < KEPT_LINE_TREES && tree->lines[at].id != lines.id)
        at++;
    struct pdb_line_index known = tree->lines[at];
    memmove(tree->lines + 1, tree->lines, at * sizeof *tree->lines);
    placing->line_index = tree->lines;
    tree->lines[0] = known;
    if (known.id == lines.id && known.count == lines.count)
        return PDB_OK;
    pdb_arena_free(known.arena);
    return pdb_index_lines(pdb_arena_child(tree->indexes), placing->txn, functions, &lines, NULL,
                           tree->lines, err);
}

static bool fits(const struct placing *placing)
{
    bool full = placing->lines.count > MOST_VARIANTS * placing->partition->nodes + YOUNG_LINES;
    return pdb_share_moved(placing->line_index, &placing->growth) <=
           (full ? MOST_MOVED_IF_FULL : MOST_MOVED);
}

static int64_t distance(const struct pdb_line_tree *lines, int64_t time)
{
    return PDB_MAX(PDB_MAX(lines->first - time, time - lines->last), 0);
}

static int by_distance(const void *a, const void *b, void *time)
{
    const struct pdb_line_tree *x = a, *y = b;
    int order = PDB_ORDER(distance(x, *(int64_t *)time), distance(y, *(int64_t *)time));
    return order ? order : PDB_ORDER(y->id, x->id);
}

/* Nothing says which build a profile is of, so those nearest in time are tried on it. */
static enum pdb_status choose_lines(struct placing *placing, struct pdb_error *err)
{
    struct pdb_line_tree fresh = {placing->partition->id, .first = placing->time, placing->time};
    const struct pdb_line_tree *young = NULL;
    struct pdb_line_trees all;
    PDB_TRY(pdb_line_trees_of(placing->arena, placing->txn, fresh.partition, &all, err));
    pdb_sort(all.at, all.count, sizeof *all.at, by_distance, &placing->time);
    for (size_t i = 0; i < PDB_MIN(all.count, KEPT_LINE_TREES); i++) {
        PDB_TRY(try_lines(placing, all.at[i], err));
        if (fits(placing))
            return PDB_OK;
        if (!young && (all.at[i].profiles < pdb_task_size(YOUNG_PROFILES) ||
                       all.at[i].count < pdb_task_size(YOUNG_LINES)))
            young = &all.at[i];
    }
    if (!young)
        fresh.id = (uint32_t)pdb_txn_counters(placing->txn)->partitions++;
    return try_lines(placing, young ? *young : fresh, err);
}

/* Mostly the last profile's tree serves, and the others need not be listed. */
static enum pdb_status find_lines(struct placing *placing, struct pdb_error *err)
{
    struct pdb_line_tree last = {0};
    if (!placing->tree->indexes)
        placing->wanted = mark_stacks(&placing->growth);
    else if (placing->tree->lines[0].id)
        PDB_TRY(pdb_line_tree_find(placing->txn, placing->partition->id, placing->tree->lines[0].id,
                                   &last, err));
    if (last.id)
        PDB_TRY(try_lines(placing, last, err));
    return last.id && fits(placing) ? PDB_OK : choose_lines(placing, err);
}

static enum pdb_status place_lines(struct placing *placing, struct pdb_placed *out,
                                   struct pdb_error *err)
{
    size_t count = placing->growth.samples->profile->samples.count;
    struct pdb_line_tree *lines = &placing->lines;
    PDB_TRY(find_lines(placing, err));
    *out = (struct pdb_placed){PDB_RAW_ARRAY(placing->arena, uint32_t, count),
                               PDB_RAW_ARRAY(placing->arena, uint32_t, count + 1), lines->id};
    struct pdb_lines added =
        pdb_grow_lines(placing->line_index, &placing->growth, out->nodes, out->variants);
    PDB_TRY(pdb_lines_append(placing->arena, placing->txn, lines, &added, err));
    lines->profiles++;
    lines->first = PDB_MIN(lines->first, placing->time);
    lines->last = PDB_MAX(lines->last, placing->time);
    return pdb_line_tree_put(placing->arena, placing->txn, lines, err);
}

enum pdb_status pdb_place_stacks(struct pdb_arena *arena, struct pdb_txn *txn,
                                 struct pdb_stack_indexes *indexes, struct pdb_partition *partition,
                                 const struct pdb_prepared *prepared, struct pdb_placed *out,
                                 struct pdb_error *err)
{
    struct placing placing = {arena,
                              txn,
                              partition,
                              prepared->time,
                              take_tree(indexes, partition->id),
                              {arena, NULL, prepared->samples}};
    size_t nodes = partition->nodes;
    PDB_TRY(find_functions(&placing, err));
    if (prepared->samples->has_places)
        PDB_TRY(place_lines(&placing, out, err));
    else
        *out = (struct pdb_placed){pdb_grow_stacks(&placing.growth)};
    PDB_TRY(pdb_store_growth(txn, &placing.growth, partition, err));
    return partition->nodes == nodes ? PDB_OK
                                     : hash_tail(arena, txn, partition, &placing.tree->tail, err);
}
