/* Adds vectors up. A task takes pieces of one bin and tree, and makes one sum a target. */
#include "db/base/order.h"
#include "db/base/parallel.h"
#include "db/lmdb/read/plan.h"
#include "db/lmdb/tables/paths.h"
#include "db/sparse/adder.h"

/* Bounds on the bytes of bodies in one task: enough to be worth a sum, few enough to hold. */
#define SMALL_TASK ((size_t)256 << 10)
#define LARGE_TASK ((size_t)16 << 20)

struct task {
    struct pdb_piece *pieces;
    size_t count, bytes;
    struct pdb_sums sums;
};

/* Kept from task to task, since fresh memory costs more than the adding. */
struct worker {
    struct pdb_arena *arena, *results;
    struct pdb_txn *txn;
    PDB_VEC(char) bodies;
    struct pdb_records records;
    /* One for each wanted group of each piece: */
    PDB_VEC(struct pdb_sparse) addends;
    PDB_VEC(uint64_t) totals; /* 0 for one with negative values, so that they bound the others */
    PDB_VEC(struct pdb_keyed) targets;
    PDB_VEC(struct pdb_sparse) alike; /* those of one target */
    struct pdb_adder adder;
    /* Where lines are wanted: */
    struct pdb_arena *numbering,
        *renumbered; /* hold the present tree's numbers, and the task's addends */
    struct pdb_line_numbers numbers;
    PDB_VEC(uint64_t) variants;
    PDB_VEC(uint64_t) indexes;
    PDB_VEC(int64_t) values;
};

struct summing {
    struct pdb_arena *arena, *scratch;
    struct pdb_txn *txn;
    PDB_VEC(struct task) tasks;
    struct worker workers[PDB_MAX_WORKERS];
};

static bool is_wanted(const struct pdb_piece *piece)
{
    for (size_t group = 0; group < piece->head.group_count; group++)
        if (piece->targets[group] != PDB_NONE)
            return true;
    return false;
}

static uint64_t tree_of(const void *item)
{
    const struct pdb_piece *piece = item;
    return pdb_tree_name(piece->blob.partition, piece->blob.lines);
}

/* From the nodes of the partition to the numbers of the line tree. False if one has none. */
static bool renumber(struct worker *worker, const uint64_t *variants, struct pdb_sparse *addend)
{
    struct pdb_sparse plain = *addend;
    struct pdb_chunks chunks;
    size_t done = 0, node = 0, count;
    PDB_RESERVE(worker->arena, worker->indexes, plain.count);
    PDB_RESERVE(worker->arena, worker->values, plain.count);
    plain.multiplier = 1;
    for (pdb_chunks_start(&chunks, &plain); (count = pdb_next_chunk(&chunks));) {
        memcpy(worker->values.at + done, chunks.values, count * sizeof *chunks.values);
        for (size_t i = 0; i < count; i++, done++) {
            if (chunks.steps[i] >= worker->numbers.nodes - node)
                return false;
            node += chunks.steps[i];
            uint32_t number = pdb_line_number(&worker->numbers, (uint32_t)node, variants[done]);
            if (number == PDB_NONE || (done && number < worker->indexes.at[done - 1]))
                return false;
            worker->indexes.at[done] = number;
        }
    }
    *addend = pdb_sparse_pack(worker->renumbered, worker->indexes.at, worker->values.at, done,
                              addend->multiplier);
    return true;
}

