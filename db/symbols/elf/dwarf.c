#include "db/symbols/elf/libdw.h"
#include "db/symbols/elf/sources.h"

enum { MOST_NESTED = 1024 };

struct reader {
    const struct pdb_binary *binary;
    struct pdb_draft *draft;
    struct pdb_map symbols; /* names, by address */
    /* Of the present unit: */
    struct pdb_arena *scratch;
    struct pdb_code_spans ranges, own_ranges; /* the unit's, and the present entry's */
    const char *folder;
    Dwarf_Files *files;
    struct pdb_map paths; /* strings, by libdw's pointer */
};

static enum pdb_status damaged(struct pdb_error *err)
{
    return pdb_fail(err, PDB_BAD_INPUT, "the ELF file is damaged: its DWARF cannot be read: %s",
                    pdb_dw.dwarf_errmsg(-1));
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return pdb_dw.dwarf_formstring(pdb_dw.dwarf_attr_integrate(die, name, &attribute));
}

/* 0 if there is none. */
static int32_t number_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    return pdb_dw.dwarf_formudata(attribute, &number) == 0 && number <= INT32_MAX ? (int32_t)number
                                                                                  : 0;
}

static uint32_t path_of(struct reader *reader, const char *path)
{
    if (!path)
        return PDB_NONE;
    uint32_t *string = pdb_map_slot(reader->scratch, &reader->paths, (uintptr_t)path);
    if (*string == PDB_NONE && *path != '/' && reader->folder && strcmp(reader->folder, ".") != 0)
        path = pdb_format(reader->scratch, "%s/%s", reader->folder, path).ptr;
    return *string == PDB_NONE ? *string = pdb_draft_string(reader->draft, path) : *string;
}

/* Without those of code that the linker has discarded. */
static enum pdb_status read_ranges(struct reader *reader, Dwarf_Die *die,
                                   struct pdb_code_spans *out, struct pdb_error *err)
{
    Dwarf_Addr base, low, high;
    ptrdiff_t at = 0;
    out->count = 0;
    while ((at = pdb_dw.dwarf_ranges(die, at, &base, &low, &high)) > 0)
        if (low < high && pdb_is_code(reader->binary, low))
            PDB_PUSH(reader->scratch, *out, (struct pdb_code_span){low, high});
    return at < 0 ? damaged(err) : PDB_OK;
}

/* A static function or a lambda has no mangled name here, but its symbol has: with its scope. */
static uint32_t name_of(struct reader *reader, Dwarf_Die *die, bool inlined)
{
    struct pdb_draft *draft = reader->draft;
    const char *name = text_of(die, DW_AT_linkage_name);
    if (name || (name = text_of(die, DW_AT_MIPS_linkage_name)))
        return pdb_draft_string(draft, name);
    uint32_t symbol =
        inlined ? PDB_NONE : pdb_map_get(&reader->symbols, reader->own_ranges.at[0].low);
    name = text_of(die, DW_AT_name);
    return !name || (symbol != PDB_NONE && pdb_str_starts(draft->strings.keys.at[symbol], "_Z"))
               ? symbol
               : pdb_draft_string(draft, name);
}

/* `*routine` is its caller, or PDB_NONE. It becomes the new one, or PDB_NONE if that has no code.
 */
static enum pdb_status add_routine(struct reader *reader, Dwarf_Die *die, uint32_t *routine,
                                   struct pdb_error *err)
{
    struct pdb_routine added = {.caller = *routine, .call.file = PDB_NONE};
    Dwarf_Attribute attribute;
    *routine = PDB_NONE;
    PDB_TRY(read_ranges(reader, die, &reader->own_ranges, err));
    if (!reader->own_ranges.count)
        return PDB_OK;
    added.name = name_of(reader, die, added.caller != PDB_NONE);
    added.start_line = number_of(pdb_dw.dwarf_attr_integrate(die, DW_AT_decl_line, &attribute));
    if (added.caller != PDB_NONE && pdb_dw.dwarf_attr(die, DW_AT_call_file, &attribute)) {
        size_t file = (size_t)number_of(&attribute);
        added.call.file = path_of(reader, pdb_dw.dwarf_filesrc(reader->files, file, NULL, NULL));
        added.call.line = number_of(pdb_dw.dwarf_attr(die, DW_AT_call_line, &attribute));
    }
    *routine = pdb_draft_routine(reader->draft, added);
    for (size_t i = 0; i < reader->own_ranges.count; i++)
        pdb_draft_span(reader->draft, &reader->draft->scopes, reader->own_ranges.at[i].low,
                       reader->own_ranges.at[i].high, *routine);
    return PDB_OK;
}

static enum pdb_status read_children(struct reader *reader, Dwarf_Die *parent, uint32_t caller,
                                     size_t depth, struct pdb_error *err)
{
    if (depth > MOST_NESTED)
        return pdb_fail(err, PDB_BAD_INPUT, "the ELF file is damaged: its DWARF nests too deeply");
    Dwarf_Die die;
    int end = pdb_dw.dwarf_child(parent, &die);
    for (; !end; end = pdb_dw.dwarf_siblingof(&die, &die)) {
        int tag = pdb_dw.dwarf_tag(&die);
        uint32_t routine = tag == DW_TAG_subprogram ? PDB_NONE : caller;
        if (tag == DW_TAG_invalid)
            return damaged(err);
        if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && caller != PDB_NONE))
            PDB_TRY(add_routine(reader, &die, &routine, err));
        PDB_TRY(read_children(reader, &die, routine, depth + 1, err));
    }
    return end < 0 ? damaged(err) : PDB_OK;
}

