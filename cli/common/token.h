/* cli/common/token.h: tokens, which are never given on the command line, where others can see them.
 */
#ifndef CLI_COMMON_TOKEN_H
#define CLI_COMMON_TOKEN_H

#include "cli/common/command.h"

/* From the file that `option` names. `token` is left alone if the option was not given. */
enum pdb_status cli_read_token(const struct cli_call *call, const char *option,
                               struct pdb_str *token, struct pdb_error *err);
enum pdb_status cli_read_token_file(struct pdb_arena *arena, const char *path,
                                    struct pdb_str *token, struct pdb_error *err);

#endif
