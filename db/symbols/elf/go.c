/* Go 1.18 and later, on little-endian 64-bit machines. The runtime's `moduledata` points to all
 * the tables. It has no symbol here, so it is found by its first two pointers. */
#include "db/base/bytes.h"
#include "db/symbols/elf/libdw.h"
#include "db/symbols/elf/sources.h"

enum { WORD = 8, HEADER_BYTES = 72, STEP_AT = 6, WORD_SIZE_AT = 7, NAMES_OFFSET_AT = 32 };
/* Words of moduledata. */
enum { NAMES = 1, UNITS = 4, FILES = 7, RUNS = 10, FUNCTIONS = 13, INDEX = 16, TEXT = 22 };
enum { MODULE_WORDS = 41 };
/* Bytes into a function's record. */
enum { NAME_AT = 4, FILE_RUNS_AT = 20, LINE_RUNS_AT = 24, RUN_COUNT_AT = 28, UNIT_AT = 32 };
enum { INLINE_RUNS = 2, INLINE_TREE = 3 };

/* An `_at` of 0 is a field that the version lacks. */
static const struct layout {
    uint32_t magic;
    size_t data_word, record_bytes, start_line_at;
    size_t call_bytes, call_name_at, call_site_at, call_start_line_at;
} layouts[] = {
    {0xfffffff0, 38, 40, 0, 20, 12, 16, 0}, /* 1.18 */
    {0xfffffff1, 40, 44, 36, 16, 4, 8, 12}, /* 1.20 */
};

struct module {
    const struct layout *layout;
    struct pdb_draft *draft;
    struct pdb_str names, units, files, runs, functions, index, data;
    uint64_t text, step, count;
    size_t budget; /* runs that may yet be read: functions can share them */
    bool failed;
};

/* The item of a run is a number, or PDB_NONE. */
struct function {
    struct pdb_arena *arena;
    uint64_t entry, end;
    uint32_t routine, unit, tree;
    struct pdb_code_spans files, lines, calls;
    struct pdb_map routines; /* by inlined call */
};

/* From there to the end of its section. */
static struct pdb_str bytes_at(const struct pdb_binary *binary, uint64_t address)
{
    for (size_t i = 0; i < binary->sections.count; i++) {
        const struct pdb_section *section = &binary->sections.at[i];
        uint64_t at = address - section->header.sh_addr;
        if (section->header.sh_flags & SHF_ALLOC && at < section->bytes.len)
            return pdb_str_slice(section->bytes, at, section->bytes.len);
    }
    return PDB_STR("");
}

/* A copy with its pointers filled in, which lld leaves to the loader. */
static char *relocated(struct pdb_arena *arena, const struct pdb_binary *binary,
                       const struct pdb_section *section)
{
    char *bytes = pdb_copy(arena, section->bytes.ptr, section->bytes.len, 1);
    const struct pdb_section *table = pdb_section_named(binary, ".rela.dyn");
    Elf_Data *data = table ? pdb_dw.elf_getdata(table->handle, NULL) : NULL;
    GElf_Rela entry;
    for (int i = 0; pdb_dw.gelf_getrela(data, i, &entry); i++) {
        uint64_t at = entry.r_offset - section->header.sh_addr;
        if (!GELF_R_SYM(entry.r_info) && at <= section->bytes.len - WORD)
            memcpy(bytes + at, &(uint64_t){htole64((uint64_t)entry.r_addend)}, WORD);
    }
    return bytes;
}

static uint64_t word(const char *words, size_t index)
{
    return pdb_load64(words + WORD * index);
}

