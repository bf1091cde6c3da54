/* db/ingest/upload.h: profiles on their way to a store in another process. Each travels as pprof,
 * with what was known of it from outside its file, and must arrive with the id that it had. */
#ifndef PDB_INGEST_UPLOAD_H
#define PDB_INGEST_UPLOAD_H

#include "db/formats/format.h"
#include "db/store/store.h"
#include "db/text/codec.h"

struct pdb_upload {
    struct pdb_str id;
    struct pdb_origin origin;
    struct pdb_str pprof; /* compressed */
};

struct pdb_uploads {
    struct pdb_upload *at;
    size_t count, capacity;
};

/* It borrows nothing from `prepared`. */
struct pdb_upload pdb_upload_of(struct pdb_arena *arena, const struct pdb_prepared *prepared);
/* Gives one profile for each, or fails and names the one that cannot be read. */
enum pdb_status pdb_read_uploads(struct pdb_arena *arena, const struct pdb_uploads *uploads,
                                 struct pdb_limits limits, struct pdb_prepared ***out,
                                 struct pdb_error *err);

void pdb_code_uploads(struct pdb_codec *codec, const char *key, struct pdb_uploads *uploads);

#endif
