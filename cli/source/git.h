/* cli/source/git.h: reading a repository's objects. git runs without a shell, starts no program
 * that the repository's settings name, fetches nothing, and reads no file of the working tree.
 * Several threads may each have a repository of their own open. */
#ifndef CLI_SOURCE_GIT_H
#define CLI_SOURCE_GIT_H

#include "db/base/hash.h"

struct cli_file {
    struct pdb_str path; /* from the top of the repository */
    const char *blob;
    struct pdb_strs lines; /* once read; line N is at N - 1 */
    uint32_t namesake;     /* the next file with the same last part, or PDB_NONE */
};

/* The files of one commit. */
struct cli_tree {
    const char *commit;
    PDB_VEC(struct cli_file) files;
    struct pdb_intern names; /* their last parts */
    PDB_VEC(uint32_t) first; /* by those */
};

/* What it has read stays in its arena, and is not read again. */
struct cli_git {
    struct pdb_arena *arena;
    const char *top;
    struct pdb_str prefix; /* from there to the folder that was named: "services/shop/", or "" */
    PDB_VEC(struct cli_tree *) trees;
};

struct cli_range {
    size_t first, last; /* lines, from 1 */
};

/* A commit, and what it made of a range of lines. A merge has neither `before` nor `after`. */
struct cli_edit {
    struct pdb_str commit, parents, author, subject;
    struct pdb_strs before, after;
};

struct cli_edits {
    struct cli_edit *at; /* the newest first */
    size_t count, capacity;
};

enum pdb_status cli_git_open(struct pdb_arena *arena, const char *folder, struct cli_git *out,
                             struct pdb_error *err);
/* The id of the commit that `revision`, which may be any bytes, names; or NULL. */
enum pdb_status cli_git_resolve(struct cli_git *git, struct pdb_str revision, const char **commit,
                                struct pdb_error *err);

/* The calls below take only such ids. */

/* How many commits `new` has that `base` has not. */
enum pdb_status cli_git_count(struct cli_git *git, const char *base, const char *new, int64_t *out,
                              struct pdb_error *err);
/* Links and submodules are left out. */
enum pdb_status cli_git_tree(struct cli_git *git, const char *commit, struct cli_tree **out,
                             struct pdb_error *err);
enum pdb_status cli_git_read(struct cli_git *git, struct cli_file *file, struct pdb_error *err);
/* The paths of the text files that have the word. */
enum pdb_status cli_git_grep(struct cli_git *git, const char *commit, struct pdb_str word,
                             struct pdb_strs *out, struct pdb_error *err);
/* The paths of `base` that `new` has changed or removed. */
enum pdb_status cli_git_changed(struct cli_git *git, const char *base, const char *new,
                                struct pdb_strs *out, struct pdb_error *err);
/* Appends the commits that `base` lacks and that changed the range of `new`'s file, through
 * renames. */
enum pdb_status cli_git_edits(struct cli_git *git, const char *base, const char *new,
                              const struct cli_file *file, struct cli_range range,
                              struct cli_edits *out, struct pdb_error *err);

#endif
