#include "query/tree/names/functions.h"

#include <inttypes.h>

#include "query/tree/names/files.h"
#include "query/tree/names/names.h"
#include "query/tree/names/namesakes.h"

struct spelling {
    uint32_t name;            /* among `cleaned` */
    uint32_t held_file, file; /* in its name, and beside it; or PDB_NONE */
    struct pdb_str text;      /* as it is being settled */
};

struct pdb_functions {
    struct pdb_arena *arena;
    struct pdb_cleaner *cleaner;
    bool raw, any_anonymous;
    /* Trees share most of their names, and cleaning is slow. */
    struct pdb_intern raw_names;
    struct pdb_map root_names; /* from a raw name to its own entry in `cleaned` */
    PDB_VEC(uint32_t) inner_names;
    PDB_VEC(struct pdb_name) cleaned;
    struct pdb_intern raw_paths, paths;
    PDB_VEC(uint32_t) file_of_raw;
    PDB_VEC(struct pdb_source_file) files; /* by path */
    struct pdb_map spelling_by_key;
    PDB_VEC(struct spelling) spellings;
    uint8_t *sides;
    struct pdb_buf buf;
};

struct pdb_functions *pdb_functions_new(struct pdb_arena *arena, bool raw)
{
    struct pdb_functions functions = {arena, pdb_cleaner_new(arena), raw, .buf.arena = arena};
    return pdb_copy(arena, &functions, 1, sizeof functions);
}

/* An unsymbolized frame is shown as its module, as pprof does; its address differs between runs. */
static struct pdb_str name_of(struct pdb_functions *functions, const struct pdb_frame *frame)
{
    if (frame->name.len)
        return frame->name;
    struct pdb_str module =
        frame->module.len ? pdb_str_basename(frame->module) : PDB_STR("unknown");
    functions->buf.len = 0;
    pdb_buf_printf(&functions->buf, pdb_str_starts(module, "[") ? "%.*s" : "[%.*s]",
                   PDB_FMT(module));
    if (functions->raw && frame->address)
        pdb_buf_printf(&functions->buf, " 0x%" PRIx64, frame->address);
    return pdb_buf_view(&functions->buf);
}

static uint32_t find_name(struct pdb_functions *functions, struct pdb_str raw, bool root)
{
    struct pdb_arena *arena = functions->arena;
    uint32_t id = pdb_intern(arena, &functions->raw_names, raw);
    if (id == functions->inner_names.count)
        PDB_PUSH(arena, functions->inner_names, PDB_NONE);
    uint32_t *known =
        root ? pdb_map_slot(arena, &functions->root_names, id) : &functions->inner_names.at[id];
    if (*known == PDB_NONE) {
        *known = (uint32_t)functions->cleaned.count;
        raw = functions->raw_names.keys.at[id];
        struct pdb_name name = pdb_clean(functions->cleaner, raw, root);
        if (functions->raw)
            name = (struct pdb_name){raw, .file = name.file, .line = name.line};
        functions->any_anonymous |= name.anonymous;
        PDB_PUSH(arena, functions->cleaned, name);
    }
    return *known;
}

static uint32_t find_file(struct pdb_functions *functions, struct pdb_str given)
{
    uint32_t known = pdb_intern(functions->arena, &functions->raw_paths, given);
    if (known < functions->file_of_raw.count)
        return functions->file_of_raw.at[known];
    uint32_t id =
        pdb_intern(functions->arena, &functions->paths, pdb_clean_path(functions->cleaner, given));
    PDB_PUSH(functions->arena, functions->file_of_raw, id);
    if (id == functions->files.count)
        PDB_PUSH(
            functions->arena, functions->files,
            (struct pdb_source_file){functions->paths.keys.at[id], pdb_file_scopes_names(given)});
    functions->files.at[id].absolute |= pdb_is_absolute(given);
    return id;
}

uint32_t pdb_functions_add(struct pdb_functions *functions, struct pdb_frame *frame, bool root)
{
    struct spelling spelling = {find_name(functions, name_of(functions, frame), root), PDB_NONE,
                                PDB_NONE};
    const struct pdb_name *name = &functions->cleaned.at[spelling.name];
    if (!functions->raw && frame->file.len)
        spelling.file = find_file(functions, frame->file);
    uint32_t *known = pdb_map_slot(functions->arena, &functions->spelling_by_key,
                                   (uint64_t)spelling.name << 32 | spelling.file);
    if (*known == PDB_NONE) {
        *known = (uint32_t)functions->spellings.count;
        if (name->file_len)
            spelling.held_file = find_file(functions, name->file);
        PDB_PUSH(functions->arena, functions->spellings, spelling);
    }
    if (!frame->file.len) {
        frame->file = name->file;
        frame->line = name->line;
    }
    return *known;
}

