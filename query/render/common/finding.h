/* query/render/common/finding.h: a row of `regressions` in phrases, which may hold any bytes. */
#ifndef PDB_QUERY_RENDER_COMMON_FINDING_H
#define PDB_QUERY_RENDER_COMMON_FINDING_H

#include "query/result/result.h"

struct pdb_finding_words {
    struct pdb_str cost;  /* "+4.2%" */
    struct pdb_str where; /* "cpu of shop" */
    struct pdb_str name;  /* empty if everything rose */
    struct pdb_str what;  /* "step of 0.3 cores at 2026-01-02 07:31:00 UTC" */
    struct pdb_str detail, chart, statement;
};

struct pdb_finding_words pdb_words_finding(struct pdb_arena *arena, const struct pdb_result *result,
                                           size_t row);
/* "3 regressions", or "No regressions". */
struct pdb_str pdb_words_findings(struct pdb_arena *arena, const struct pdb_result *result);

#endif
