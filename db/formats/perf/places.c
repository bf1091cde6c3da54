#include "db/formats/perf/places.h"

#include <inttypes.h>
#include <stdlib.h>

#include "db/formats/common/words.h"
#include "db/formats/perf/child.h"
#include "db/formats/perf/elf_file.h"
#include "db/formats/perf/line.h"

struct mark {
    uint64_t address;
    uint32_t level, frame;
};

struct levels {
    struct pdb_frame *at;
    size_t count, capacity;
};

struct module {
    const char *file; /* the build that was recorded */
    struct pdb_elf elf;
    PDB_VEC(struct pdb_segment) mappings;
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

/* A binary that has been rebuilt since has other lines. perf keeps the one that it recorded. */
static void find_recorded_build(struct pdb_perf_places *places, struct module *module)
{
    struct pdb_arena *arena = places->read->scratch;
    struct pdb_str id = pdb_perf_places_build_id(places, pdb_str_of(module->file));
    if (!id.len || (module->elf.build_id.len && pdb_str_starts(id, module->elf.build_id.ptr)))
        return;
    module->file =
        pdb_format(arena, "%.*s/.debug/.build-id/%.2s/%.*s/elf",
                   PDB_FMT(pdb_str_of(getenv("HOME"))), id.ptr, (int)id.len - 2, id.ptr + 2)
            .ptr;
    module->elf = pdb_elf_read(arena, module->file);
}

uint32_t pdb_perf_places_module(struct pdb_perf_places *places, struct pdb_str path)
{
    struct pdb_arena *arena = places->read->scratch;
    if (!pdb_str_starts(path, "/"))
        return PDB_NONE;
    uint32_t id = pdb_intern(arena, &places->paths, path);
    if (id == places->modules.count) {
        const char *file = places->paths.keys.at[id].ptr;
        struct module module = {file, pdb_elf_read(arena, file)};
        if (module.elf.has_lines || !module.elf.segments.count)
            find_recorded_build(places, &module);
        PDB_PUSH(arena, places->modules, module);
    }
    return places->modules.at[id].elf.has_lines ? id : PDB_NONE;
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
    return UINT64_MAX;
}

/* Until they are filled in, its address and line keep the frame apart from its twins. */
enum pdb_status pdb_perf_places_mark(struct pdb_perf_places *places, uint32_t module,
                                     uint64_t offset, uint32_t level, uint32_t *frame,
                                     struct pdb_error *err)
{
    struct pdb_builder *builder = places->read->builder;
    struct pdb_frame marked = builder->profile.frames.at[*frame];
    size_t known = builder->profile.frames.count;
    marked.address = pdb_elf_address(&places->modules.at[module].elf, offset);
    marked.line = (int32_t)level;
    if (!marked.address)
        return PDB_OK;
    PDB_TRY(pdb_builder_frame(builder, marked, frame, err));
    if (*frame == known)
        PDB_PUSH(places->read->scratch, places->modules.at[module].marks,
                 (struct mark){marked.address, level, *frame});
    return PDB_OK;
}

/* For each mark addr2line prints its address, then a function and a place for each level, innermost
 * first. Takes the levels and the next address; there are none once the output has ended. */
static enum pdb_status read_levels(struct pdb_read *read, struct pdb_input *output,
                                   struct levels *levels, struct pdb_error *err)
{
    for (levels->count = 0;;) {
        struct pdb_str line;
        struct pdb_perf_source source = {0};
        PDB_TRY(pdb_input_line(output, &line, err));
        if (!line.ptr || pdb_str_starts(line, "0x"))
            return PDB_OK;
        struct pdb_str function = pdb_builder_str(read->builder, line);
        PDB_TRY(pdb_input_line(output, &line, err));
        pdb_perf_parse_source(line, &source);
        PDB_PUSH(read->scratch, *levels,
                 (struct pdb_frame){function, pdb_builder_str(read->builder, source.file),
                                    .line = source.line});
    }
}

static enum pdb_status read_places(struct pdb_read *read, const struct module *module,
                                   struct pdb_input *output, struct pdb_error *err)
{
    struct levels levels = {0};
    PDB_TRY(read_levels(read, output, &levels, err));
    for (size_t i = 0; i < module->marks.count; i++) {
        struct mark mark = module->marks.at[i];
        struct pdb_frame *frame = &read->builder->profile.frames.at[mark.frame];
        PDB_TRY(read_levels(read, output, &levels, err));
        if (mark.level >= levels.count)
            continue;
        struct pdb_frame place = levels.at[levels.count - 1 - mark.level];
        /* Where perf gave no module, the name must show that this is the one. */
        if (place.line && (frame->module.len || pdb_str_contains(place.name, frame->name.ptr))) {
            frame->file = place.file;
            frame->line = place.line;
        }
    }
    return PDB_OK;
}

static enum pdb_status fill_module(struct pdb_read *read, struct pdb_arena *arena,
                                   const struct module *module, struct pdb_error *err)
{
    const char *const arguments[] = {"addr2line", "-aifC", "-e", module->file, NULL};
    struct pdb_buf addresses = {.arena = arena};
    for (size_t i = 0; i < module->marks.count; i++) {
        struct pdb_frame *frame = &read->builder->profile.frames.at[module->marks.at[i].frame];
        pdb_buf_printf(&addresses, "%" PRIx64 "\n", frame->address);
        frame->address = 0;
        frame->line = 0;
    }
    int fd;
    struct pdb_child *child;
    PDB_TRY(pdb_memory_file(arena, pdb_input_of_bytes(arena, pdb_buf_view(&addresses), SIZE_MAX),
                            &fd, err));
    PDB_TRY(pdb_child_start(arena, arguments, fd, &child, err));
    PDB_TRY(read_places(read, module, pdb_child_output(child, read->options->limits.size), err));
    if (!pdb_child_finish(child))
        return pdb_fail(err, PDB_BAD_INPUT, "addr2line failed: %s",
                        pdb_child_complaints(child).ptr);
    return PDB_OK;
}

enum pdb_status pdb_perf_places_fill(struct pdb_perf_places *places, struct pdb_error *err)
{
    struct pdb_arena *arena = pdb_arena_child(places->read->scratch);
    for (size_t i = 0; i < places->modules.count; i++) {
        const struct module *module = &places->modules.at[i];
        if (!module->marks.count)
            continue;
        enum pdb_status status = fill_module(places->read, arena, module, err);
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