static enum pdb_status open_piece(struct worker *worker, const struct pdb_piece *piece, char *body,
                                  struct pdb_error *err)
{
    const struct pdb_head *head = &piece->head;
    struct pdb_sparse rest;
    PDB_TRY(pdb_blob_read(worker->arena, worker->txn, PDB_TABLE_BODIES, &piece->blob,
                          &worker->records, body, err));
    if (!pdb_vector_open(head, (struct pdb_str){body, piece->blob.body_size}, piece->to->type,
                         &rest) ||
        __builtin_mul_overflow(rest.multiplier, piece->to->multiplier, &rest.multiplier))
        return pdb_damaged(worker->txn, PDB_TABLE_BODIES, "is malformed", err);
    PDB_RESERVE(worker->arena, worker->variants,
                piece->blob.lines ? rest.count + PDB_PACKED_BLOCK : 0);
    if (piece->blob.lines &&
        !pdb_vector_variants(head, (struct pdb_str){body, piece->blob.body_size},
                             worker->variants.at))
        return pdb_damaged(worker->txn, PDB_TABLE_BODIES, "is malformed", err);
    for (size_t group = 0; rest.multiplier && group < head->group_count; group++) {
        struct pdb_sparse addend =
            pdb_sparse_split(&rest, head->starts[group + 1] - head->starts[group]);
        if (piece->targets[group] == PDB_NONE)
            continue;
        if (piece->blob.lines &&
            !renumber(worker, worker->variants.at + head->starts[group], &addend))
            return pdb_damaged(worker->txn, PDB_TABLE_BODIES, "points outside its tree", err);
        PDB_PUSH(worker->arena, worker->targets,
                 (struct pdb_keyed){piece->targets[group], worker->addends.count});
        PDB_PUSH(worker->arena, worker->addends, addend);
        uint64_t total = (uint64_t)head->totals[group * head->type_count + piece->to->type];
        PDB_PUSH(worker->arena, worker->totals,
                 addend.zigzag ? 0 : total * (uint64_t)piece->to->multiplier);
    }
    return PDB_OK;
}

/* A roll-up beside a few late profiles is cheaper to pass on as it is than to add to. Moves such an
 * addend to the front, and says whether there is one. */
static bool find_dominant(struct pdb_sparse *addends, size_t count)
{
    enum { LARGE = 1024 };
    size_t largest = 0, entries = 0;
    for (size_t i = 0; i < count; i++) {
        entries += addends[i].count;
        largest = addends[i].count > addends[largest].count ? i : largest;
    }
    struct pdb_sparse addend = addends[largest];
    addends[largest] = addends[0];
    addends[0] = addend;
    return count > 1 && addend.count >= pdb_task_size(LARGE) && addend.count > entries / 2;
}

static enum pdb_status add_alike(struct worker *worker, struct task *task, struct pdb_sum sum,
                                 struct pdb_addends addends, struct pdb_error *err)
{
    size_t left = addends.count;
    if (find_dominant(worker->alike.at, left))
        addends.count = 1;
    for (; left > 0; addends.count = left) {
        if (!pdb_add_up(worker->results, &worker->adder, addends, &sum.vector))
            return pdb_damaged(worker->txn, PDB_TABLE_BODIES, "points outside its tree", err);
        PDB_PUSH(worker->results, task->sums, sum);
        addends.at += addends.count;
        left -= addends.count;
    }
    return PDB_OK;
}

