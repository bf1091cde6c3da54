#include "query/tree/unnamed.h"

#include <math.h>

#include "db/symbols/wanted.h"
#include "query/tree/names/names.h"

/* Formats of text have no way to leave a name out, and put "[module]" or an address in its place.
 */
static bool is_no_name(struct pdb_str name)
{
    if (name.len && *name.ptr == '[')
        return name.ptr[name.len - 1] == ']' && !memchr(name.ptr, ' ', name.len) &&
               !pdb_is_self_marker(name);
    return !name.len || (*name.ptr == '0' && pdb_str_starts(name, "0x"));
}

void pdb_mark_unnamed(struct pdb_arena *arena, const struct pdb_stored_trees *stored,
                      struct pdb_dataset *dataset)
{
    struct pdb_intern names = {0};
    for (size_t i = 0; i < stored->frames.count; i++) {
        dataset->lacks_symbols |= pdb_wants_symbols(&stored->frames.at[i]);
        if (is_no_name(stored->frames.at[i].name))
            pdb_intern(arena, &names, stored->names.keys.at[stored->functions.at[i]]);
    }
    if (!names.keys.count)
        return;
    dataset->unnamed = PDB_RAW_ARRAY(arena, bool, dataset->tree.functions);
    for (size_t i = 0; i < dataset->tree.functions; i++)
        dataset->unnamed[i] = pdb_intern_find(&names, dataset->tree.frames[i].name) != PDB_NONE;
}

struct pdb_unnamed pdb_unnamed_in(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                                  size_t sides)
{
    const struct pdb_tree *tree = &dataset->tree;
    struct pdb_unnamed found = {0};
    const int64_t *costs[PDB_SIDES] = {0};
    if (!dataset->unnamed)
        return found;
    found.advice = dataset->lacks_symbols
                       ? "give the binaries to `profdb symbols add`, or for files to --symbols"
                       : "these frames have no build id to find names by, so record again with "
                         "symbols at hand";
    for (size_t side = 0; side < sides; side++)
        costs[side] =
            pdb_sum_by_key(arena, tree, (struct pdb_grouping){tree->function, tree->functions},
                           dataset->self[side]);
    for (size_t side = 0; side < sides; side++) {
        double all = fabs((double)dataset->self[side][0]), most = 0;
        for (size_t i = 0; i < tree->functions; i++) {
            double cost = fabs((double)costs[side][i]);
            struct pdb_str name = tree->frames[i].name;
            all += cost;
            if (!dataset->unnamed[i]) {
                found.lone[side] += costs[sides - 1 - side][i] ? 0 : cost;
                continue;
            }
            found.part[side] += cost;
            if (cost > most || (cost == most && pdb_str_compare(name, found.chief[side]) < 0)) {
                found.chief[side] = name;
                most = cost;
            }
        }
        found.part[side] /= fmax(all, 1);
        found.lone[side] /= fmax(all, 1);
    }
    return found;
}
