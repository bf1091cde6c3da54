#include "db/symbols/draft.h"

#include <zstd.h>

#include "db/base/bytes.h"
#include "db/base/order.h"

/* With these, no block can pass PDB_MOST_BLOCK_BYTES. */
enum { BLOCK_ROWS = 4096, BLOCK_BYTES = 1 << 20, LONGEST_STRING = 32 << 10 };

uint32_t pdb_draft_string(struct pdb_draft *draft, const char *text)
{
    return text && *text ? pdb_intern(draft->arena, &draft->strings,
                                      (struct pdb_str){text, strnlen(text, LONGEST_STRING)})
                         : PDB_NONE;
}

uint32_t pdb_draft_routine(struct pdb_draft *draft, struct pdb_routine routine)
{
    routine.depth = routine.caller == PDB_NONE ? 0 : draft->routines.at[routine.caller].depth + 1;
    if (routine.name == PDB_NONE || routine.depth > PDB_MOST_INLINED)
        return routine.caller;
    PDB_PUSH(draft->arena, draft->routines, routine);
    return (uint32_t)draft->routines.count - 1;
}

/* Neighbours are joined, since a span within them may lie across the seam. */
void pdb_draft_span(struct pdb_draft *draft, struct pdb_code_spans *spans, uint64_t low,
                    uint64_t high, uint32_t item)
{
    struct pdb_code_span *last = spans->count ? &spans->at[spans->count - 1] : NULL;
    if (low >= high || item == PDB_NONE)
        return;
    if (last && last->item == item && last->high == low)
        last->high = high;
    else
        PDB_PUSH(draft->arena, *spans, (struct pdb_code_span){low, high, item});
}

void pdb_draft_line(struct pdb_draft *draft, uint64_t low, uint64_t high, struct pdb_line line)
{
    size_t count = draft->places.count;
    if (low >= high)
        return;
    if (!count || memcmp(&draft->places.at[count - 1], &line, sizeof line) != 0)
        PDB_PUSH(draft->arena, draft->places, line);
    pdb_draft_span(draft, &draft->lines, low, high, (uint32_t)draft->places.count - 1);
}

/* From its address up to the next step's, an item counts, or PDB_NONE. */
struct step {
    uint64_t address;
    uint32_t item;
};

struct steps {
    struct step *at;
    size_t count, capacity;
};

static void add_step(struct pdb_arena *arena, struct steps *steps, struct step step)
{
    steps->count -= steps->count && steps->at[steps->count - 1].address == step.address;
    PDB_PUSH(arena, *steps, step);
}

static uint64_t low_of(const void *span)
{
    return ((const struct pdb_code_span *)span)->low;
}

/* The last step is at UINT64_MAX. */
static struct step *flatten(struct pdb_arena *arena, struct pdb_code_spans *spans)
{
    struct steps steps = {0};
    struct pdb_code_spans open = {0};
    PDB_PUSH(arena, *spans, (struct pdb_code_span){UINT64_MAX, UINT64_MAX, PDB_NONE});
    pdb_sort_by(arena, spans->at, spans->count, sizeof *spans->at, low_of);
    for (const struct pdb_code_span *span = spans->at; span < spans->at + spans->count; span++) {
        while (open.count && open.at[open.count - 1].high <= span->low) {
            uint64_t end = open.at[open.count - 1].high;
            while (open.count && open.at[open.count - 1].high <= end)
                open.count--;
            add_step(arena, &steps,
                     (struct step){end, open.count ? open.at[open.count - 1].item : PDB_NONE});
        }
        PDB_PUSH(arena, open, *span);
        add_step(arena, &steps, (struct step){span->low, span->item});
    }
    return steps.at;
}

struct row {
    uint64_t address;
    uint32_t routine;
    struct pdb_line line;
};

/* Items of the draft that a block has, numbered from 1 as they come. */
struct list {
    struct pdb_map numbers;
    struct pdb_buf bytes;
    uint32_t count;
};

struct block {
    struct pdb_arena *arena;
    const struct pdb_draft *draft;
    struct list strings, routines, rows;
    uint64_t address;
    struct row last;
};

static uint32_t put_string(struct block *block, uint32_t string)
{
    if (string == PDB_NONE)
        return 0;
    uint32_t *number = pdb_map_slot(block->arena, &block->strings.numbers, string);
    if (*number == PDB_NONE) {
        *number = ++block->strings.count;
        pdb_put_str(&block->strings.bytes, block->draft->strings.keys.at[string]);
    }
    return *number;
}

