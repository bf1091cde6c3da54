#include "db/formats/perf/places.h"

#include <libiberty/demangle.h>
#include <stdlib.h>

#include "db/formats/common/words.h"
#include "db/formats/perf/child.h"
#include "db/symbols/elf/extract.h"

struct mark {
    uint32_t level, frame;
};

struct module {
    const char *file; /* the build that was recorded */
    bool is_there, has_lines;
    struct pdb_str build_key;
    struct pdb_segments mappings;
    PDB_VEC(struct mark) marks;
};

struct pdb_perf_places {
    struct pdb_read *read;
    const char *input;
    int copy;
    struct pdb_str build_ids; /* lines of "ID PATH"; `.ptr` is NULL until perf has been asked */
    struct pdb_intern paths;
    PDB_VEC(struct module) modules; /* by path */
};

struct pdb_perf_places *pdb_perf_places_new(struct pdb_read *read, const char *input, int copy)
{
    return pdb_copy(read->scratch, &(struct pdb_perf_places){read, input, copy}, 1,
                    sizeof(struct pdb_perf_places));
}

struct pdb_str pdb_perf_places_build_id(struct pdb_perf_places *places, struct pdb_str path)
{
    const char *const arguments[] = {"perf", "buildid-list", places->input, NULL};
    struct pdb_read *read = places->read;
    struct pdb_child *perf;
    struct pdb_error ignored;
    if (!places->build_ids.ptr &&
        (pdb_child_start(read->scratch, arguments, places->copy, &perf, &ignored) != PDB_OK ||
         pdb_input_all(pdb_child_output(perf, read->options->limits.size), &places->build_ids,
                       &ignored) != PDB_OK))
        places->build_ids = PDB_STR("");
    for (struct pdb_str rest = places->build_ids, line; pdb_str_next(&rest, '\n', &line);) {
        struct pdb_str id = pdb_take_word(&line).text;
        if (id.len > 2 && pdb_str_equal(pdb_str_trim(line), path))
            return id;
    }
    return PDB_STR("");
}

static struct module module_at(struct pdb_arena *arena, const char *file)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct module module = {file};
    struct pdb_binary binary;
    struct pdb_error ignored;
    if (pdb_binary_open(holder, file, &binary, &ignored) == PDB_OK)
        module = (struct module){file, true, binary.has_dwarf,
                                 pdb_build_key(arena, pdb_str_copy(arena, binary.build_id))};
    pdb_arena_free(holder);
    return module;
}

/* A binary that has been rebuilt since has other lines. perf keeps the one that it recorded. */
static void find_recorded_build(struct pdb_perf_places *places, struct module *module)
{
    struct pdb_arena *arena = places->read->scratch;
    struct pdb_str id = pdb_perf_places_build_id(places, pdb_str_of(module->file));
    if (!id.len || pdb_str_equal(pdb_build_key(arena, id), module->build_key))
        return;
    *module = module_at(arena, pdb_format(arena, "%.*s/.debug/.build-id/%.2s/%.*s/elf",
                                          PDB_FMT(pdb_str_of(getenv("HOME"))), id.ptr,
                                          (int)id.len - 2, id.ptr + 2)
                                   .ptr);
}

uint32_t pdb_perf_places_module(struct pdb_perf_places *places, struct pdb_str path)
{
    struct pdb_arena *arena = places->read->scratch;
    if (!pdb_str_starts(path, "/"))
        return PDB_NONE;
    uint32_t id = pdb_intern(arena, &places->paths, path);
    if (id == places->modules.count) {
        const char *file = places->paths.keys.at[id].ptr;
        struct module module = module_at(arena, file);
        if (module.has_lines || !module.is_there)
            find_recorded_build(places, &module);
        PDB_PUSH(arena, places->modules, module);
    }
    return id;
}

/* "PERF_RECORD_MMAP2 7/7: [0x55aa6c13a000(0x1000) @ 0x1000 fe:00 99 35]: r-xp /bin/app" */
void pdb_perf_places_map(struct pdb_perf_places *places, struct pdb_str line)
{
    struct pdb_buf text = {.arena = pdb_arena_child(places->read->scratch)};
    pdb_buf_str(&text, line);
    char *at = strstr(text.ptr, "PERF_RECORD_MMAP");
    at = at ? strchr(at, '[') : NULL;
    const char *offset = at ? strstr(at, ") @ ") : NULL, *path = offset ? strstr(at, " /") : NULL;
    uint32_t id = path ? pdb_perf_places_module(places, pdb_str_of(path + 1)) : PDB_NONE;
    if (id != PDB_NONE) {
        struct pdb_segment mapping = {.offset = strtoull(offset + strlen(") @ "), NULL, 16)};
        mapping.address = strtoull(at + 1, &at, 16);
        mapping.size = strtoull(at + 1, NULL, 16);
        PDB_PUSH(places->read->scratch, places->modules.at[id].mappings, mapping);
    }
    pdb_arena_free(text.arena);
}