uint8_t *pdb_functions_sides(struct pdb_functions *functions)
{
    if (functions->files.count || functions->any_anonymous)
        functions->sides = PDB_ARRAY(functions->arena, uint8_t, functions->spellings.count);
    return functions->sides;
}

static uint8_t sides_of(const struct pdb_functions *functions, uint32_t spelling)
{
    return functions->sides ? functions->sides[spelling] : PDB_ON_BOTH;
}

static void pair_files(struct pdb_functions *functions)
{
    for (uint32_t i = 0; i < functions->spellings.count; i++) {
        const uint32_t ids[] = {functions->spellings.at[i].held_file,
                                functions->spellings.at[i].file};
        for (size_t j = 0; j < PDB_COUNT(ids); j++)
            if (ids[j] != PDB_NONE)
                functions->files.at[ids[j]].sides |= sides_of(functions, i);
    }
    pdb_pair_files(functions->arena, functions->files.at, functions->files.count);
}

static struct pdb_str spliced(struct pdb_arena *arena, struct pdb_str text, size_t at, size_t len,
                              struct pdb_str part)
{
    struct pdb_buf out = {.arena = arena};
    pdb_buf_add(&out, text.ptr, at);
    pdb_buf_str(&out, part);
    pdb_buf_str(&out, pdb_str_slice(text, at + len, text.len));
    return pdb_buf_view(&out);
}

static struct pdb_str with_paired_file(struct pdb_functions *functions,
                                       const struct spelling *spelling)
{
    const struct pdb_name *name = &functions->cleaned.at[spelling->name];
    if (spelling->held_file == PDB_NONE)
        return name->text;
    struct pdb_str path = functions->files.at[spelling->held_file].path;
    return path.len == name->file_len
               ? name->text
               : spliced(functions->arena, name->text, name->file_at, name->file_len, path);
}

/* By its namespace or class. A linker may have given it lines from any file. */
static bool is_unique(struct pdb_str name)
{
    return pdb_str_contains(name, "::") && !pdb_str_contains(name, "(anonymous namespace)");
}

static void split_by_file(struct pdb_functions *functions, bool lone)
{
    PDB_VEC(struct pdb_namesake) all = {0};
    if (!lone)
        pdb_find_checkouts(functions->arena, functions->files.at, functions->files.count);
    for (uint32_t i = 0; i < functions->spellings.count; i++) {
        struct spelling *spelling = &functions->spellings.at[i];
        if (spelling->file == PDB_NONE || !functions->files.at[spelling->file].scopes_names ||
            is_unique(spelling->text))
            continue;
        const struct pdb_source_file *file = &functions->files.at[spelling->file];
        /* Among many profiles, more of a path may be no more than where each was checked out. */
        PDB_PUSH(functions->arena, all,
                 (struct pdb_namesake){&spelling->text, sides_of(functions, i),
                                       .file = lone ? file->path : file->in_checkout});
    }
    pdb_split_by_file(functions->arena, all.at, all.count);
}

static void split_by_line(struct pdb_functions *functions)
{
    PDB_VEC(struct pdb_namesake) all = {0};
    for (uint32_t i = 0; i < functions->spellings.count; i++) {
        struct spelling *spelling = &functions->spellings.at[i];
        const struct pdb_name *name = &functions->cleaned.at[spelling->name];
        if (name->anonymous)
            PDB_PUSH(
                functions->arena, all,
                (struct pdb_namesake){&spelling->text, sides_of(functions, i), .line = name->line});
    }
    pdb_split_by_line(functions->arena, all.at, all.count);
}

const uint32_t *pdb_functions_settle(struct pdb_functions *functions, bool lone,
                                     struct pdb_arena *arena, struct pdb_intern *names)
{
    struct spelling *spellings = functions->spellings.at;
    size_t count = functions->spellings.count;
    if (functions->sides)
        pair_files(functions);
    for (size_t i = 0; i < count; i++)
        spellings[i].text = with_paired_file(functions, &spellings[i]);
    split_by_file(functions, lone);
    if (functions->sides || lone) /* otherwise two lines may as well be of two builds */
        split_by_line(functions);
    uint32_t *ids = PDB_RAW_ARRAY(functions->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = pdb_intern(arena, names, spellings[i].text);
    return ids;
}

struct pdb_str pdb_functions_file(struct pdb_functions *functions, struct pdb_str file)
{
    if (functions->raw)
        return file;
    file = pdb_clean_path(functions->cleaner, file);
    uint32_t id = pdb_intern_find(&functions->paths, file);
    return id == PDB_NONE ? file : functions->files.at[id].path;
}

/* Its folder differs between builds. */
struct pdb_str pdb_functions_module(struct pdb_functions *functions, struct pdb_str module)
{
    uint32_t name = find_name(functions, pdb_str_basename(module), false);
    return functions->cleaned.at[name].text;
}