/* Rows come by address. Those outside the unit's ranges are of discarded code. */
static void add_lines(struct reader *reader, Dwarf_Lines *lines, size_t count)
{
    const struct pdb_code_span *range = reader->ranges.at, *end = range + reader->ranges.count;
    for (size_t i = 0; i + 1 < count; i++) {
        Dwarf_Line *row = pdb_dw.dwarf_onesrcline(lines, i);
        Dwarf_Addr low = 0, high = 0;
        bool ends = false;
        int line = 0;
        pdb_dw.dwarf_lineaddr(row, &low);
        pdb_dw.dwarf_lineaddr(pdb_dw.dwarf_onesrcline(lines, i + 1), &high);
        pdb_dw.dwarf_lineendsequence(row, &ends);
        pdb_dw.dwarf_lineno(row, &line);
        while (range < end && range->high <= low)
            range++;
        if (ends || low >= high || range == end || low < range->low)
            continue;
        while (range + 1 < end && range->high < high && range[1].low <= range->high)
            range++;
        uint32_t file = path_of(reader, pdb_dw.dwarf_linesrc(row, NULL, NULL));
        pdb_draft_line(reader->draft, low, PDB_MIN(high, range->high),
                       (struct pdb_line){file, PDB_MAX(line, 0)});
    }
}

static int compare_spans(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PDB_ORDER(((const struct pdb_code_span *)a)->low,
                     ((const struct pdb_code_span *)b)->low);
}

static bool has_any(const struct pdb_code_spans *ranges, const struct pdb_offsets *wanted)
{
    for (size_t i = 0; i < ranges->count; i++) {
        size_t low = 0, high = wanted->count;
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (wanted->at[middle] < ranges->at[i].low)
                low = middle + 1;
            else
                high = middle;
        }
        if (low < wanted->count && wanted->at[low] < ranges->at[i].high)
            return true;
    }
    return false;
}

/* With split DWARF, `entries` is in a file of its own. */
static enum pdb_status read_unit(struct reader *reader, Dwarf_Die *unit, Dwarf_Die *entries,
                                 const struct pdb_offsets *wanted, struct pdb_error *err)
{
    pdb_arena_reset(reader->scratch);
    *reader = (struct reader){reader->binary, reader->draft, reader->symbols, reader->scratch};
    PDB_TRY(read_ranges(reader, unit, &reader->ranges, err));
    if (!reader->ranges.count || (wanted && !has_any(&reader->ranges, wanted)))
        return PDB_OK;
    pdb_sort(reader->ranges.at, reader->ranges.count, sizeof *reader->ranges.at, compare_spans,
             NULL);
    reader->folder = text_of(unit, DW_AT_comp_dir);
    Dwarf_Attribute attribute;
    if (pdb_dw.dwarf_attr(unit, DW_AT_stmt_list, &attribute)) {
        Dwarf_Lines *lines;
        size_t count;
        if (pdb_dw.dwarf_getsrclines(unit, &lines, &count) != 0 ||
            pdb_dw.dwarf_getsrcfiles(unit, &reader->files, NULL) != 0)
            return damaged(err);
        add_lines(reader, lines, count);
    }
    return read_children(reader, entries, PDB_NONE, 0, err);
}

/* dwz moves what files share to another, which libdw finds by its name alone. */
static enum pdb_status check_shared_file(Dwarf *dwarf, struct pdb_error *err)
{
    const char *name;
    const void *wanted, *found;
    ssize_t size = pdb_dw.dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &wanted);
    Dwarf *shared = size > 0 ? pdb_dw.dwarf_getalt(dwarf) : NULL;
    if (shared && (pdb_dw.dwelf_elf_gnu_build_id(pdb_dw.dwarf_getelf(shared), &found) != size ||
                   memcmp(wanted, found, (size_t)size) != 0))
        return pdb_fail(err, PDB_BAD_INPUT, "part of its DWARF is in %s, which is of another build",
                        name);
    return PDB_OK;
}

static void end_dwarf(void *dwarf)
{
    pdb_dw.dwarf_end(dwarf);
}

enum pdb_status pdb_read_dwarf(const struct pdb_binary *binary, const struct pdb_offsets *wanted,
                               struct pdb_draft *draft, struct pdb_error *err)
{
    struct pdb_arena *arena = pdb_arena_child(draft->arena);
    struct reader reader = {binary, draft, .scratch = pdb_arena_child(arena)};
    Dwarf *dwarf = pdb_dw.dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
    if (!dwarf)
        return damaged(err);
    pdb_arena_defer(arena, end_dwarf, dwarf);
    PDB_TRY(check_shared_file(dwarf, err));
    for (size_t i = 0; i < draft->symbols.count; i++)
        *pdb_map_slot(arena, &reader.symbols, draft->symbols.at[i].low) =
            draft->routines.at[draft->symbols.at[i].item].name;
    Dwarf_CU *at = NULL;
    Dwarf_Die unit, split;
    uint8_t type;
    int end;
    while (!(end = pdb_dw.dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, &split))) {
        if (!unit.addr)
            return pdb_fail(err, PDB_BAD_INPUT,
                            "the ELF file is damaged: its DWARF has a unit of no known kind");
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            PDB_TRY(read_unit(&reader, &unit, split.addr ? &split : &unit, wanted, err));
    }
    PDB_TRY(end < 0 ? damaged(err) : PDB_OK);
    pdb_arena_free(arena);
    return PDB_OK;
}
