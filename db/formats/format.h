/* db/formats/format.h: bytes in any supported format to a profile, and a profile to pprof.
 * Messages name the place and the cause; the caller adds the file's name. Safe on any thread. */
#ifndef PDB_FORMATS_FORMAT_H
#define PDB_FORMATS_FORMAT_H

#include "db/formats/common/options.h"
#include "db/formats/pprof/write.h"

/* Both fail with PDB_NOT_PROFILE, PDB_BAD_INPUT, PDB_LIMIT or PDB_IO. */

/* `fd` may be a pipe, and is left open. `path` is NULL unless the file can be opened again. */
enum pdb_status pdb_read_fd(struct pdb_arena *arena, int fd, const char *path,
                            const struct pdb_read_options *options, struct pdb_profile *out,
                            struct pdb_error *err);
/* The profile may point into `bytes`. */
enum pdb_status pdb_read_memory(struct pdb_arena *arena, struct pdb_str bytes,
                                const struct pdb_read_options *options, struct pdb_profile *out,
                                struct pdb_error *err);

/* The name of row `index` of the format table, or NULL past its end. */
const char *pdb_format_name(size_t index);

#endif
