/* query/tree/names/demangle.h: C++ and Rust symbols as their authors wrote them. */
#ifndef PDB_QUERY_TREE_NAMES_DEMANGLE_H
#define PDB_QUERY_TREE_NAMES_DEMANGLE_H

#include "db/base/str.h"

/* C++ keeps its parameters, which tell overloads apart; Rust loses its hashes. False, leaving
 * `*name` alone, if it is not mangled or is too large to demangle safely. */
bool pdb_demangle(struct pdb_arena *arena, struct pdb_str *name);

/* Finishes a Rust name that a C++ demangler has left with escapes such as $LT$. */
struct pdb_str pdb_unescape_rust(struct pdb_arena *arena, struct pdb_str name);

#endif
