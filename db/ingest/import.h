/* db/ingest/import.h: files, folders and pipes into a store: walk, decode on all cores, commit in
 * batches.
 */
#ifndef PDB_INGEST_IMPORT_H
#define PDB_INGEST_IMPORT_H

#include "db/formats/format.h"
#include "db/ingest/symbol_files.h"
#include "db/store/store.h"

enum pdb_import_outcome {
    PDB_IMPORT_STORED, /* on disk; in a dry run, readable */
    PDB_IMPORT_DUPLICATE,
    PDB_IMPORT_STRAY, /* found in a folder, and no profile */
    PDB_IMPORT_FAILED,
    PDB_IMPORT_OUTCOMES,
};

/* Valid during the call that reports it. */
struct pdb_import_event {
    const char *path;
    enum pdb_import_outcome outcome;
    const struct pdb_error *error;       /* STRAY and FAILED; the message lacks the path */
    const struct pdb_profile *profile;   /* STORED and DUPLICATE */
    const struct pdb_prepared *prepared; /* likewise */
    size_t files_done, files_total;
    uint64_t bytes_done, bytes_total;
};

struct pdb_import_options {
    struct pdb_read_options read;
    struct pdb_labels labels;
    int64_t time;            /* or PDB_NO_TIME */
    const char *path_labels; /* such as "archive/{service}/{version}"; or NULL */
    const struct pdb_stop *stop;
    /* Stores a batch as pdb_store_write() does, on any one thread. NULL makes it a dry run. */
    enum pdb_status (*write)(void *context, struct pdb_prepared *const *profiles, size_t count,
                             struct pdb_error *err);
    int64_t write_every; /* the store's: batches are then larger */
    /* Called once for each file, in order, on the calling thread. */
    void (*report)(void *context, const struct pdb_import_event *event);
    void *context;
    /* Gets the exported tables among the files, then what `read.symbols` has for their unnamed
     * frames. `take` is NULL in a dry run. */
    struct pdb_symbol_taker symbols;
    bool for_one_query; /* so that tables may be partial, and debuginfod is asked */
};

/* "-" is standard input, and a URL is fetched. A bad file is reported and the rest go on; only a
 * failure to write, a bad option or a stop ends the import. */
enum pdb_status pdb_import(struct pdb_arena *arena, const char *const *paths, size_t count,
                           const struct pdb_import_options *options, struct pdb_error *err);

#endif