static enum pdb_status add_targets(struct worker *worker, struct task *task, struct pdb_error *err)
{
    struct pdb_partition partition;
    PDB_TRY(pdb_partition_get(worker->txn, task->pieces->blob.partition, &partition, err));
    struct pdb_arena *scratch = pdb_arena_child(worker->arena);
    size_t count = worker->targets.count;
    size_t bound = task->pieces->blob.lines ? worker->numbers.tree.count + 1 : partition.nodes;
    const struct pdb_keyed *order = pdb_order(scratch, worker->targets.at, count);
    for (size_t at = 0; at < count;) {
        struct pdb_sum sum = {task->pieces->to->bin, (uint32_t)order[at].key,
                              tree_of(task->pieces)};
        uint64_t total = 0;
        for (worker->alike.count = 0; at < count && order[at].key == sum.label_set; at++) {
            PDB_PUSH(worker->arena, worker->alike, worker->addends.at[order[at].index]);
            total += worker->totals.at[order[at].index];
        }
        struct pdb_addends addends = {worker->alike.at, worker->alike.count, bound, total};
        PDB_TRY(add_alike(worker, task, sum, addends, err));
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

static enum pdb_status run_task(void *context, size_t index, size_t number, struct pdb_error *err)
{
    struct summing *summing = context;
    struct worker *worker = &summing->workers[number];
    struct task *task = &summing->tasks.at[index];
    PDB_TRY(pdb_stop_check(pdb_heeded_stop(), err));
    if (!worker->arena) {
        worker->adder.arena = worker->arena = pdb_arena_child(summing->scratch);
        worker->results = pdb_arena_child(summing->arena);
        worker->txn = pdb_snapshot_twin(worker->arena, summing->txn);
        worker->numbering = pdb_arena_child(worker->arena);
        worker->renumbered = pdb_arena_child(worker->arena);
    }
    const struct pdb_blob *blob = &task->pieces->blob;
    pdb_arena_reset(worker->renumbered);
    if (blob->lines && blob->lines != worker->numbers.tree.id) {
        pdb_arena_reset(worker->numbering);
        PDB_TRY(pdb_number_lines(worker->numbering, worker->txn, blob->partition, blob->lines,
                                 &worker->numbers, err));
    }
    PDB_RESERVE(worker->arena, worker->bodies, task->bytes + PDB_BLOB_PADDING);
    char *body = worker->bodies.at;
    worker->addends.count = worker->totals.count = worker->targets.count = 0;
    for (const struct pdb_piece *piece = task->pieces; piece < task->pieces + task->count;
         piece++) {
        if (is_wanted(piece))
            PDB_TRY(open_piece(worker, piece, body, err));
        body += piece->blob.body_size;
    }
    return add_targets(worker, task, err);
}

static uint64_t bin_of(const void *item)
{
    return ((const struct pdb_piece *)item)->to->bin;
}

static void plan_tasks(struct summing *summing, struct pdb_pieces *pieces)
{
    size_t bytes = 0;
    struct task *task = NULL;
    pdb_sort_by(summing->scratch, pieces->at, pieces->count, sizeof *pieces->at, bin_of);
    pdb_sort_by(summing->scratch, pieces->at, pieces->count, sizeof *pieces->at, tree_of);
    for (size_t i = 0; i < pieces->count; i++)
        bytes += pieces->at[i].blob.body_size;
    size_t share = PDB_MIN(PDB_MAX(bytes / pdb_worker_count(), pdb_task_size(SMALL_TASK)),
                           pdb_task_size(LARGE_TASK));
    for (size_t i = 0; i < pieces->count; i++) {
        struct pdb_piece *piece = &pieces->at[i];
        if (bin_of(piece) == PDB_NONE)
            continue;
        if (!task || task->bytes >= share || bin_of(task->pieces) != bin_of(piece) ||
            tree_of(task->pieces) != tree_of(piece)) {
            PDB_PUSH(summing->scratch, summing->tasks, (struct task){piece});
            task = &summing->tasks.at[summing->tasks.count - 1];
        }
        task->count++;
        task->bytes += piece->blob.body_size;
    }
}

enum pdb_status pdb_add_pieces(struct pdb_arena *arena, struct pdb_txn *txn,
                               struct pdb_pieces *pieces, struct pdb_sums *out,
                               struct pdb_error *err)
{
    struct summing summing = {arena, pdb_arena_child(arena), txn};
    plan_tasks(&summing, pieces);
    PDB_TRY(pdb_parallel(summing.tasks.count, run_task, &summing, err));
    for (size_t task = 0; task < summing.tasks.count; task++)
        for (size_t i = 0; i < summing.tasks.at[task].sums.count; i++)
            PDB_PUSH(arena, *out, summing.tasks.at[task].sums.at[i]);
    pdb_arena_free(summing.scratch);
    return PDB_OK;
}
