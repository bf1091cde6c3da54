/* Answers as named figures. No name holds a store's own numbers for nodes, trees or series. */
#include "tests/store/model.h"

void enter(struct ledger *ledger, struct pdb_str name, int64_t figure)
{
    uint32_t id = pdb_intern(arena, &ledger->names, name);
    if (id == ledger->figures.count)
        PDB_PUSH(arena, ledger->figures, 0);
    ledger->figures.at[id] += figure;
}

static int64_t figure_of(const struct ledger *ledger, struct pdb_str name)
{
    uint32_t id = pdb_intern_find(&ledger->names, name);
    return id == PDB_NONE ? 0 : ledger->figures.at[id];
}

size_t assert_ledgers_equal(const char *what, const struct ledger *real, const struct ledger *model)
{
    const struct ledger *both[] = {model, real};
    size_t figures = 0;
    for (size_t side = 0; side < PDB_COUNT(both); side++) {
        for (size_t i = 0; i < both[side]->figures.count; i++) {
            struct pdb_str name = both[side]->names.keys.at[i];
            long long got = figure_of(real, name), wanted = figure_of(model, name);
            if (got != wanted)
                fail_msg("%s: %s is %lld, but %lld in the model", what, name.ptr, got, wanted);
            figures += side && got;
        }
    }
    return figures;
}

void put_frame(struct pdb_buf *stack, const struct pdb_frame *frame)
{
    pdb_buf_printf(stack, ";%.*s(%.*s %.*s %llx %.*s %llx)[%d:%d%s]", PDB_FMT(frame->name),
                   PDB_FMT(frame->file), PDB_FMT(frame->module), (unsigned long long)frame->address,
                   PDB_FMT(frame->build_id), (unsigned long long)frame->offset, frame->start_line,
                   frame->line, frame->inlined ? " inlined" : "");
}

const char *without_lines(const char *stack)
{
    struct pdb_buf functions = {.arena = arena};
    for (; *stack; stack++) {
        if (*stack == '[')
            stack = strchr(stack, ']');
        else
            pdb_buf_char(&functions, *stack);
    }
    return pdb_buf_view(&functions).ptr;
}

const char *labels_text(const struct pdb_labels *labels)
{
    struct pdb_buf text = {.arena = arena};
    for (size_t i = 0; i < labels->count; i++) {
        pdb_buf_str(&text, labels->at[i].name);
        pdb_buf_char(&text, '=');
        pdb_buf_str(&text, labels->at[i].value);
        pdb_buf_char(&text, ',');
    }
    return pdb_buf_view(&text).ptr;
}

struct pdb_str series_text(const struct pdb_series *series)
{
    return TEXT("{%s} %llx", labels_text(&series->labels),
                (unsigned long long)pdb_hash(pdb_series_encode(arena, series), series->pool));
}