static uint32_t put_routine(struct block *block, uint32_t id)
{
    uint32_t number = id == PDB_NONE ? 0 : pdb_map_get(&block->routines.numbers, id);
    if (number != PDB_NONE)
        return number;
    const struct pdb_routine *routine = &block->draft->routines.at[id];
    struct pdb_buf *out = &block->routines.bytes;
    uint32_t caller = put_routine(block, routine->caller);
    number = *pdb_map_slot(block->arena, &block->routines.numbers, id) = ++block->routines.count;
    pdb_put_varint(out, put_string(block, routine->name));
    pdb_put_varint(out, (uint32_t)routine->start_line);
    pdb_put_varint(out, caller ? number - caller : 0);
    pdb_put_varint(out, put_string(block, routine->call.file));
    pdb_put_varint(out, (uint32_t)routine->call.line);
    return number;
}

static void put_row(struct block *block, struct row row)
{
    struct pdb_buf *out = &block->rows.bytes;
    if (!block->rows.count++)
        block->last = (struct row){block->address = row.address};
    uint32_t routine = put_routine(block, row.routine);
    pdb_put_varint(out, row.address - block->last.address);
    pdb_put_signed(out, (int64_t)routine - block->last.routine);
    pdb_put_varint(out, put_string(block, row.line.file));
    pdb_put_signed(out, (int64_t)row.line.line - block->last.line.line);
    block->last = (struct row){row.address, routine, row.line};
}

static void start_block(struct block *block)
{
    pdb_arena_reset(block->arena);
    struct list empty = {.bytes.arena = block->arena};
    *block = (struct block){block->arena, block->draft, empty, empty, empty};
}

static void end_block(struct pdb_arena *arena, struct block *block, struct pdb_symbol_table *table)
{
    struct pdb_buf plain = {.arena = block->arena};
    const struct list *lists[] = {&block->strings, &block->routines, &block->rows};
    for (size_t i = 0; i < PDB_COUNT(lists); i++) {
        pdb_put_varint(&plain, lists[i]->count);
        pdb_buf_str(&plain, pdb_buf_view(&lists[i]->bytes));
    }
    size_t room = ZSTD_compressBound(plain.len);
    char *packed = pdb_alloc_raw(block->arena, room, 1);
    size_t size = ZSTD_compress(packed, room, plain.ptr, plain.len, ZSTD_CLEVEL_DEFAULT);
    if (ZSTD_isError(size))
        pdb_out_of_memory();
    PDB_PUSH(arena, table->blocks,
             (struct pdb_symbol_block){block->address, plain.len,
                                       pdb_str_copy(arena, (struct pdb_str){packed, size})});
    start_block(block);
}

void pdb_draft_finish(struct pdb_arena *arena, struct pdb_draft *draft,
                      struct pdb_symbol_table *table)
{
    enum { SCOPE, SYMBOL, LINE, KINDS };
    const struct step *next[KINDS] = {flatten(draft->arena, &draft->scopes),
                                      flatten(draft->arena, &draft->symbols),
                                      flatten(draft->arena, &draft->lines)};
    uint32_t now[KINDS] = {PDB_NONE, PDB_NONE, PDB_NONE};
    struct block block = {pdb_arena_child(draft->arena), draft};
    start_block(&block);
    for (struct row row, last = {0, PDB_NONE, {PDB_NONE}};; last = row) {
        row.address =
            PDB_MIN(PDB_MIN(next[SCOPE]->address, next[SYMBOL]->address), next[LINE]->address);
        if (row.address == UINT64_MAX)
            break;
        for (size_t kind = 0; kind < KINDS; kind++)
            if (next[kind]->address == row.address)
                now[kind] = next[kind]++->item;
        row.routine = now[SCOPE] != PDB_NONE ? now[SCOPE] : now[SYMBOL];
        row.line = row.routine != PDB_NONE && now[LINE] != PDB_NONE ? draft->places.at[now[LINE]]
                                                                    : (struct pdb_line){PDB_NONE};
        if (row.routine != last.routine || memcmp(&row.line, &last.line, sizeof row.line) != 0)
            put_row(&block, row);
        if (block.rows.count >= BLOCK_ROWS ||
            block.strings.bytes.len + block.routines.bytes.len >= BLOCK_BYTES)
            end_block(arena, &block, table);
    }
    if (block.rows.count)
        end_block(arena, &block, table);
}
