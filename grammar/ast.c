#include "grammar/ast.h"

struct pdb_matcher *pdb_require_label(struct pdb_arena *arena, struct pdb_selector *selector,
                                      struct pdb_str label, struct pdb_str value)
{
    struct pdb_matcher matcher = {.label = label};
    PDB_PUSH(arena, matcher.patterns, (struct pdb_pattern){.text = value});
    selector->matchers.capacity = selector->matchers.count;
    selector->matchers.at = pdb_copy(arena, selector->matchers.at, selector->matchers.count,
                                     sizeof *selector->matchers.at);
    PDB_PUSH(arena, selector->matchers, matcher);
    return &selector->matchers.at[selector->matchers.count - 1];
}
