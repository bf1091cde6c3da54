#include "db/ingest/symbol_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "db/formats/common/input.h"
#include "db/ingest/walk.h"
#include "db/symbols/elf/debuginfod.h"
#include "db/symbols/elf/extract.h"

static void close_file(void *fd)
{
    if (*(int *)fd >= 0)
        close(*(int *)fd);
}

static enum pdb_status read_exported(struct pdb_arena *arena, const char *path,
                                     struct pdb_symbol_table *out, struct pdb_error *err)
{
    struct pdb_str bytes;
    int *fd = pdb_copy(arena, &(int){-1}, 1, sizeof *fd);
    pdb_arena_defer(arena, close_file, fd);
    if ((*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)) < 0)
        return pdb_fail_errno(err, "cannot open it");
    PDB_TRY(pdb_input_all(pdb_input_of_fd(arena, *fd, SIZE_MAX / 2), &bytes, err));
    if (!pdb_is_symbol_table(bytes))
        return pdb_fail(err, PDB_NOT_PROFILE, "not a table of symbols from profdb");
    return pdb_symbols_accept(arena, bytes, SIZE_MAX, out, err);
}

static bool is_exported(const char *path)
{
    return pdb_str_ends(pdb_str_of(path), PDB_SYMBOLS_SUFFIX);
}

enum pdb_status pdb_read_symbol_file(struct pdb_arena *arena, const char *path,
                                     const struct pdb_offsets *wanted, struct pdb_symbol_table *out,
                                     struct pdb_error *err)
{
    struct pdb_binary binary;
    if (is_exported(path))
        return read_exported(arena, path, out, err);
    PDB_TRY(pdb_binary_open(arena, path, &binary, err));
    PDB_TRY(pdb_binary_require_build(&binary, err));
    return pdb_extract_symbols(arena, &binary, wanted, out, err);
}

struct candidate {
    const char *path;
    struct pdb_str key;
};

struct searcher {
    const struct pdb_symbol_search *search;
    struct pdb_symbol_taker taker;
    struct pdb_arena *arena, *scratch;
    PDB_VEC(struct candidate) files;
    bool debuginfod; /* until it fails: each try may take long */
};

static enum pdb_status identify(struct pdb_arena *arena, const char *path, struct pdb_str *build_id,
                                struct pdb_error *err)
{
    struct pdb_symbol_table table = {0};
    struct pdb_binary binary = {0};
    PDB_TRY(is_exported(path) ? read_exported(arena, path, &table, err)
                              : pdb_binary_open(arena, path, &binary, err));
    *build_id = is_exported(path) ? table.build_id : binary.build_id;
    return PDB_OK;
}

static void warn(const struct searcher *searcher, const char *path, const char *why)
{
    searcher->taker.warn(searcher->taker.context,
                         pdb_format(searcher->scratch, "no symbols from %s: %s", path, why).ptr);
}

static enum pdb_status list_files(struct searcher *searcher, struct pdb_error *err)
{
    const struct pdb_symbol_search *search = searcher->search;
    struct pdb_arena *arena = searcher->arena;
    struct pdb_walk walk = {0};
    for (size_t i = 0; i < search->paths.count; i++)
        PDB_TRY(pdb_walk(arena, search->paths.at[i].ptr, search->stop, &walk, err));
    for (size_t i = 0; i < walk.count; i++, pdb_arena_reset(searcher->scratch)) {
        const char *path = walk.at[i].path;
        struct pdb_error failure;
        struct pdb_str id;
        PDB_TRY(pdb_stop_check(search->stop, err));
        if (walk.at[i].refusal)
            continue;
        enum pdb_status status = identify(searcher->scratch, path, &id, &failure);
        if (status == PDB_OK && id.len)
            PDB_PUSH(arena, searcher->files,
                     (struct candidate){path, pdb_build_key(arena, pdb_str_copy(arena, id))});
        else if (status != PDB_OK && (status != PDB_NOT_PROFILE || walk.at[i].named))
            warn(searcher, path, failure.message);
    }
    return PDB_OK;
}

static enum pdb_status merge_file(const struct searcher *searcher, const char *path,
                                  const struct pdb_offsets *offsets, struct pdb_symbol_table *best,
                                  struct pdb_error *err)
{
    struct pdb_symbol_table table;
    if (pdb_read_symbol_file(searcher->scratch, path, searcher->search->partial ? offsets : NULL,
                             &table, err) != PDB_OK)
        return pdb_error_prefix(err, "%s", path);
    if (best->build_id.len)
        pdb_symbols_merge(best, &table);
    else
        *best = table;
    return PDB_OK;
}

static void ask_debuginfod(struct searcher *searcher, struct pdb_str id,
                           const struct pdb_offsets *offsets, struct pdb_symbol_table *best)
{
    struct pdb_arena *arena = searcher->scratch;
    struct pdb_error failure;
    struct pdb_str sent;
    const char *path;
    searcher->debuginfod = pdb_debuginfod_fetch(arena, id, &path, &failure) == PDB_OK;
    if (searcher->debuginfod && !path)
        return;
    if (searcher->debuginfod && identify(arena, path, &sent, &failure) == PDB_OK) {
        if (!pdb_str_equal(pdb_build_key(arena, sent), pdb_build_key(arena, id)))
            pdb_fail(&failure, PDB_BAD_INPUT, "it sent a file of another build");
        else if (merge_file(searcher, path, offsets, best, &failure) == PDB_OK)
            return;
    }
    warn(searcher, pdb_format(arena, "debuginfod for build %.*s", PDB_FMT(id)).ptr,
         failure.message);
}

static enum pdb_status find_build(struct searcher *searcher, struct pdb_str id,
                                  const struct pdb_offsets *offsets, struct pdb_error *err)
{
    struct pdb_str key = pdb_build_key(searcher->scratch, id);
    struct pdb_symbol_table best = {0};
    for (size_t i = 0; i < searcher->files.count; i++)
        if ((best.detail < PDB_LINES || best.layout_is_inferred) &&
            pdb_str_equal(searcher->files.at[i].key, key))
            PDB_TRY(merge_file(searcher, searcher->files.at[i].path, offsets, &best, err));
    if (searcher->debuginfod && best.detail < PDB_LINES)
        ask_debuginfod(searcher, id, offsets, &best);
    return best.build_id.len ? searcher->taker.take(searcher->taker.context, &best, err) : PDB_OK;
}

enum pdb_status pdb_search_symbols(struct pdb_arena *arena, const struct pdb_symbol_search *search,
                                   const struct pdb_wanted *wanted, struct pdb_symbol_taker taker,
                                   struct pdb_error *err)
{
    if (!wanted->builds.count)
        return PDB_OK;
    struct searcher searcher = {search, taker, pdb_arena_child(arena), pdb_arena_child(arena),
                                .debuginfod = search->debuginfod};
    PDB_TRY(list_files(&searcher, err));
    for (size_t i = 0; i < wanted->builds.count; i++) {
        PDB_TRY(pdb_stop_check(search->stop, err));
        PDB_TRY(find_build(&searcher, wanted->ids.keys.at[i], &wanted->builds.at[i].offsets, err));
        pdb_arena_reset(searcher.scratch);
    }
    pdb_arena_free(searcher.arena);
    return PDB_OK;
}
