/* The maps that bpftrace prints. A stack is a line for each frame, indented, leaf first:
 *
 *     @name[key,
 *         work+12
 *         main+40
 *     , key]: 3
 */
#include "db/formats/tracer/entry.h"

/* An entry of one line. It counts if its map has stacks elsewhere, and then its own was empty. */
struct flat {
    struct pdb_str map, keys;
    int64_t count;
    size_t line;
};

struct bpftrace {
    struct pdb_read *read;
    struct pdb_tracer_entry entry;
    struct pdb_intern maps; /* those with stacks */
    struct pdb_str map;     /* of the entry in hand; `.ptr` is NULL between entries */
    size_t opened;          /* its line */
    size_t first_depth;     /* of its first stack */
    PDB_VEC(struct flat) flats;
    struct pdb_line_tally others;
};

/* Takes "@name[" off the front of a line. */
static bool take_map(struct pdb_str *line, struct pdb_str *map)
{
    struct pdb_str rest = *line;
    if (!pdb_take_prefix(&rest, "@") || !memchr(rest.ptr, '[', rest.len))
        return false;
    pdb_str_next(&rest, '[', map);
    if (!map->len)
        *map = PDB_STR("samples");
    if (!pdb_made_of(*map, "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        return false;
    *line = rest;
    return true;
}

/* Takes "]: VALUE" off the end of a line. */
static bool take_value(struct pdb_str *line, struct pdb_str *value)
{
    for (size_t end = line->len; end >= 2; end--) {
        if (line->ptr[end - 2] == ']' && line->ptr[end - 1] == ':') {
            *value = pdb_str_slice(*line, end, line->len);
            line->len = end - 2;
            return true;
        }
    }
    return false;
}

static void add_keys(struct pdb_tracer_entry *entry, struct pdb_str keys)
{
    for (struct pdb_str key; pdb_str_next(&keys, ',', &key);)
        pdb_tracer_entry_key(entry, key);
}

/* "work+12"; or in the mode `perf`, after a tab, "4011c0 work+12 (/bin/app)". */
static enum pdb_status read_frame(struct bpftrace *file, struct pdb_str line, struct pdb_error *err)
{
    struct pdb_str symbol = pdb_str_trim(line), rest = symbol, module = {0};
    if (line.ptr[0] == '\t' && pdb_made_of(pdb_take_word(&rest).text, "0123456789abcdef") &&
        rest.len) {
        symbol = pdb_str_trim(rest);
        const char *open = memmem(symbol.ptr, symbol.len, " (/", 3);
        open = open ? open : memmem(symbol.ptr, symbol.len, " ([", 3);
        if (open && pdb_ends_in(symbol, ')')) {
            module = pdb_str_slice(symbol, (size_t)(open - symbol.ptr) + 2, symbol.len - 1);
            symbol.len = (size_t)(open - symbol.ptr);
        }
    }
    return pdb_tracer_entry_frame(&file->entry, symbol,
                                  pdb_str_is(module, "[unknown]") ? PDB_STR("") : module, err);
}

static bool enters_kernel(const struct pdb_frame *frame)
{
    static const char *const entries[] = {"entry_SYS", "asm_", "ret_from_", "el0_", "el0t_"};
    for (size_t i = 0; i < PDB_COUNT(entries); i++)
        if (pdb_str_starts(frame->name, entries[i]))
            return true;
    return frame->address >> 63;
}

/* In @[kstack, ustack] the second stack calls the first. @[ustack, kstack] is turned into that. */
static void order_stacks(struct bpftrace *file)
{
    const struct pdb_frame *known = file->read->builder->profile.frames.at;
    uint32_t *frames = file->entry.frames.at;
    size_t all = file->entry.frames.count, first = file->first_depth;
    if (all == first || !enters_kernel(&known[frames[all - 1]]))
        return;
    pdb_reverse_frames(frames, all);
    pdb_reverse_frames(frames, all - first);
    pdb_reverse_frames(frames + all - first, first);
}

static enum pdb_status continue_entry(struct bpftrace *file, struct pdb_str line,
                                      struct pdb_error *err)
{
    struct pdb_str value;
    int64_t count;
    if (pdb_is_blank(line.ptr[0]))
        return read_frame(file, line, err);
    if (line.ptr[0] != ',' && line.ptr[0] != ']')
        return pdb_fail(err, PDB_BAD_INPUT, "expected a frame, or the end of the entry of line %zu",
                        file->opened);
    if (!file->first_depth)
        file->first_depth = file->entry.frames.count;
    bool ends = take_value(&line, &value);
    add_keys(&file->entry, line);
    if (!ends)
        return PDB_OK;
    if (!pdb_tracer_entry_count(value, &count))
        return pdb_fail(err, PDB_BAD_INPUT,
                        "expected a whole number after the stack; use count() or sum(), not hist() "
                        "or stats()");
    order_stacks(file);
    struct pdb_str map = file->map;
    file->map.ptr = NULL;
    return pdb_tracer_entry_finish(&file->entry, map, count, err);
}

static void start_entry(struct bpftrace *file, struct pdb_str line)
{
    struct pdb_arena *scratch = file->read->scratch;
    struct pdb_str map, value;
    int64_t count;
    if (!take_map(&line, &map)) {
        if (!pdb_str_starts(line, "Attach") && !pdb_str_is(line, "^C") && !pdb_line_is_idle(line))
            pdb_tally_line(file->read, &file->others);
    } else if (!take_value(&line, &value)) {
        uint32_t id = pdb_intern(scratch, &file->maps, map);
        file->map = file->maps.keys.at[id];
        file->opened = file->read->input->line;
        file->first_depth = 0;
        add_keys(&file->entry, line);
    } else if (pdb_tracer_entry_count(value, &count)) {
        PDB_PUSH(scratch, file->flats,
                 (struct flat){pdb_str_copy(scratch, map), pdb_str_copy(scratch, line), count,
                               file->read->input->line});
    } else {
        pdb_tally_line(file->read, &file->others);
    }
}

static enum pdb_status add_flats(struct bpftrace *file, struct pdb_error *err)
{
    for (size_t i = 0; i < file->flats.count; i++) {
        const struct flat *flat = &file->flats.at[i];
        if (pdb_intern_find(&file->maps, flat->map) != PDB_NONE) {
            add_keys(&file->entry, flat->keys);
            if (pdb_tracer_entry_finish(&file->entry, flat->map, flat->count, err) != PDB_OK)
                return pdb_error_prefix(err, "line %zu", flat->line);
        } else if (!file->others.count++ || flat->line < file->others.first) {
            file->others.first = flat->line;
        }
    }
    return PDB_OK;
}

static enum pdb_status read_bpftrace(struct pdb_read *read, struct pdb_error *err)
{
    struct bpftrace file = {read, {read, {.arena = read->scratch}}};
    struct pdb_str line;
    PDB_TRY(pdb_peek_head(read->input, &line, err));
    for (;;) {
        PDB_TRY(pdb_input_line(read->input, &line, err));
        if (!line.ptr)
            break;
        line = pdb_line_content(line);
        if (line.len && !file.map.ptr)
            start_entry(&file, line);
        else if (line.len && continue_entry(&file, line, err) != PDB_OK)
            return pdb_error_prefix(err, "line %zu", read->input->line);
    }
    if (file.map.ptr)
        return pdb_fail(err, PDB_BAD_INPUT, "the entry of line %zu is cut off", file.opened);
    if (!file.maps.keys.count)
        return pdb_fail(err, PDB_BAD_INPUT, "it has no map with a kstack or ustack in its key");
    if (file.maps.keys.count > 1 && (read->options->as_type.len || read->options->hz > 0))
        return pdb_fail(err, PDB_BAD_INPUT,
                        "it has %zu maps of stacks, which one type or rate would add together",
                        file.maps.keys.count);
    PDB_TRY(add_flats(&file, err));
    pdb_note_lines(read, file.others, "lines that are in no map of stacks, and were passed over");
    return PDB_OK;
}

static bool sniff_bpftrace(struct pdb_read *read, struct pdb_str head)
{
    if (pdb_opens_json_object(head) || !pdb_is_text(head))
        return false;
    for (struct pdb_str line, map; pdb_text_next_line(read->input, &head, &line);)
        if (take_map(&line, &map) && (!line.len || pdb_ends_in(line, ',')))
            return true;
    return false;
}

const struct pdb_format pdb_format_bpftrace = {"bpftrace", sniff_bpftrace, read_bpftrace,
                                               .bare_counts = true};
