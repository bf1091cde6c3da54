/* db/ingest/path_labels.h: labels taken from where a file lies.
 *
 * In a pattern, {NAME} captures text within one part of the path, * and ? are wild within one part,
 * and ** spans parts. It must fit the end of the path, or else the end of one of the folders that
 * lead to it, the innermost first. */
#ifndef PDB_INGEST_PATH_LABELS_H
#define PDB_INGEST_PATH_LABELS_H

#include "db/model/labels.h"
#include "db/text/regex.h"

/* For one thread at a time. */
struct pdb_path_pattern {
    struct pdb_regex *regex;
    struct pdb_strs names;
};

/* A bad pattern is PDB_BAD_QUERY. */
enum pdb_status pdb_path_pattern_compile(struct pdb_arena *arena, const char *text,
                                         struct pdb_path_pattern *out, struct pdb_error *err);
/* Adds to `labels` if the path fits. */
enum pdb_status pdb_path_labels(struct pdb_arena *arena, const struct pdb_path_pattern *pattern,
                                const char *path, struct pdb_labels *labels, bool *fits,
                                struct pdb_error *err);

#endif
