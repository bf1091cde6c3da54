/* Adds vectors up. A task takes pieces of one bin and partition, and makes one sum a target. */
#include "db/base/order.h"
#include "db/base/parallel.h"
#include "db/blob.h"
#include "db/partition.h"
#include "db/vector.h"

/* Bounds on the bytes of bodies in one task: enough to be worth a sum, few enough to hold. */
#define SMALL_TASK ((size_t)256 << 10)
#define LARGE_TASK ((size_t)16 << 20)

struct task {
    struct pdb_piece *pieces;
    size_t count, bytes;
    struct pdb_sums sums;
};

/* One group of one piece. */
struct addend {
    uint32_t target;
    const struct pdb_vector *vector;
    size_t first, count;
};

/* Kept from task to task, since fresh memory costs more than the adding. */
struct worker {
    struct pdb_arena *arena, *results;
    struct pdb_txn *txn;
    PDB_VEC(char) bodies;
    struct pdb_records records;
    PDB_VEC(struct addend) addends;
    PDB_VEC(uint32_t) nodes;
    PDB_VEC(int64_t) values;
    int64_t *dense; /* by node; all zero between sums */
    size_t dense_count;
};

struct summing {
    struct pdb_arena *arena, *scratch;
    struct pdb_txn *txn;
    const struct pdb_stop *stop;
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

static enum pdb_status open_piece(struct pdb_arena *arena, struct pdb_txn *txn,
                                  struct worker *worker, const struct pdb_piece *piece, char *body,
                                  struct pdb_error *err)
{
    const struct pdb_head *head = &piece->head;
    struct pdb_vector *vector = PDB_NEW(arena, struct pdb_vector);
    PDB_TRY(pdb_blob_read(worker->arena, txn, PDB_TABLE_BODIES, &piece->blob, &worker->records,
                          body, err));
    if (!pdb_vector_open(arena, head, (struct pdb_str){body, piece->blob.body_size},
                         piece->pick.type, vector))
        return pdb_damaged(txn, PDB_TABLE_BODIES, "is malformed", err);
    vector->multiplier *= piece->multiplier;
    for (size_t group = 0; vector->multiplier && group < head->group_count; group++)
        if (piece->targets[group] != PDB_NONE)
            PDB_PUSH(worker->arena, worker->addends,
                     (struct addend){piece->targets[group], vector, head->starts[group],
                                     head->starts[group + 1] - head->starts[group]});
    return PDB_OK;
}

static void reserve_entries(struct worker *worker, size_t count)
{
    PDB_RESERVE(worker->arena, worker->nodes, count + 1);
    PDB_RESERVE(worker->arena, worker->values, count + 1);
}

/* Moves the nonzero cells of `dense` to the worker's entries, looking at every node or, if
 * `listed` is not 0, at the nodes of that many entries. No branch depends on the data. */
static size_t drain(struct worker *worker, size_t node_count, size_t listed)
{
    uint32_t *nodes = worker->nodes.at;
    int64_t *values = worker->values.at, *dense = worker->dense;
    size_t count = 0;
    for (size_t i = 0, end = listed ? listed : node_count; i < end; i++) {
        uint32_t node = listed ? nodes[i] : (uint32_t)i;
        nodes[count] = node;
        values[count] = dense[node];
        count += dense[node] != 0;
        dense[node] = 0;
    }
    return count;
}

/* These two give false if an entry lies outside the tree. */

static bool add_many(struct worker *worker, const struct addend *addends, size_t count,
                     size_t node_count, struct pdb_sum *sum)
{
    size_t entries = 0, at = 0;
    for (size_t i = 0; i < count; i++)
        entries += addends[i].count;
    bool sparse = entries < node_count;
    reserve_entries(worker, PDB_MIN(entries, node_count));
    if (worker->dense_count < node_count) {
        pdb_resize(worker->arena, worker->dense, worker->dense_count, 0, sizeof *worker->dense);
        worker->dense = PDB_ARRAY(worker->arena, int64_t, node_count);
        worker->dense_count = node_count;
    }
    for (const struct addend *addend = addends; addend < addends + count; addend++) {
        uint32_t *nodes = worker->nodes.at + at;
        int64_t *values = worker->values.at, *dense = worker->dense;
        size_t size = addend->count;
        if (size > node_count ||
            pdb_vector_read(addend->vector, addend->first, size, nodes, values) >= node_count)
            return false;
        for (size_t i = 0; i < size; i++)
            dense[nodes[i]] += values[i];
        at += sparse ? size : 0;
    }
    sum->count = drain(worker, node_count, at);
    sum->nodes = pdb_copy(worker->results, worker->nodes.at, sum->count, sizeof *sum->nodes);
    sum->values = pdb_copy(worker->results, worker->values.at, sum->count, sizeof *sum->values);
    return true;
}

static bool copy_one(struct worker *worker, const struct addend *addend, size_t node_count,
                     struct pdb_sum *sum)
{
    sum->count = addend->count;
    sum->nodes = PDB_RAW_ARRAY(worker->results, uint32_t, sum->count);
    sum->values = PDB_RAW_ARRAY(worker->results, int64_t, sum->count);
    return pdb_vector_read(addend->vector, addend->first, sum->count, sum->nodes, sum->values) <
           node_count;
}

static uint64_t target_of(const void *addend)
{
    return ((const struct addend *)addend)->target;
}

static enum pdb_status add_targets(struct pdb_txn *txn, struct worker *worker, struct task *task,
                                   struct pdb_error *err)
{
    struct addend *addends = worker->addends.at;
    size_t count = worker->addends.count;
    struct pdb_partition partition;
    PDB_TRY(pdb_partition_get(txn, task->pieces->blob.partition, &partition, err));
    pdb_sort_by(worker->arena, addends, count, sizeof *addends, target_of);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct pdb_sum sum = {task->pieces->pick.bin, addends[first].target, partition.id};
        while (end < count && addends[end].target == sum.target)
            end++;
        bool sound = end - first == 1
                         ? copy_one(worker, addends + first, partition.nodes, &sum)
                         : add_many(worker, addends + first, end - first, partition.nodes, &sum);
        if (!sound)
            return pdb_damaged(txn, PDB_TABLE_BODIES, "points outside its tree", err);
        PDB_PUSH(worker->results, task->sums, sum);
    }
    return PDB_OK;
}

