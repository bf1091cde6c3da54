/* cli/ab/checkout.h: revisions of a git repository, checked out aside. The repository is only read:
 * its files, index, references and list of worktrees stay as they are. */
#ifndef CLI_AB_CHECKOUT_H
#define CLI_AB_CHECKOUT_H

#include "db/model/profile.h"

struct cli_repository {
    const char *top;     /* of the user's checkout; absolute */
    const char *prefix;  /* from there to the folder that it was found from: "perf/", or "" */
    const char *scratch; /* for git's output */
};

struct cli_checkout {
    const struct cli_repository *repository;
    const char *top;
    const char *folder; /* `top`, and the repository's prefix; it ends with a slash */
};

/* Finds the repository that `folder` lies in ("" for this one). It removes $GIT_DIR and its kin
 * from our environment. */
enum pdb_status cli_repository_find(struct pdb_arena *arena, const char *folder,
                                    struct cli_repository *out, struct pdb_error *err);
/* The full id of the commit that `revision` names. */
enum pdb_status cli_resolve(struct pdb_arena *arena, const struct cli_repository *repository,
                            const char *revision, const char **commit, struct pdb_error *err);
/* That of HEAD; or NULL if a file that git tracks differs from it, or there is none. */
const char *cli_clean_head(struct pdb_arena *arena, const struct cli_repository *repository);
enum pdb_status cli_merge_base(struct pdb_arena *arena, const struct cli_repository *repository,
                               const char *one, const char *other, const char **commit,
                               struct pdb_error *err);
/* With those of its submodules that the user's checkout has. It is removed when `arena` ends. */
enum pdb_status cli_check_out(struct pdb_arena *arena, const struct cli_repository *repository,
                              const char *commit, struct cli_checkout *out, struct pdb_error *err);

/* Rewrites paths into the checkout as paths into the user's: they then are the same on both sides,
 * and still lead somewhere afterwards. */
void cli_checkout_rename(struct pdb_arena *arena, const struct cli_checkout *checkout,
                         struct pdb_profile *profile);

#endif
