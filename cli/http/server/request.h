/* cli/http/server/request.h: one request and its answer, as a handler sees them. */
#ifndef PDB_HTTP_SERVER_REQUEST_H
#define PDB_HTTP_SERVER_REQUEST_H

#include "cli/http/server/server.h"
#include "query/engine.h"

/* In order of arrival; a name may repeat. Each string is followed by a NUL. */
struct http_pairs {
    struct pdb_label *at;
    size_t count, capacity;
};

struct http_response {
    unsigned status; /* 0: 200, or whatever suits the error */
    const char *media_type;
    struct http_pairs headers;
    struct pdb_str body;
};

struct http_request {
    struct pdb_arena *arena; /* lasts until the answer has been sent */
    struct pdb_arena *work;  /* for the handler; freed as soon as the answer has been copied */
    struct http_server *server;
    const struct http_route *route; /* NULL if there is none */
    struct pdb_stop *stop;
    int64_t now;
    enum http_role role; /* unless the route is open */
    size_t held;         /* of the server's budget */

    struct pdb_str method, path, body;
    struct http_pairs parameters, headers;
    struct pdb_str query; /* the text that an error's place points into */
    const char *remark;   /* for the log, where a request succeeds and yet needs a word */
    struct http_response response;
};

/* Fills `request->response`, or fails. Runs under a guard. */
typedef enum pdb_status http_handler(struct http_request *request, struct pdb_error *err);

enum http_method { HTTP_GET = 1, HTTP_POST = 2 };

enum { HTTP_MAX_QUERY_BODY = 1 << 20 };

/* Which token a route needs, and which limits hold for it. */
enum http_kind {
    HTTP_OPEN,   /* no token */
    HTTP_LOOK,   /* either token; costs next to nothing */
    HTTP_QUERY,  /* either token; takes a place among the queries */
    HTTP_CHANGE, /* the full token; costs next to nothing */
    HTTP_WRITE,  /* the full token; may have a large body */
    HTTP_DELETE, /* the full token, as Bearer; refused by a server that has none */
};

/* The form of a route's errors. */
enum http_dialect { HTTP_API, HTTP_CONNECT, HTTP_CLIENT, HTTP_OTLP };

struct http_route {
    const char *path; /* a pattern, if it has a "*" */
    unsigned methods;
    enum http_kind kind;
    enum http_dialect dialect;
    http_handler *handler;
    bool takes_files; /* a query whose body may be as large as an upload */
};

/* Each gives the first value, or the empty string. */
struct pdb_str http_parameter(const struct http_request *request, const char *name);
struct pdb_str http_header(const struct http_request *request, const char *name);
/* Whether Content-Type is this, whatever its case and parameters. */
bool http_content_is(const struct http_request *request, const char *media_type);
/* Whether a person has opened this address in a browser, or a page has put it in a frame. */
bool http_wants_page(const struct http_request *request);
/* Equality without regard to ASCII case. */
bool http_same_text(struct pdb_str a, struct pdb_str b);

/* Undoes %XX. In a form, `+` is a space too. */
struct pdb_str http_unescape(const struct http_request *request, struct pdb_str text, bool form);
/* Adds the pairs of "a=1&b=2" to the parameters. */
enum pdb_status http_add_parameters(struct http_request *request, struct pdb_str form,
                                    struct pdb_error *err);
/* A parameter that is a whole number, not negative. `*out` is left alone if there is none. */
enum pdb_status http_count_parameter(const struct http_request *request, const char *name,
                                     int64_t *out, struct pdb_error *err);
/* The same for any number above 0. */
enum pdb_status http_number_parameter(const struct http_request *request, const char *name,
                                      double *out, struct pdb_error *err);
/* The parameter `counters`; PDB_UNTOLD if there is none. */
enum pdb_status http_counting_parameter(const struct http_request *request, enum pdb_counting *out,
                                        struct pdb_error *err);

/* Counts `bytes` against the server's budget until the request ends. False if there is no room. */
bool http_hold(struct http_request *request, size_t bytes);
/* Whether the body may grow to `size` bytes. */
enum pdb_status http_check_body(struct http_request *request, uint64_t size, struct pdb_error *err);
/* Whether the answer to a query may be `size` bytes long. */
enum pdb_status http_check_result(const struct http_request *request, size_t size,
                                  struct pdb_error *err);
/* A buffer to render in, in a child of `arena`. It ends the work soon after passing that limit. */
struct pdb_buf http_result_buffer(const struct http_request *request, struct pdb_arena *arena);
/* An engine with the server's limits, and no access to files. */
struct pdb_engine http_engine(const struct http_request *request, enum pdb_shape shape);

/* `body` is borrowed until the handler has returned. */
void http_reply(struct http_request *request, const char *media_type, struct pdb_str body);
void http_reply_header(struct http_request *request, const char *name, struct pdb_str value);
/* Fails with a status of the caller's choosing. */
enum pdb_status http_refuse(struct http_request *request, unsigned status, struct pdb_error *err,
                            const char *format, ...) PDB_PRINTF(4, 5);

#endif
