/* cli/http/routes/wire/unpack.h: bodies that are compressed, or made of parts. */
#ifndef PDB_HTTP_ROUTES_WIRE_UNPACK_H
#define PDB_HTTP_ROUTES_WIRE_UNPACK_H

#include "cli/http/server/request.h"

/* Undoes gzip or zstd, if `*bytes` is either, and takes the plain size off `*allowance`. More than
 * that is PDB_LIMIT. */
enum pdb_status http_decompress(struct pdb_arena *arena, struct pdb_str *bytes, size_t *allowance,
                                struct pdb_error *err);

/* The parts of a multipart/form-data body, by name. They point into the body, with no NUL after. */
enum pdb_status http_read_parts(const struct http_request *request, struct pdb_labels *parts,
                                struct pdb_error *err);

#endif
