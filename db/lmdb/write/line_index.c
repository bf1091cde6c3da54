#include "db/lmdb/write/line_index.h"

/* Lookups that do not depend on one another overlap their cache misses. */
enum { AHEAD = 8 };

static void count_up_to(struct pdb_line_index *index, size_t nodes)
{
    if (nodes <= index->counts.count)
        return;
    PDB_RESERVE(index->arena, index->counts, nodes - index->counts.count);
    memset(index->counts.at + index->counts.count, 0,
           (nodes - index->counts.count) * sizeof *index->counts.at);
    index->counts.count = nodes;
}

/* By line, after the root's: the hash of its stack. NULL if one lacks its parent. Sets `variants`
 * and `counts`. */
static struct pdb_hash128 *hash_lines(struct pdb_arena *scratch, struct pdb_line_index *index,
                                      const struct pdb_function_index *functions,
                                      const struct pdb_lines *lines)
{
    struct pdb_hash128 *hashes = PDB_RAW_ARRAY(scratch, struct pdb_hash128, lines->count + 1);
    uint32_t *counts = index->counts.at, *ids = PDB_RAW_ARRAY(scratch, uint32_t, lines->count + 1);
    uint32_t *starts = PDB_RAW_ARRAY(scratch, uint32_t, index->counts.count); /* in `ids` */
    uint32_t used = 1;
    hashes[0] = PDB_EMPTY_STACK;
    starts[0] = 0;
    for (size_t i = 0; i < lines->count; i++)
        index->variants.at[i + 1] =
            (struct pdb_variant){lines->at[i].node, counts[lines->at[i].node]++};
    memset(ids, 0xff, (lines->count + 1) * sizeof *ids);
    for (size_t i = 0; i < lines->count; i++) {
        if (index->variants.at[i + 1].number)
            continue;
        starts[lines->at[i].node] = used;
        used += counts[lines->at[i].node];
    }
    ids[0] = 0;
    for (uint32_t i = 0; i < lines->count; i++) {
        struct pdb_line line = lines->at[i];
        struct pdb_call call = functions->calls.at[line.node];
        uint32_t parent = line.parent_variant < counts[call.parent]
                              ? ids[starts[call.parent] + line.parent_variant]
                              : PDB_NONE;
        if (parent == PDB_NONE)
            return NULL;
        ids[starts[line.node] + index->variants.at[i + 1].number] = i + 1;
        hashes[i + 1] =
            pdb_hash_call(hashes[parent], pdb_hash_place(functions->hashes.at[call.symbol],
                                                         line.line, line.start_line, line.inlined));
    }
    return hashes;
}

