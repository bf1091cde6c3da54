/* cli/common/runner.h: statements to standard output, to -o files and to redirects. */
#ifndef CLI_COMMON_RUNNER_H
#define CLI_COMMON_RUNNER_H

#include "cli/common/command.h"
#include "grammar/parse.h"
#include "query/engine.h"
#include "query/render/render.h"

/* --format, -o, --type, --now, --set, --palette, --colour-noise, --explain */
extern const struct cli_option cli_result_options[];
/* --detectable */
extern const struct cli_option cli_verdict_options[];

struct cli_output {
    const char *path;
    const struct pdb_renderer *renderer;
    struct pdb_buf bytes;
};

/* Between statements a caller may change `scope`, `engine`, `renderer` and `render`. */
struct cli_runner {
    struct cli_call *call;
    struct pdb_scope scope;              /* with --now and --set */
    struct pdb_engine engine;            /* `store` is opened when a selector first needs it */
    const struct pdb_renderer *renderer; /* for standard output; NULL if -o takes its place */
    struct pdb_render_options render;    /* with the colour and width of standard output */
    PDB_VEC(struct cli_output) outputs;  /* -o */
    struct pdb_strs warnings;            /* added to every result */
    enum pdb_verdict verdict;            /* of the last statement */
    bool refused;                        /* some statement's sides declared different workloads */
};

/* Sets up from whichever options of this file and of read_options.h the call has. */
enum pdb_status cli_runner_start(struct cli_call *call, struct cli_runner *out,
                                 struct pdb_error *err);
/* Opens the database for reading, unless it is open. It is never created. */
enum pdb_status cli_runner_open_store(struct cli_runner *runner, struct pdb_error *err);

/* Runs one statement, and prints its warnings. A redirect is written at once; what is meant for
 * standard output is appended to `screen`. */
enum pdb_status cli_run_statement(struct cli_runner *runner, const struct pdb_statement *statement,
                                  struct pdb_buf *screen, struct pdb_error *err);
/* Refuses results that could not be delivered, before any time is spent on them. */
enum pdb_status cli_check_destinations(const struct cli_runner *runner,
                                       const struct pdb_statement *statements, size_t count,
                                       struct pdb_error *err);
/* Checks, runs and prints them all, then writes the -o files. A refused diff sets the exit status.
 */
enum pdb_status cli_run_script(struct cli_runner *runner, const struct pdb_statement *statements,
                               size_t count, struct pdb_error *err);

/* The exit status of `check` and `ab`. */
enum cli_exit cli_exit_of_verdict(enum pdb_verdict verdict);

#endif
