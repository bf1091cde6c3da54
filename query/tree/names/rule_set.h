/* query/tree/names/rule_set.h: runs a table of rules. Most names match none, so a pattern is
 * compiled and tried only once a name shows one of its clues. */
#ifndef PDB_QUERY_TREE_NAMES_RULE_SET_H
#define PDB_QUERY_TREE_NAMES_RULE_SET_H

#include "db/text/regex.h"
#include "query/tree/names/rules.h"

struct pdb_rule_set; /* one thread at a time; lives as long as its arena */

struct pdb_rule_set *pdb_rule_set_new(struct pdb_arena *arena, const struct pdb_name_rule *rules);
/* Applies each rule that matches. The result is `text` itself if none does. */
struct pdb_str pdb_rule_set_apply(struct pdb_rule_set *set, struct pdb_str text);
/* The first rule that matches, or NULL. `*match` has its groups. */
const struct pdb_name_rule *pdb_rule_set_find(struct pdb_rule_set *set, struct pdb_str text,
                                              const struct pdb_regex **match);

#endif
