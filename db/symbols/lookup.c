#include "db/symbols/lookup.h"

#include <zstd.h>

#include "db/base/bytes.h"
#include "db/base/order.h"
#include "db/symbols/draft.h"

struct row {
    uint64_t address;
    uint32_t routine;
    struct pdb_line line;
};

/* Item 0 of the strings and of the routines stands for none. */
struct block {
    struct pdb_arena *arena;
    struct pdb_strs strings;
    bool *kept; /* by string: it is in the caller's arena by now */
    PDB_VEC(struct pdb_routine) routines;
    PDB_VEC(struct row) rows;
};

static uint32_t read_below(struct pdb_reader *in, size_t bound)
{
    uint64_t number = pdb_read_varint(in);
    in->failed |= number >= bound;
    return in->failed ? 0 : (uint32_t)number;
}

static void read_routines(struct pdb_reader *in, struct block *block)
{
    PDB_PUSH(block->arena, block->routines, (struct pdb_routine){0});
    for (size_t count = pdb_read_count(in), i = 1; i <= count && !in->failed; i++) {
        struct pdb_routine routine = {.name = read_below(in, block->strings.count)};
        routine.start_line = (int32_t)read_below(in, (size_t)INT32_MAX + 1);
        uint32_t back = read_below(in, i);
        routine.caller = back ? (uint32_t)i - back : 0;
        routine.depth = back ? block->routines.at[routine.caller].depth + 1 : 0;
        routine.call.file = read_below(in, block->strings.count);
        routine.call.line = (int32_t)read_below(in, (size_t)INT32_MAX + 1);
        in->failed |= routine.depth > PDB_MOST_INLINED || !block->strings.at[routine.name].len;
        PDB_PUSH(block->arena, block->routines, routine);
    }
}

static void read_rows(struct pdb_reader *in, uint64_t address, struct block *block)
{
    uint64_t routine = 0, line = 0;
    for (size_t count = pdb_read_count(in); count && !in->failed; count--) {
        in->failed |= __builtin_add_overflow(address, pdb_read_varint(in), &address);
        routine += (uint64_t)pdb_read_signed(in);
        uint32_t file = read_below(in, block->strings.count);
        line += (uint64_t)pdb_read_signed(in);
        in->failed |= routine >= block->routines.count || line > INT32_MAX;
        PDB_PUSH(block->arena, block->rows,
                 (struct row){address, (uint32_t)routine, {file, (int32_t)line}});
    }
}

/* Replaces what `block` held. */
static enum pdb_status unpack(const struct pdb_symbol_block *from, struct block *block,
                              struct pdb_error *err)
{
    pdb_arena_reset(block->arena);
    *block = (struct block){block->arena};
    char *plain = pdb_alloc_raw(block->arena, from->size + 1, 1);
    struct pdb_reader in = pdb_reader_of((struct pdb_str){plain, from->size});
    if (ZSTD_decompress(plain, from->size, from->packed.ptr, from->packed.len) != from->size)
        return pdb_fail(err, PDB_BAD_INPUT, "a block of the table of symbols cannot be unpacked");
    PDB_PUSH(block->arena, block->strings, PDB_STR(""));
    for (size_t count = pdb_read_count(&in); count && !in.failed; count--)
        PDB_PUSH(block->arena, block->strings, pdb_read_str(&in));
    block->kept = PDB_ARRAY(block->arena, bool, block->strings.count);
    read_routines(&in, block);
    read_rows(&in, from->address, block);
    return in.failed || pdb_reader_left(&in)
               ? pdb_fail(err, PDB_BAD_INPUT, "a block of the table of symbols is malformed")
               : PDB_OK;
}

static struct pdb_str keep(struct pdb_arena *arena, struct block *block, uint32_t string)
{
    if (!block->kept[string])
        block->strings.at[string] = pdb_str_copy(arena, block->strings.at[string]);
    block->kept[string] = true;
    return block->strings.at[string];
}

static struct pdb_inlining frames_of(struct pdb_arena *arena, struct block *block, struct row row)
{
    const struct pdb_routine *routine = &block->routines.at[row.routine];
    size_t count = routine->depth + 1;
    struct pdb_frame *frames = PDB_RAW_ARRAY(arena, struct pdb_frame, count);
    for (size_t i = count; i-- > 0; routine = &block->routines.at[routine->caller]) {
        frames[i] = (struct pdb_frame){keep(arena, block, routine->name),
                                       keep(arena, block, row.line.file), .line = row.line.line,
                                       .start_line = routine->start_line, .inlined = i > 0};
        row.line = routine->call;
    }
    return (struct pdb_inlining){frames, count};
}

enum pdb_status pdb_symbols_look_up(struct pdb_arena *arena, const struct pdb_symbol_table *table,
                                    const struct pdb_offsets *offsets, struct pdb_inlining *out,
                                    struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_keyed *wanted = PDB_RAW_ARRAY(scratch, struct pdb_keyed, offsets->count);
    for (size_t i = 0; i < offsets->count; i++)
        wanted[i] = (struct pdb_keyed){pdb_address_at(&table->segments, offsets->at[i]), i};
    wanted = pdb_order(scratch, wanted, offsets->count);

    struct block block = {pdb_arena_child(scratch)};
    size_t blocks = 0, rows = 0; /* those that start at or before the address */
    for (size_t i = 0; i < offsets->count; i++) {
        uint64_t address = wanted[i].key;
        size_t before = blocks;
        while (blocks < table->blocks.count && table->blocks.at[blocks].address <= address)
            blocks++;
        if (blocks != before) {
            PDB_TRY(unpack(&table->blocks.at[blocks - 1], &block, err));
            rows = 0;
        }
        while (rows < block.rows.count && block.rows.at[rows].address <= address)
            rows++;
        out[wanted[i].index] = address && rows && block.rows.at[rows - 1].routine
                                   ? frames_of(arena, &block, block.rows.at[rows - 1])
                                   : (struct pdb_inlining){0};
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

enum pdb_status pdb_symbols_accept(struct pdb_arena *arena, struct pdb_str bytes, size_t limit,
                                   struct pdb_symbol_table *out, struct pdb_error *err)
{
    PDB_TRY(pdb_symbols_decode(arena, bytes, out, err));
    struct block block = {pdb_arena_child(arena)};
    for (size_t i = 0, size = 0; i < out->blocks.count; i++) {
        if ((size += out->blocks.at[i].size) > limit)
            return pdb_fail(err, PDB_LIMIT,
                            "the symbols unpack to over %zu bytes; raise --max-unpacked", limit);
        PDB_TRY(unpack(&out->blocks.at[i], &block, err));
    }
    pdb_arena_free(block.arena);
    return PDB_OK;
}
