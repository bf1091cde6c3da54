#include "db/store/parts/terms.h"

enum { TERM_NAME = 3, TERM_SAMPLE_NAME, TERM_PAIR }; /* seeds */

static uint64_t pair_term(struct pdb_str name, struct pdb_str value)
{
    return pdb_hash(value, pdb_hash(name, TERM_PAIR));
}

struct pdb_index_terms pdb_label_terms(struct pdb_arena *arena, const struct pdb_series *series)
{
    struct pdb_index_terms terms = {0};
    for (size_t i = 0; i < series->labels.count; i++) {
        struct pdb_label label = series->labels.at[i];
        PDB_PUSH(arena, terms, pdb_hash(label.name, TERM_NAME));
        PDB_PUSH(arena, terms, pair_term(label.name, label.value));
    }
    for (size_t i = 0; i < series->sample_labels.count; i++)
        PDB_PUSH(arena, terms, pdb_hash(series->sample_labels.at[i], TERM_SAMPLE_NAME));
    return terms;
}

struct pdb_index_terms pdb_hint_terms(struct pdb_arena *arena, const struct pdb_hint *hint)
{
    struct pdb_index_terms terms = {0};
    PDB_PUSH(arena, terms, pdb_hash(hint->label, TERM_SAMPLE_NAME));
    if (!hint->values.count)
        PDB_PUSH(arena, terms, pdb_hash(hint->label, TERM_NAME));
    for (size_t i = 0; i < hint->values.count; i++)
        PDB_PUSH(arena, terms, pair_term(hint->label, hint->values.at[i]));
    return terms;
}