uint64_t pdb_perf_places_offset(const struct pdb_perf_places *places, uint32_t module,
                                uint64_t address)
{
    const struct module *known = &places->modules.at[module];
    for (size_t i = known->mappings.count; i-- > 0;)
        if (address - known->mappings.at[i].address < known->mappings.at[i].size)
            return address - known->mappings.at[i].address + known->mappings.at[i].offset;
    return 0;
}

/* Until they are filled in, its address and line keep the frame apart from its twins. */
enum pdb_status pdb_perf_places_mark(struct pdb_perf_places *places, uint32_t module,
                                     uint64_t offset, uint32_t level, uint32_t *frame,
                                     struct pdb_error *err)
{
    struct pdb_builder *builder = places->read->builder;
    if (!offset || !places->modules.at[module].has_lines)
        return PDB_OK;
    struct pdb_frame marked = builder->profile.frames.at[*frame];
    size_t known = builder->profile.frames.count;
    marked.address = offset;
    marked.line = (int32_t)level;
    PDB_TRY(pdb_builder_frame(builder, marked, frame, err));
    if (*frame == known)
        PDB_PUSH(places->read->scratch, places->modules.at[module].marks,
                 (struct mark){level, *frame});
    return PDB_OK;
}

/* perf prints a name demangled, or without its scope. */
static bool may_be_called(struct pdb_arena *arena, struct pdb_str symbol, struct pdb_str name)
{
    char *plain = cplus_demangle(symbol.ptr, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    pdb_arena_defer(arena, free, plain);
    return pdb_str_contains(plain ? pdb_str_of(plain) : symbol, name.ptr);
}

static enum pdb_status fill_module(struct pdb_builder *builder, struct pdb_arena *arena,
                                   const struct module *module, struct pdb_error *err)
{
    struct pdb_offsets offsets = {0};
    for (size_t i = 0; i < module->marks.count; i++) {
        struct pdb_frame *frame = &builder->profile.frames.at[module->marks.at[i].frame];
        PDB_PUSH(arena, offsets, frame->address);
        frame->address = 0;
        frame->line = 0;
    }
    struct pdb_binary binary;
    struct pdb_symbol_table table;
    struct pdb_inlining *found = PDB_RAW_ARRAY(arena, struct pdb_inlining, offsets.count);
    PDB_TRY(pdb_binary_open(arena, module->file, &binary, err));
    PDB_TRY(pdb_extract_symbols(arena, &binary, &offsets, &table, err));
    PDB_TRY(pdb_symbols_look_up(arena, &table, &offsets, found, err));
    for (size_t i = 0; i < module->marks.count; i++) {
        struct mark mark = module->marks.at[i];
        struct pdb_frame *frame = &builder->profile.frames.at[mark.frame];
        const struct pdb_frame *place =
            mark.level < found[i].count ? &found[i].at[mark.level] : NULL;
        /* Where perf gave no module, the name must show that this is the one. */
        if (place && place->line &&
            (frame->module.len || may_be_called(arena, place->name, frame->name))) {
            frame->file = pdb_builder_str(builder, place->file);
            frame->line = place->line;
        }
    }
    return PDB_OK;
}

enum pdb_status pdb_perf_places_fill(struct pdb_perf_places *places, struct pdb_error *err)
{
    struct pdb_arena *arena = pdb_arena_child(places->read->scratch);
    for (size_t i = 0; i < places->modules.count; i++) {
        const struct module *module = &places->modules.at[i];
        if (!module->marks.count)
            continue;
        enum pdb_status status = fill_module(places->read->builder, arena, module, err);
        if (status == PDB_BAD_INPUT) {
            pdb_builder_note(places->read->builder, "%s has no source lines, since %s",
                             places->paths.keys.at[i].ptr, err->message);
            *err = (struct pdb_error){0};
        } else if (status != PDB_OK) {
            return status;
        }
        pdb_arena_reset(arena);
    }
    return PDB_OK;
}
