/* cli/http/server/signature.h: SipHash-2-4 of 16 bytes, which only the key's holder can work out.
 */
#ifndef PDB_HTTP_SERVER_SIGNATURE_H
#define PDB_HTTP_SERVER_SIGNATURE_H

#include "db/base/hash.h"

uint64_t http_signature(struct pdb_hash128 key, uint64_t first, uint64_t second);

#endif
