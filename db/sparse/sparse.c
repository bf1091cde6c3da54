#include "db/sparse/sparse.h"

#include "db/base/stop.h"

static struct pdb_packed pack(struct pdb_arena *arena, const uint64_t *numbers, size_t count)
{
    struct pdb_buf buf = {.arena = arena};
    pdb_put_packed(&buf, numbers, count);
    const uint8_t *start = (const uint8_t *)buf.ptr;
    return (struct pdb_packed){start, start + pdb_packed_blocks(count)};
}

struct pdb_sparse pdb_sparse_pack(struct pdb_arena *arena, uint64_t *indexes, int64_t *values,
                                  size_t count, int64_t multiplier)
{
    uint64_t *numbers = (uint64_t *)values, bits = 0, before = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t index = indexes[i];
        indexes[i] = index - before;
        before = index;
        bits |= numbers[i];
    }
    bool zigzag = bits >> 63;
    for (size_t i = 0; zigzag && i < count; i++)
        numbers[i] = pdb_zigzag(values[i]);
    return (struct pdb_sparse){pack(arena, indexes, count), pack(arena, numbers, count), count,
                               multiplier, .zigzag = zigzag};
}

struct pdb_sparse pdb_sparse_copy(struct pdb_arena *arena, const struct pdb_sparse *sparse)
{
    struct pdb_sparse copy = *sparse;
    size_t blocks = pdb_packed_blocks(sparse->skip + sparse->count);
    copy.steps = pdb_packed_copy(arena, sparse->steps, blocks);
    copy.values = pdb_packed_copy(arena, sparse->values, blocks);
    return copy;
}

struct pdb_sparse pdb_sparse_split(struct pdb_sparse *rest, size_t count)
{
    struct pdb_sparse first = *rest;
    size_t end = rest->skip + count;
    first.count = count;
    rest->count -= count;
    rest->skip = end % PDB_PACKED_BLOCK;
    rest->steps = pdb_packed_after(rest->steps, end / PDB_PACKED_BLOCK);
    rest->values = pdb_packed_after(rest->values, end / PDB_PACKED_BLOCK);
    return first;
}

size_t pdb_next_steps(struct pdb_chunks *chunks)
{
    struct pdb_sparse *rest = &chunks->rest;
    size_t count = PDB_MIN(rest->count, PDB_CHUNK - rest->skip);
    pdb_tick(64 + 4 * count);
    pdb_unpack(&rest->steps, pdb_packed_blocks(rest->skip + count), 1, chunks->buffer[0]);
    chunks->steps = chunks->buffer[0] + rest->skip;
    rest->count -= count;
    rest->skip = 0;
    return count;
}

size_t pdb_next_chunk(struct pdb_chunks *chunks)
{
    struct pdb_sparse *rest = &chunks->rest;
    if (!rest->count)
        return 0;
    size_t skip = rest->skip, count = pdb_next_steps(chunks);
    uint64_t multiplier = (uint64_t)rest->multiplier, *numbers = chunks->buffer[1] + skip;
    pdb_unpack(&rest->values, pdb_packed_blocks(skip + count), rest->zigzag ? 1 : multiplier,
               chunks->buffer[1]);
    for (size_t i = 0; rest->zigzag && i < count; i++)
        numbers[i] = (uint64_t)pdb_unzigzag(numbers[i]) * multiplier;
    chunks->values = (const int64_t *)numbers;
    return count;
}

bool pdb_sparse_is_below(const struct pdb_sparse *sparse, size_t bound)
{
    struct pdb_chunks chunks;
    uint64_t index = 0, bits = 0;
    size_t count;
    for (pdb_chunks_start(&chunks, sparse); (count = pdb_next_steps(&chunks));) {
        for (size_t i = 0; i < count; i++) {
            index += chunks.steps[i];
            bits |= chunks.steps[i];
        }
        if (index >= bound || bits > UINT32_MAX) /* wider steps could wrap */
            return false;
    }
    return true;
}

void pdb_sparse_mark(const struct pdb_sparse *sparse, bool *marks)
{
    struct pdb_chunks chunks;
    size_t count;
    for (pdb_chunks_start(&chunks, sparse); (count = pdb_next_steps(&chunks));) {
        const uint64_t *steps = chunks.steps;
        for (size_t i = 0; i < count; i++)
            *(marks += steps[i]) = true;
    }
}

void pdb_sparse_add(const struct pdb_sparse *sparse, int64_t *dense)
{
    struct pdb_chunks chunks;
    size_t count;
    for (pdb_chunks_start(&chunks, sparse); (count = pdb_next_chunk(&chunks));) {
        const uint64_t *steps = chunks.steps;
        const int64_t *values = chunks.values;
        pdb_fetch_chunk(&chunks, count, dense, sizeof *dense);
        for (size_t i = 0; i < count; i++)
            *(dense += steps[i]) += values[i];
    }
}

void pdb_sparse_unpack(const struct pdb_sparse *sparse, uint32_t *indexes, int64_t *values)
{
    struct pdb_chunks chunks;
    size_t index = 0, count;
    for (pdb_chunks_start(&chunks, sparse); (count = pdb_next_chunk(&chunks));) {
        for (size_t i = 0; i < count; i++)
            *indexes++ = (uint32_t)(index += chunks.steps[i]);
        values = mempcpy(values, chunks.values, count * sizeof *values);
    }
}
