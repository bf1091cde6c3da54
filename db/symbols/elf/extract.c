#include "db/symbols/elf/extract.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "db/symbols/elf/libdw.h"
#include "db/symbols/elf/sources.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* Where gdb would look. */
static struct pdb_strs debug_paths(struct pdb_arena *arena, const struct pdb_binary *binary)
{
    struct pdb_strs paths = {0};
    struct pdb_str id = binary->build_id, folder = pdb_str_of(binary->path);
    GElf_Word checksum;
    const char *link = pdb_dw.dwelf_elf_gnu_debuglink(binary->elf, &checksum);
    folder.len -= pdb_str_basename(folder).len;
    if (id.len <= 2)
        return paths;
    PDB_PUSH(arena, paths,
             pdb_format(arena, DEBUG_ROOT "/.build-id/%.2s/%s.debug", id.ptr, id.ptr + 2));
    if (!link)
        return paths;
    PDB_PUSH(arena, paths, pdb_format(arena, "%.*s%s", PDB_FMT(folder), link));
    PDB_PUSH(arena, paths, pdb_format(arena, "%.*s.debug/%s", PDB_FMT(folder), link));
    PDB_PUSH(arena, paths, pdb_format(arena, DEBUG_ROOT "/%.*s%s", PDB_FMT(folder), link));
    return paths;
}

static bool open_debug_file(struct pdb_arena *arena, const struct pdb_binary *binary,
                            struct pdb_binary *out)
{
    struct pdb_strs paths = debug_paths(arena, binary);
    struct pdb_error ignored;
    for (size_t i = 0; i < paths.count; i++)
        if (pdb_binary_open(arena, paths.at[i].ptr, out, &ignored) == PDB_OK && out->has_dwarf &&
            pdb_str_equal(out->build_id, binary->build_id))
            return true;
    return false;
}

static int compare_numbers(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PDB_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static struct pdb_offsets *addresses_of(struct pdb_arena *arena, const struct pdb_binary *binary,
                                        const struct pdb_offsets *offsets)
{
    struct pdb_offsets *addresses = PDB_NEW(arena, struct pdb_offsets);
    for (size_t i = 0; i < offsets->count; i++)
        PDB_PUSH(arena, *addresses, pdb_address_at(&binary->segments, offsets->at[i]));
    pdb_sort(addresses->at, addresses->count, sizeof *addresses->at, compare_numbers, NULL);
    return addresses;
}

static enum pdb_status read_sources(const struct pdb_binary *binary,
                                    const struct pdb_offsets *addresses, struct pdb_draft *draft,
                                    enum pdb_detail *detail, struct pdb_error *err)
{
    bool complete;
    PDB_TRY(pdb_read_symtab(binary, draft, &complete, err));
    PDB_TRY(binary->has_dwarf ? pdb_read_dwarf(binary, addresses, draft, err)
                              : pdb_read_go_tables(binary, draft, err));
    *detail = draft->lines.count ? PDB_LINES : complete ? PDB_ALL_NAMES : PDB_EXPORTED_NAMES;
    return PDB_OK;
}

enum pdb_status pdb_extract_symbols(struct pdb_arena *arena, const struct pdb_binary *binary,
                                    const struct pdb_offsets *wanted, struct pdb_symbol_table *out,
                                    struct pdb_error *err)
{
    struct pdb_draft draft = {pdb_arena_child(arena)};
    struct pdb_binary debug;
    bool apart = !binary->has_dwarf && open_debug_file(draft.arena, binary, &debug);
    *out = (struct pdb_symbol_table){
        pdb_str_copy(arena, binary->build_id),
        pdb_str_copy(arena, pdb_str_basename(pdb_str_of(binary->path))),
        .layout_is_inferred = binary->lacks_code,
    };
    for (size_t i = 0; i < binary->segments.count; i++)
        PDB_PUSH(arena, out->segments, binary->segments.at[i]);
    enum pdb_status status = read_sources(apart ? &debug : binary,
                                          wanted ? addresses_of(draft.arena, binary, wanted) : NULL,
                                          &draft, &out->detail, err);
    if (status == PDB_OK)
        pdb_draft_finish(arena, &draft, out);
    else if (apart)
        pdb_error_prefix(err, "%s", debug.path);
    pdb_arena_free(draft.arena);
    return status;
}

/* In bytes. A sanitizer's shadow alone is past any fixed limit. */
static rlim_t address_space_in_use(void)
{
    char pages[32] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (file) {
        pages[fread(pages, 1, sizeof pages - 1, file)] = '\0';
        fclose(file);
    }
    return strtoull(pages, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
}

enum pdb_status pdb_extract_confined(struct pdb_arena *arena, const char *path,
                                     struct pdb_symbol_table *out, struct pdb_error *err)
{
    enum { SECONDS = 120, GIBIBYTES = 4 };
    struct pdb_binary binary;
    PDB_TRY(pdb_binary_open(arena, path, &binary, err));
    PDB_TRY(pdb_binary_require_build(&binary, err));
    struct {
        int resource;
        rlim_t most;
        struct rlimit before;
    } limits[] = {{RLIMIT_AS, address_space_in_use() + ((rlim_t)GIBIBYTES << 30)},
                  {RLIMIT_CPU, SECONDS},
                  {RLIMIT_NOFILE, 0}};
    for (size_t i = 0; i < PDB_COUNT(limits); i++) {
        struct rlimit *before = &limits[i].before;
        if (getrlimit(limits[i].resource, before) != 0 ||
            setrlimit(
                limits[i].resource,
                &(struct rlimit){PDB_MIN(limits[i].most, before->rlim_cur), before->rlim_max}) != 0)
            return pdb_fail_errno(err, "cannot set a limit");
    }
    enum pdb_status status = pdb_extract_symbols(arena, &binary, NULL, out, err);
    for (size_t i = 0; i < PDB_COUNT(limits); i++)
        setrlimit(limits[i].resource, &limits[i].before);
    out->name = PDB_STR("upload");
    return status;
}
