/* db/formats/common/unpack.h: undoing what a file was saved in: gzip, zstd, xz, UTF-16 and UTF-32.
 */
#ifndef PDB_FORMATS_COMMON_UNPACK_H
#define PDB_FORMATS_COMMON_UNPACK_H

#include "db/formats/common/input.h"

/* Each replaces `*input` with one that gives the plain bytes, or leaves it as it is. */
enum pdb_status pdb_decompress(struct pdb_arena *arena, struct pdb_input **input,
                               struct pdb_error *err);
/* To UTF-8, without a byte order mark. */
enum pdb_status pdb_decode_text(struct pdb_arena *arena, struct pdb_input **input,
                                struct pdb_error *err);

/* Appends `bytes` as one gzip member. */
void pdb_put_gzip(struct pdb_buf *out, struct pdb_str bytes);

#endif
