/* query/files.h: a file selector is read into a scratch store, and queried like any other. */
#ifndef PDB_QUERY_FILES_H
#define PDB_QUERY_FILES_H

#include "db/ingest/upload.h"
#include "query/engine.h"

struct pdb_file {
    struct pdb_str path;
    struct pdb_store *store;
    struct pdb_strs warnings;
    struct pdb_uploads
        uploads;             /* its profiles, if they are to go to a server or came from a client */
    struct pdb_strs symbols; /* likewise, the tables that were found for it */
};

/* Any file that cannot be read fails the call: an answer from the rest would mislead. */
enum pdb_status pdb_files_open(struct pdb_files *files, struct pdb_str path,
                               const struct pdb_stop *stop, const struct pdb_file **out,
                               struct pdb_error *err);

/* From now on, each file that is read gets its `uploads`. A pipe cannot be read again for them. */
void pdb_files_keep_uploads(struct pdb_files *files);

/* For a server: the files that a client has sent, and no others. It fills in their stores. */
enum pdb_status pdb_files_received(struct pdb_arena *arena, struct pdb_file *sent, size_t count,
                                   struct pdb_limits limits, struct pdb_files **out,
                                   struct pdb_error *err);

#endif
