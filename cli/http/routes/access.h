/* cli/http/routes/access.h: who may ask: tokens, sessions, and the checks that keep other sites'
 * pages out. */
#ifndef PDB_HTTP_ROUTES_ACCESS_H
#define PDB_HTTP_ROUTES_ACCESS_H

#include "cli/http/server/request.h"

/* Checks Host and Origin. For an origin allowed by flag, adds the header that lets it read. */
enum pdb_status http_check_site(struct http_request *request, struct pdb_error *err);
/* Answers the question that a browser asks, with no token, before a cross-origin request. False if
 * this is not that question. */
bool http_answer_preflight(struct http_request *request);
enum pdb_status http_check_token(struct http_request *request, enum http_kind kind,
                                 struct pdb_error *err);

/* /session says what the asker may do; a POST with a token also signs a browser in. */
http_handler http_session, http_sign_out;

#endif
