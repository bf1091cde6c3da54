#include "query/tree/names/files.h"

#include "db/base/hash.h"

enum { MOST_PARTS = 12 };

struct pdb_str pdb_path_tail(struct pdb_str path, size_t count)
{
    for (size_t at = path.len; at-- > 0;)
        if ((path.ptr[at] == '/' || path.ptr[at] == '\\') && --count == 0)
            return pdb_str_slice(path, at + 1, path.len);
    return path;
}

bool pdb_is_absolute(struct pdb_str path)
{
    return pdb_str_starts(path, "/") || pdb_str_contains(path, ":");
}

static struct pdb_str without_tail(struct pdb_str path, size_t parts)
{
    return pdb_str_slice(path, 0, path.len - pdb_path_tail(path, parts).len);
}

/* The folders that hold a file which is on all of `sides`. */
static struct pdb_intern folders_of(struct pdb_arena *arena, const struct pdb_source_file *files,
                                    size_t count, uint8_t sides)
{
    struct pdb_intern folders = {0};
    for (size_t i = 0; i < count; i++)
        if ((files[i].sides & sides) == sides && without_tail(files[i].path, 1).len > strlen("/"))
            pdb_intern(arena, &folders, without_tail(files[i].path, 1));
    return folders;
}

/* How many parts of the path lie below the outermost of these folders; 0 if it is in none. */
static size_t parts_below(const struct pdb_intern *folders, struct pdb_str path)
{
    size_t parts = MOST_PARTS;
    while (parts && pdb_intern_find(folders, without_tail(path, parts)) == PDB_NONE)
        parts--;
    return parts;
}

void pdb_find_checkouts(struct pdb_arena *scratch, struct pdb_source_file *files, size_t count)
{
    struct pdb_intern folders = folders_of(scratch, files, count, 0);
    for (struct pdb_source_file *file = files; file < files + count; file++) {
        size_t parts = pdb_is_absolute(file->path) ? parts_below(&folders, file->path) : SIZE_MAX;
        file->in_checkout = pdb_path_tail(file->path, PDB_MAX(parts, 2));
    }
}

/* The unpaired files that end alike. */
struct ending {
    struct pdb_source_file *last[2]; /* by side */
    size_t count[2];
};

struct pair {
    struct pdb_source_file *baseline, *new;
    size_t parts;   /* that they end in */
    uint32_t roots; /* the same for pairs that also start alike */
};

struct pairing {
    struct pdb_arena *arena;
    PDB_VEC(struct pair) pairs;
    struct pdb_intern roots;
};

static void add_pair(struct pairing *pairing, struct pdb_source_file **files, size_t parts)
{
    struct pdb_str roots =
        pdb_format(pairing->arena, "%.*s\n%.*s", PDB_FMT(without_tail(files[0]->path, parts)),
                   PDB_FMT(without_tail(files[1]->path, parts)));
    uint32_t id = pdb_intern(pairing->arena, &pairing->roots, roots);
    PDB_PUSH(pairing->arena, pairing->pairs, (struct pair){files[0], files[1], parts, id});
    files[0]->sides = files[1]->sides = PDB_ON_BOTH;
}

static void pair_by(struct pairing *pairing, struct pdb_source_file *files, size_t count,
                    size_t parts)
{
    struct pdb_arena *scratch = pdb_arena_child(pairing->arena);
    struct pdb_intern tails = {0};
    PDB_VEC(struct ending) endings = {0};
    for (struct pdb_source_file *file = files; file < files + count; file++) {
        if (file->sides != PDB_ON_BASELINE && file->sides != PDB_ON_NEW)
            continue;
        uint32_t id = pdb_intern(scratch, &tails, pdb_path_tail(file->path, parts));
        if (id == endings.count)
            PDB_PUSH(scratch, endings, (struct ending){0});
        endings.at[id].last[file->sides == PDB_ON_NEW] = file;
        endings.at[id].count[file->sides == PDB_ON_NEW]++;
    }
    for (size_t id = 0; id < endings.count; id++) {
        struct pdb_source_file **pair = endings.at[id].last;
        /* Relative paths have no checkout in them, so those that differ are of different files. */
        if (endings.at[id].count[0] == 1 && endings.at[id].count[1] == 1 &&
            (pair[0]->absolute || pair[1]->absolute))
            add_pair(pairing, pair, parts);
    }
    pdb_arena_free(scratch);
}

void pdb_pair_files(struct pdb_arena *scratch, struct pdb_source_file *files, size_t count)
{
    struct pairing pairing = {pdb_arena_child(scratch)};
    struct pdb_intern shared = folders_of(pairing.arena, files, count, PDB_ON_BOTH);
    for (size_t parts = MOST_PARTS; parts > 0; parts--)
        pair_by(&pairing, files, count, parts);
    size_t *alike = PDB_ARRAY(pairing.arena, size_t, pairing.roots.keys.count);
    for (size_t i = 0; i < pairing.pairs.count; i++)
        alike[pairing.pairs.at[i].roots]++;
    for (size_t i = 0; i < pairing.pairs.count; i++) {
        struct pair pair = pairing.pairs.at[i];
        /* Within a checkout that both sides ran, one likeness is chance: cart/views.py is gone,
         * and tax/views.py is new. */
        if (alike[pair.roots] == 1 && parts_below(&shared, pair.baseline->path) &&
            parts_below(&shared, pair.new->path))
            continue;
        pair.baseline->path = pair.new->path = pdb_path_tail(pair.baseline->path, pair.parts);
    }
    pdb_arena_free(pairing.arena);
}

/* In these a name is unique without its file, or one function's lines lie in many files. */
bool pdb_file_scopes_names(struct pdb_str path)
{
    if (!path.len || pdb_str_ends(path, ".go") || pdb_str_is(path, "<autogenerated>"))
        return false;
    const char *dot = memrchr(path.ptr, '.', path.len);
    if (!dot) /* such as C++'s <vector> */
        return !pdb_str_contains(path, "/include/");
    return !pdb_is_among(pdb_str_slice(path, (size_t)(dot + 1 - path.ptr), path.len),
                         "h hh hpp hxx inc inl ipp tcc def y l s asm rs java kt scala cs");
}
