/* cli/http/routes/pyroscope/upload/uploads.h: the kinds of body that /ingest takes. */
#ifndef PDB_HTTP_ROUTES_PYROSCOPE_UPLOAD_UPLOADS_H
#define PDB_HTTP_ROUTES_PYROSCOPE_UPLOAD_UPLOADS_H

#include "cli/http/server/request.h"

struct pyroscope_upload {
    struct http_request *request;
    struct pdb_str app;         /* a reader takes a type's suffix off it */
    int64_t period;             /* nanoseconds a sample, from sampleRate; 0 if that is 0 */
    struct pdb_profile profile; /* left without columns if there is nothing to store */
    bool from_agent;            /* which has subtracted its counters */
};

typedef enum pdb_status pyroscope_reader(struct pyroscope_upload *upload, struct pdb_error *err);

/* text.c: the end of the application's name gives the type. */
pyroscope_reader pyroscope_read_folded, pyroscope_read_lines, pyroscope_read_speedscope;
/* binary.c: the body gives the types. */
pyroscope_reader pyroscope_read_pprof, pyroscope_read_multipart, pyroscope_read_jfr;

#endif
