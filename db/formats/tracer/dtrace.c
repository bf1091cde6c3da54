/* An aggregation of stacks, as DTrace prints it: a line for each frame, leaf first, then the count.
 * Other keys stand on a line above the frames, or before the count.
 *
 *       key
 *                   libc.so.1`write+0x15
 *                   app`main+0x40
 *                     3
 */
#include "db/formats/tracer/entry.h"

enum { FRAME_INDENT = 14 };

struct dtrace {
    struct pdb_read *read;
    struct pdb_tracer_entry entry;
    size_t opened;      /* the line of the entry's first frame */
    struct pdb_buf key; /* the line before, if it may be a key */
    struct pdb_line_tally others;
};

static bool is_native_frame(struct pdb_str line)
{
    uint64_t address;
    return memchr(line.ptr, '`', line.len) || pdb_parse_address(pdb_str_trim(line), &address);
}

/* jstack() and its kin print frames with no module. */
static bool is_frame(struct pdb_str line)
{
    struct pdb_word first = pdb_first_word(line);
    return is_native_frame(line) || (first.width - first.text.len == FRAME_INDENT &&
                                     !pdb_tracer_entry_count(line, &(int64_t){0}));
}

static enum pdb_status read_frame(struct dtrace *file, struct pdb_str line, struct pdb_error *err)
{
    struct pdb_str symbol = pdb_str_trim(line), module = {0};
    if (memchr(symbol.ptr, '`', symbol.len))
        pdb_str_next(&symbol, '`', &module);
    if (!file->entry.frames.count)
        file->opened = file->read->input->line;
    pdb_tracer_entry_key(&file->entry, pdb_buf_view(&file->key));
    file->key.len = 0;
    return pdb_tracer_entry_frame(&file->entry, symbol, module, err);
}

/* No frame followed the line that was held. A number alone is the count of an empty stack. */
static enum pdb_status drop_key(struct dtrace *file, struct pdb_error *err)
{
    struct pdb_str line = pdb_buf_view(&file->key);
    int64_t count;
    file->key.len = 0;
    if (pdb_tracer_entry_count(line, &count))
        return pdb_tracer_entry_finish(&file->entry, PDB_STR("samples"), count, err);
    /* Above the first stack are the heading and the probes that fired. */
    if (line.len && file->opened && !file->others.count++)
        file->others.first = file->read->input->line - 1;
    return PDB_OK;
}

static enum pdb_status read_line(struct dtrace *file, struct pdb_str line, struct pdb_error *err)
{
    if (line.len && is_frame(line))
        return read_frame(file, line, err);
    if (!file->entry.frames.count) {
        PDB_TRY(drop_key(file, err));
        if (!pdb_line_is_idle(pdb_str_trim(line)))
            pdb_buf_str(&file->key, line);
        return PDB_OK;
    }
    if (!line.len) /* between the kernel's stack and the user's */
        return PDB_OK;
    struct pdb_word last = pdb_last_word(line);
    int64_t count;
    if (pdb_str_contains(line, "- Distribution -") || !pdb_tracer_entry_count(last.text, &count))
        return pdb_fail(
            err, PDB_BAD_INPUT,
            "expected a frame, or the count() or sum() of the stack of line %zu, not %s",
            file->opened, pdb_text_quote(file->read->scratch, line));
    pdb_tracer_entry_key(&file->entry, pdb_str_slice(line, 0, line.len - last.width));
    return pdb_tracer_entry_finish(&file->entry, PDB_STR("samples"), count, err);
}

static enum pdb_status read_dtrace(struct pdb_read *read, struct pdb_error *err)
{
    struct dtrace file = {read, {read, {.arena = read->scratch}}, .key.arena = read->scratch};
    struct pdb_str line;
    PDB_TRY(pdb_peek_head(read->input, &line, err));
    do {
        PDB_TRY(pdb_input_line(read->input, &line, err));
        if (read_line(&file, line.ptr ? pdb_line_content(line) : PDB_STR(""), err) != PDB_OK)
            return pdb_error_prefix(err, "line %zu", read->input->line);
    } while (line.ptr);
    if (file.entry.frames.count)
        return pdb_fail(err, PDB_BAD_INPUT, "the stack of line %zu is cut off", file.opened);
    if (!file.opened)
        return pdb_fail(err, PDB_BAD_INPUT, "it has no stacks");
    pdb_note_lines(read, file.others, "lines that are part of no stack, and were passed over");
    return PDB_OK;
}

/* An indented frame with a count below it, or one that only DTrace would write so. */
static bool sniff_dtrace(struct pdb_read *read, struct pdb_str head)
{
    if (pdb_opens_json_object(head) || !pdb_is_text(head))
        return false;
    bool after_frame = false;
    for (struct pdb_str line; pdb_text_next_line(read->input, &head, &line);) {
        if (after_frame && pdb_tracer_entry_count(line, &(int64_t){0}))
            return true;
        struct pdb_word first = pdb_first_word(line);
        after_frame = first.width > first.text.len && is_native_frame(line);
        if (after_frame && first.width - first.text.len == FRAME_INDENT &&
            memchr(first.text.ptr, '`', first.text.len) && pdb_str_contains(line, "+0x"))
            return true;
    }
    return false;
}

const struct pdb_format pdb_format_dtrace = {"dtrace", sniff_dtrace, read_dtrace,
                                             .bare_counts = true};
