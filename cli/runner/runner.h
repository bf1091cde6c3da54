/* cli/runner/runner.h: statements through a client and its renderers, to whoever asked. Commands,
 * the shell and /api/query all run their scripts here. */
#ifndef CLI_RUNNER_RUNNER_H
#define CLI_RUNNER_RUNNER_H

#include "cli/client/client.h"
#include "cli/common/command.h"
#include "cli/source/source.h"
#include "query/complete.h"
#include "query/render/render.h"

struct cli_runner;

/* Whoever asked: a terminal, or an HTTP request. Only the first two are required. */
struct cli_audience {
    enum pdb_status (*print)(struct cli_runner *runner, struct pdb_str bytes,
                             struct pdb_error *err);
    void (*warn)(struct cli_runner *runner, struct pdb_str warning);
    /* Hears each statement's result, and the format that it was printed in, or NULL. */
    void (*remark)(const struct pdb_result *result, const struct pdb_renderer *printed);
    /* Whether nobody reads on. */
    bool (*has_left)(void);
    /* To render in, where that must keep to a limit. */
    struct pdb_buf (*buffer)(struct cli_runner *runner, struct pdb_arena *arena);
};

struct cli_output {
    const char *path;
    const struct pdb_renderer *renderer;
    struct pdb_buf bytes;
};

/* Between statements a caller may change `scope`, `engine`, `renderer` and `render`. */
struct cli_runner {
    struct pdb_arena *arena;
    struct cli_client *client; /* opened when a selector first needs it */
    const struct cli_audience *audience;
    struct cli_call *call; /* NULL in a server */
    struct cli_sources sources;
    struct pdb_scope scope;
    struct pdb_engine engine;            /* without `files`, no file is read or written */
    const struct pdb_renderer *renderer; /* for what is printed; NULL if -o takes its place */
    const struct pdb_renderer *named;    /* by --format, or NULL */
    struct pdb_render_options render;    /* for what is printed */
    PDB_VEC(struct cli_output) outputs;  /* -o: each collects every result */
    struct pdb_strs warnings;            /* added to every result */
    enum pdb_verdict verdict;            /* of the last statement */
    size_t rows;                         /* likewise */
    bool refused;                        /* some statement's sides declared different workloads */
};

/* The extension picks the format. `named`, which may be NULL, serves where that says nothing or
 * only "text", as it does for folded stacks in a .txt file. */
enum pdb_status cli_renderer_for(struct pdb_arena *arena, struct pdb_str path,
                                 const struct pdb_renderer *named, const struct pdb_renderer **out,
                                 struct pdb_error *err);
/* The same for the file after a statement's `>`. */
enum pdb_status cli_redirect_renderer(const struct cli_runner *runner, struct pdb_arena *arena,
                                      struct pdb_str path, const struct pdb_renderer **out,
                                      struct pdb_error *err);
/* Whether `names`, such as "text json", has that of `renderer`, which may be NULL. */
bool cli_is_one_of(const struct pdb_renderer *renderer, const char *names);

/* Runs one statement, for all its destinations from one snapshot, and tells its warnings. A
 * redirect is written at once; what is to be printed is appended to `screen`. */
enum pdb_status cli_run_statement(struct cli_runner *runner, const struct pdb_statement *statement,
                                  struct pdb_buf *screen, struct pdb_error *err);
/* Runs and prints them all, until one fails. Then it writes the -o files. */
enum pdb_status cli_run_statements(struct cli_runner *runner,
                                   const struct pdb_statement *statements, size_t count,
                                   struct pdb_error *err);

/* As pdb_run() and pdb_complete(), through the runner's client. */
enum pdb_status cli_result_of(struct cli_runner *runner, struct pdb_arena *arena,
                              const struct pdb_statement *statement, struct pdb_result *out,
                              struct pdb_error *err);
enum pdb_status cli_complete(struct cli_runner *runner, struct pdb_arena *arena,
                             struct pdb_str text, size_t cursor, struct pdb_completions *out,
                             struct pdb_error *err);

#endif
