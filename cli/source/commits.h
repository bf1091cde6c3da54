/* cli/source/commits.h: the commits between two revisions that touched what grew. */
#ifndef CLI_SOURCE_COMMITS_H
#define CLI_SOURCE_COMMITS_H

#include "cli/source/evidence.h"

#define CLI_NO_COMMIT_TOUCHED "No commit touched that code"

struct cli_commit {
    struct pdb_str id, subject, author;
    struct pdb_str name;   /* the function in which it came nearest to the growth */
    struct pdb_str reason; /* "wrote cart.go:42 in main.price" */
    double delta;          /* the growth in that function and beneath it */
    double score, other_scores;
    size_t row; /* of the evidence */
};

struct cli_commits {
    struct cli_commit *at; /* the likeliest first */
    size_t count, capacity;
    struct pdb_str sentence; /* names the first, or says why there is none */
};

/* A commit must explain `least` of the result's unit, if that is above 0. */
enum pdb_status cli_rank_commits(struct pdb_arena *arena, const struct cli_evidence *evidence,
                                 double least, struct cli_commits *out, struct pdb_error *err);

#endif
