/* cli/common/io.h: whole files in and out, and what kind of terminal is attached. */
#ifndef CLI_COMMON_IO_H
#define CLI_COMMON_IO_H

#include "db/base/str.h"

/* "-" is standard input. The text is followed by a NUL. More than `limit` bytes is PDB_LIMIT. */
enum pdb_status cli_read_file(struct pdb_arena *arena, const char *path, size_t limit,
                              struct pdb_str *out, struct pdb_error *err);
/* The same for a script, which comes out in UTF-8 whatever its byte order mark says. */
enum pdb_status cli_read_text(struct pdb_arena *arena, const char *path, size_t limit,
                              struct pdb_str *out, struct pdb_error *err);
/* Replaces a regular file by rename, so a failure leaves the old one or none. A device or a pipe
 * is written in place. */
enum pdb_status cli_write_file(struct pdb_arena *arena, const char *path, struct pdb_str bytes,
                               struct pdb_error *err);
/* Whether anything has that name, even a link that leads nowhere. */
bool cli_path_exists(const char *path);

/* Writes to standard output, unbuffered. A reader that has left is no error. */
enum pdb_status cli_print(struct pdb_str bytes, struct pdb_error *err);
/* Whether standard output is a pipe whose reader has left. */
bool cli_reader_left(void);

/* Columns, or 0 if `fd` is no terminal. */
size_t cli_terminal_width(int fd);
/* A terminal that can move its cursor. */
bool cli_is_smart_terminal(int fd);
/* Such a terminal, unless $NO_COLOR is set. */
bool cli_wants_colour(int fd);

#endif