static enum pdb_status run_task(void *context, size_t index, size_t number, struct pdb_error *err)
{
    struct summing *summing = context;
    struct worker *worker = &summing->workers[number];
    struct task *task = &summing->tasks.at[index];
    PDB_TRY(pdb_stop_check(summing->stop, err));
    if (!worker->arena) {
        worker->arena = pdb_arena_child(summing->scratch);
        worker->results = pdb_arena_child(summing->arena);
        worker->txn = pdb_snapshot_twin(worker->arena, summing->txn);
    }
    struct pdb_arena *arena = pdb_arena_child(worker->arena);
    PDB_RESERVE(worker->arena, worker->bodies, task->bytes + PDB_BLOB_PADDING);
    char *body = worker->bodies.at;
    worker->addends.count = 0;
    for (const struct pdb_piece *piece = task->pieces; piece < task->pieces + task->count;
         piece++) {
        if (is_wanted(piece))
            PDB_TRY(open_piece(arena, worker->txn, worker, piece, body, err));
        body += piece->blob.body_size;
    }
    PDB_TRY(add_targets(worker->txn, worker, task, err));
    pdb_arena_free(arena);
    return PDB_OK;
}

static uint64_t destination_of(const void *item)
{
    const struct pdb_piece *piece = item;
    return (uint64_t)piece->pick.bin << 32 | piece->blob.partition;
}

static void plan_tasks(struct summing *summing, struct pdb_pieces *pieces)
{
    size_t bytes = 0;
    struct task *task = NULL;
    pdb_sort_by(summing->scratch, pieces->at, pieces->count, sizeof *pieces->at, destination_of);
    for (size_t i = 0; i < pieces->count; i++)
        bytes += pieces->at[i].blob.body_size;
    size_t share = PDB_MIN(PDB_MAX(bytes / pdb_worker_count(), SMALL_TASK), LARGE_TASK);
    for (size_t i = 0; i < pieces->count && pieces->at[i].pick.bin != PDB_NONE; i++) {
        struct pdb_piece *piece = &pieces->at[i];
        if (!task || task->bytes >= share ||
            destination_of(task->pieces) != destination_of(piece)) {
            PDB_PUSH(summing->scratch, summing->tasks, (struct task){piece});
            task = &summing->tasks.at[summing->tasks.count - 1];
        }
        task->count++;
        task->bytes += piece->blob.body_size;
    }
}

enum pdb_status pdb_sum(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_pieces *pieces,
                        const struct pdb_stop *stop, struct pdb_sums *out, struct pdb_error *err)
{
    struct summing summing = {arena, pdb_arena_child(arena), txn, stop};
    plan_tasks(&summing, pieces);
    PDB_TRY(pdb_parallel(summing.tasks.count, run_task, &summing, err));
    for (size_t task = 0; task < summing.tasks.count; task++)
        for (size_t i = 0; i < summing.tasks.at[task].sums.count; i++)
            PDB_PUSH(arena, *out, summing.tasks.at[task].sums.at[i]);
    pdb_arena_free(summing.scratch);
    return PDB_OK;
}