static bool read_module(const struct pdb_binary *binary, const char *words, struct module *out)
{
    if (word(words, NAMES) - word(words, 0) > 2 * HEADER_BYTES)
        return false;
    struct pdb_str header = bytes_at(binary, word(words, 0));
    if (header.len < HEADER_BYTES || header.ptr[WORD_SIZE_AT] != WORD ||
        word(words, 0) + pdb_load64(header.ptr + NAMES_OFFSET_AT) != word(words, NAMES))
        return false;
    for (const struct layout *layout = layouts; layout < layouts + PDB_COUNT(layouts); layout++)
        if (pdb_load32(header.ptr) == layout->magic)
            *out = (struct module){
                layout,
                out->draft,
                bytes_at(binary, word(words, NAMES)),
                bytes_at(binary, word(words, UNITS)),
                bytes_at(binary, word(words, FILES)),
                bytes_at(binary, word(words, RUNS)),
                bytes_at(binary, word(words, FUNCTIONS)),
                bytes_at(binary, word(words, INDEX)),
                bytes_at(binary, word(words, layout->data_word)),
                .text = word(words, TEXT),
                .step = (uint8_t)header.ptr[STEP_AT],
                .count = word(header.ptr, 1),
                .budget = binary->bytes.len,
            };
    return out->layout != NULL;
}

static bool find_module(struct pdb_arena *arena, const struct pdb_binary *binary,
                        struct module *out)
{
    static const char *const homes[] = {".go.module", ".noptrdata"};
    for (size_t i = 0; i < PDB_COUNT(homes); i++) {
        const struct pdb_section *section = pdb_section_named(binary, homes[i]);
        if (!section || section->bytes.len < (size_t)MODULE_WORDS * WORD)
            continue;
        const char *bytes = relocated(arena, binary, section);
        for (size_t at = 0; at + (size_t)MODULE_WORDS * WORD <= section->bytes.len; at += WORD)
            if (read_module(binary, bytes + at, out))
                return true;
    }
    return false;
}

static uint32_t number_at(struct module *module, struct pdb_str table, uint64_t at)
{
    module->failed |= at + sizeof(uint32_t) > table.len;
    return module->failed ? 0 : pdb_load32(table.ptr + at);
}

static int32_t line_at(struct module *module, struct pdb_str table, uint64_t record, size_t field)
{
    uint32_t line = field ? number_at(module, table, record + field) : 0;
    return line <= INT32_MAX ? (int32_t)line : 0;
}

static uint32_t string_at(struct module *module, struct pdb_str table, uint32_t at)
{
    module->failed |= at >= table.len || !memchr(table.ptr + at, 0, table.len - at);
    return module->failed ? PDB_NONE : pdb_draft_string(module->draft, table.ptr + at);
}

/* Pairs of a change in the value, which starts at -1, and the instructions that it holds for. */
static struct pdb_code_spans read_runs(struct module *module, const struct function *function,
                                       uint32_t at)
{
    struct pdb_code_spans runs = {0};
    struct pdb_reader in = pdb_reader_of(module->runs);
    pdb_read_bytes(&in, at);
    struct pdb_code_span run = {0, function->entry, PDB_NONE};
    while (at && !module->failed && run.high < function->end) {
        int64_t change = pdb_read_signed(&in);
        if (!change && runs.count)
            break;
        run.item += (uint32_t)change;
        run.low = run.high;
        uint64_t size = pdb_read_varint(&in) * module->step;
        run.high += PDB_MIN(size, function->end - run.low);
        module->failed |= in.failed || !module->budget--;
        PDB_PUSH(function->arena, runs, run);
    }
    return runs;
}

