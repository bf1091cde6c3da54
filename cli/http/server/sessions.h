/* cli/http/server/sessions.h: the browsers that have signed in. Each holds a random key in place of
 * the token. Keys are kept in memory, so a restart signs everyone out. Any thread may call. */
#ifndef PDB_HTTP_SERVER_SESSIONS_H
#define PDB_HTTP_SERVER_SESSIONS_H

#include "db/base/error.h"
#include "db/base/str.h"

enum http_role { HTTP_STRANGER, HTTP_READER, HTTP_WRITER };

struct http_sessions *http_sessions_new(struct pdb_arena *arena);
/* Before any begins. Keys are then signed with their role's token instead, so that they hold on
 * every server that has it, for 12 hours. Only the server that ends one knows that it has ended. */
void http_share_sessions(struct http_sessions *sessions, struct pdb_str token,
                         struct pdb_str read_token);
/* Past 4,096 sessions of a role, its oldest ends. */
enum pdb_status http_session_begin(struct http_sessions *sessions, enum http_role role,
                                   struct pdb_arena *arena, struct pdb_str *key,
                                   struct pdb_error *err);
/* HTTP_STRANGER if the key is unknown. With `end`, it is unknown from then on. */
enum http_role http_session_find(struct http_sessions *sessions, struct pdb_str key, bool end);

/* The time this takes depends only on the length of `offered`. No secret is empty. */
bool http_is_secret(struct pdb_str offered, struct pdb_str secret);

#endif
