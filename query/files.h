/* query/files.h: a file selector is read into a scratch store, and queried like any other. */
#ifndef PDB_QUERY_FILES_H
#define PDB_QUERY_FILES_H

#include "query/engine.h"

struct pdb_file {
    struct pdb_str path;
    struct pdb_store *store;
    struct pdb_strs warnings;
};

/* Any file that cannot be read fails the call: an answer from the rest would mislead. */
enum pdb_status pdb_files_open(struct pdb_files *files, struct pdb_str path,
                               const struct pdb_stop *stop, const struct pdb_file **out,
                               struct pdb_error *err);

#endif