static uint32_t value_at(const struct pdb_code_spans *runs, uint64_t address)
{
    size_t low = 0, high = runs->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (runs->at[middle].high <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < runs->count ? runs->at[low].item : PDB_NONE;
}

static struct pdb_line place_at(struct module *module, const struct function *function,
                                uint64_t address)
{
    uint32_t file = value_at(&function->files, address), line = value_at(&function->lines, address);
    if (file != PDB_NONE)
        file = number_at(module, module->units, 4 * ((uint64_t)function->unit + file));
    return (struct pdb_line){file == PDB_NONE ? file : string_at(module, module->files, file),
                             line <= INT32_MAX ? (int32_t)line : 0};
}

/* An inlined call names an instruction that stands for the place it was made from. */
static uint32_t routine_of(struct module *module, struct function *function, uint32_t call,
                           size_t depth)
{
    const struct layout *layout = module->layout;
    module->failed |= depth > PDB_MOST_INLINED;
    if (call == PDB_NONE || function->tree == PDB_NONE || module->failed)
        return function->routine;
    uint32_t id = pdb_map_get(&function->routines, call);
    if (id != PDB_NONE)
        return id;
    uint64_t at = function->tree + (uint64_t)call * layout->call_bytes;
    uint64_t site = function->entry + number_at(module, module->data, at + layout->call_site_at);
    struct pdb_routine routine = {
        .caller = routine_of(module, function, value_at(&function->calls, site), depth + 1)};
    routine.name = string_at(module, module->names,
                             number_at(module, module->data, at + layout->call_name_at));
    routine.start_line = line_at(module, module->data, at, layout->call_start_line_at);
    routine.call = place_at(module, function, site);
    id = pdb_draft_routine(module->draft, routine);
    return *pdb_map_slot(function->arena, &function->routines, call) = id;
}

/* A record ends with its counts of lists of runs and of other data, and their offsets follow. */
static void read_record(struct module *module, struct function *function, uint64_t at)
{
    struct pdb_str table = module->functions;
    uint64_t lists = at + module->layout->record_bytes;
    uint64_t runs = number_at(module, table, at + RUN_COUNT_AT);
    uint32_t others = number_at(module, table, lists - 4) >> 24;
    struct pdb_routine routine = {
        string_at(module, module->names, number_at(module, table, at + NAME_AT)),
        0,
        PDB_NONE,
        {PDB_NONE}};
    routine.start_line = line_at(module, table, at, module->layout->start_line_at);
    function->routine = pdb_draft_routine(module->draft, routine);
    function->unit = number_at(module, table, at + UNIT_AT);
    function->files = read_runs(module, function, number_at(module, table, at + FILE_RUNS_AT));
    function->lines = read_runs(module, function, number_at(module, table, at + LINE_RUNS_AT));
    if (runs <= INLINE_RUNS || others <= INLINE_TREE)
        return;
    function->tree = number_at(module, table, lists + 4 * (runs + INLINE_TREE));
    function->calls =
        read_runs(module, function, number_at(module, table, lists + (uint64_t)4 * INLINE_RUNS));
}

static void add_function(struct module *module, struct function *function)
{
    struct pdb_draft *draft = module->draft;
    const struct pdb_code_spans *files = &function->files, *lines = &function->lines;
    uint64_t low = function->entry;
    for (size_t file = 0, line = 0; file < files->count && line < lines->count;) {
        uint64_t high = PDB_MIN(files->at[file].high, lines->at[line].high);
        pdb_draft_line(draft, low, high, place_at(module, function, low));
        file += files->at[file].high == high;
        line += lines->at[line].high == high;
        low = high;
    }
    /* It ends with its lines: what follows may be C, which the table passes over. */
    pdb_draft_span(draft, &draft->scopes, function->entry, low, function->routine);
    for (size_t i = 0; i < function->calls.count; i++) {
        struct pdb_code_span run = function->calls.at[i];
        pdb_draft_span(draft, &draft->scopes, run.low, run.high,
                       routine_of(module, function, run.item, 0));
    }
}

enum pdb_status pdb_read_go_tables(const struct pdb_binary *binary, struct pdb_draft *draft,
                                   struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(draft->arena);
    struct module module = {.draft = draft};
    if (!find_module(scratch, binary, &module))
        return PDB_OK;
    for (uint64_t i = 0; i < module.count && !module.failed; i++) {
        pdb_arena_reset(scratch);
        struct function function = {scratch, .tree = PDB_NONE};
        function.entry = module.text + number_at(&module, module.index, 8 * i);
        function.end = module.text + number_at(&module, module.index, 8 * i + 8);
        read_record(&module, &function, number_at(&module, module.index, 8 * i + 4));
        add_function(&module, &function);
    }
    return module.failed
               ? pdb_fail(err, PDB_BAD_INPUT,
                          "the ELF file is damaged: Go's table of functions cannot be read")
               : PDB_OK;
}
