/* cli/http/server/writer.h: profiles from requests onto the disk. Requests that arrive during one
 * commit share the next, so the cost of syncing does not grow with their number. */
#ifndef PDB_HTTP_SERVER_WRITER_H
#define PDB_HTTP_SERVER_WRITER_H

#include "cli/http/server/request.h"
#include "db/store/store.h"

/* The profiles of one request. */
struct http_batch {
    struct pdb_prepared **at;
    size_t count, capacity;
    struct pdb_strs notes; /* from their readers */
};

/* Reads a request's profiles, and gives each to http_batch_add(). */
typedef enum pdb_status http_decoder(struct http_request *request, struct http_batch *batch,
                                     struct pdb_error *err);

struct http_writer *http_writer_new(struct pdb_arena *arena);

/* The server's limits, for bytes from the network. */
struct pdb_read_options http_read_options(const struct http_request *request, const char *format);
/* What `profile` and `origin` point to must be in the request's memory. */
enum pdb_status http_batch_add(struct http_request *request, struct http_batch *batch,
                               const struct pdb_profile *profile, const struct pdb_origin *origin,
                               struct pdb_error *err);

/* Runs `decode` when its turn comes, and returns once its profiles are on disk. If `decode` fails,
 * those that it had added are still stored. */
enum pdb_status http_write(struct http_request *request, http_decoder *decode,
                           struct http_batch *batch, struct pdb_error *err);

#endif