enum pdb_status pdb_index_lines(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_function_index *functions,
                                const struct pdb_line_tree *tree, const bool *wanted,
                                struct pdb_line_index *out, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_lines lines;
    *out = (struct pdb_line_index){arena, tree->id, tree->count};
    PDB_TRY(pdb_lines_read(scratch, txn, tree, functions->calls.count, wanted, &lines, err));
    size_t count = lines.count + 1;
    count_up_to(out, functions->calls.count);
    out->counts.at[0] = 1;
    PDB_RESERVE(arena, out->variants, count);
    out->variants.at[0] = (struct pdb_variant){0};
    out->variants.count = count;
    const struct pdb_hash128 *hashes = hash_lines(scratch, out, functions, &lines);
    if (!hashes)
        return pdb_damaged(txn, PDB_TABLE_NODES, "is malformed", err);
    pdb_index_reserve(arena, &out->stacks, count);
    for (size_t i = 0; i < count; i++) {
        pdb_index_prefetch(&out->stacks, hashes[PDB_MIN(i + AHEAD, count - 1)]);
        pdb_index_add(arena, &out->stacks, hashes[i]);
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

static struct pdb_hash128 top_of(const struct pdb_prepared_samples *samples,
                                 struct pdb_sample sample)
{
    return sample.above ? samples->stacks[sample.above - 1] : PDB_EMPTY_STACK;
}

/* Whether the stack leaves the tree at a call that the tree has on another line. Its leaf says
 * nothing, since any line of a function may be sampled; but a sample of a call tree has only that.
 */
static bool has_moved(const struct pdb_line_index *index, const struct pdb_growth *growth,
                      struct pdb_sample sample)
{
    const struct pdb_profile *profile = growth->samples->profile;
    struct pdb_hash128 stack = top_of(growth->samples, sample);
    uint32_t known = pdb_index_find(&index->stacks, stack);
    for (size_t level = 0; known != PDB_NONE && level + !profile->has_chains < sample.depth;
         level++) {
        uint32_t frame = profile->stacks.at[sample.start + level];
        uint32_t parent = index->variants.at[known].node;
        stack = pdb_hash_call(stack, growth->samples->frames[frame]);
        known = pdb_index_find(&index->stacks, stack);
        if (known != PDB_NONE)
            continue;
        uint32_t node = pdb_find_call(growth, parent, frame);
        return node < index->counts.count && index->counts.at[node];
    }
    return false;
}

double pdb_share_moved(const struct pdb_line_index *index, const struct pdb_growth *growth)
{
    enum { TRIED = 32 };
    const struct pdb_prepared_samples *samples = growth->samples;
    size_t count = samples->profile->samples.count, tried = PDB_MIN(count, TRIED), moved = 0;
    for (size_t k = 0; k < tried; k++) {
        size_t i = k * count / tried;
        moved += pdb_index_find(&index->stacks, samples->stacks[i]) == PDB_NONE &&
                 has_moved(index, growth, samples->profile->samples.at[i]);
    }
    return (double)moved / (double)PDB_MAX(tried, 1);
}

struct adding {
    struct pdb_line_index *index;
    struct pdb_growth *growth;
    struct pdb_lines lines;
    PDB_VEC(struct pdb_hash128) prefixes; /* by length */
};

/* Hangs the stack's unknown end under its longest known prefix. */
static struct pdb_variant add_stack(struct adding *adding, struct pdb_sample sample)
{
    struct pdb_line_index *index = adding->index;
    struct pdb_growth *growth = adding->growth;
    const struct pdb_profile *profile = growth->samples->profile;
    const uint32_t *stack = profile->stacks.at + sample.start;
    PDB_RESERVE(growth->arena, adding->prefixes, sample.depth + 1);
    struct pdb_hash128 *prefixes = adding->prefixes.at;
    prefixes[0] = top_of(growth->samples, sample);
    for (size_t level = 0; level < sample.depth; level++) {
        prefixes[level + 1] = pdb_hash_call(prefixes[level], growth->samples->frames[stack[level]]);
        pdb_index_prefetch(&index->stacks, prefixes[level + 1]);
    }
    size_t level = sample.depth;
    uint32_t known;
    while ((known = pdb_index_find(&index->stacks, prefixes[level])) == PDB_NONE)
        level--;
    struct pdb_variant at = index->variants.at[known];
    for (; level < sample.depth; level++) {
        const struct pdb_frame *frame = &profile->frames.at[stack[level]];
        uint32_t node = pdb_grow_call(growth, at.node, stack[level]);
        PDB_PUSH(
            growth->arena, adding->lines,
            (struct pdb_line){node, at.number, frame->line, frame->start_line, frame->inlined});
        count_up_to(index, (size_t)node + 1);
        at = (struct pdb_variant){node, index->counts.at[node]++};
        PDB_PUSH(index->arena, index->variants, at);
        pdb_index_add(index->arena, &index->stacks, prefixes[level + 1]);
    }
    return at;
}

struct pdb_lines pdb_grow_lines(struct pdb_line_index *index, struct pdb_growth *growth,
                                uint32_t *nodes, uint32_t *variants)
{
    const struct pdb_prepared_samples *samples = growth->samples;
    size_t count = samples->profile->samples.count;
    struct adding adding = {index, growth};
    for (size_t i = 0; i < count; i++) {
        pdb_index_prefetch(&index->stacks, samples->stacks[PDB_MIN(i + AHEAD, count - 1)]);
        nodes[i] = pdb_index_find(&index->stacks, samples->stacks[i]);
        __builtin_prefetch(&index->variants.at[nodes[i] == PDB_NONE ? 0 : nodes[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        struct pdb_variant at = nodes[i] == PDB_NONE
                                    ? add_stack(&adding, samples->profile->samples.at[i])
                                    : index->variants.at[nodes[i]];
        nodes[i] = at.node;
        variants[i] = at.number;
    }
    if ((index->count += adding.lines.count) > INT32_MAX)
        pdb_raise(PDB_LIMIT, "one service has over 2 billion call paths");
    return adding.lines;
}
