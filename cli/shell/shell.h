/* cli/shell/shell.h: the state of the interactive shell, and what its files share. */
#ifndef CLI_SHELL_SHELL_H
#define CLI_SHELL_SHELL_H

#include "cli/runner/terminal.h"
#include "query/complete.h"

struct shell {
    struct cli_runner runner;
    struct pdb_arena *scratch; /* emptied after each input */
    struct pdb_arena *files;   /* what file selectors have read */
    struct pdb_stop *stop;     /* cancelled by Ctrl-C */
    bool interactive, timer, paging, done;
    struct pdb_script past;  /* the statements so far; a refinement builds on the last */
    struct pdb_str previous; /* the last input that was not a dot command */
    struct pdb_buf pending;  /* the lines so far of an unfinished statement */
};

/* input.c */

/* Runs statements or a refinement. `name` is the file that they came from, or NULL if typed. */
enum pdb_status shell_run_text(struct shell *shell, const char *name, struct pdb_str text,
                               struct pdb_error *err);
/* Runs one statement again, saying first what it is. */
enum pdb_status shell_rerun(struct shell *shell, const struct pdb_statement *statement,
                            struct pdb_error *err);
/* Completes the end of `text`, which may be a refinement. */
enum pdb_status shell_complete(struct shell *shell, struct pdb_str text,
                               struct pdb_completions *out, struct pdb_error *err);

/* habits.c */

/* The inputs that a line from pprof's prompt stands for; any other text, as it is. */
struct pdb_strs shell_translate(const struct shell *shell, struct pdb_str text);
/* For a word that is no type: ours for pprof's name, or the verb that it is near. Or NULL. */
const char *shell_type_meant(struct pdb_str word);
const char *shell_verb_meant(struct pdb_str word);

/* dot.c */

struct shell_command {
    const char *name; /* with its dot */
    const char *operand, *help;
    enum pdb_status (*run)(struct shell *shell, struct pdb_str operand, struct pdb_error *err);
    /* The words that the operand can be, ended by NULL; NULL if it is not one of a list. */
    const char *(*choice)(size_t index);
};

/* The last has a NULL name. */
extern const struct shell_command shell_commands[];

bool shell_is_command(const struct shell *shell, struct pdb_str line);
enum pdb_status shell_run_command(struct shell *shell, struct pdb_str line, struct pdb_error *err);

/* topics.c */

const char *shell_topic_at(size_t index);
enum pdb_status shell_help(struct shell *shell, const struct shell_command *commands,
                           struct pdb_str topic, struct pdb_error *err);

/* tab.c */

/* What Tab does: replace the end of the line, or else show a list. */
struct shell_tab {
    size_t from;
    struct pdb_str insert, list;
};

/* `next` is the byte after the cursor, or 0. */
struct shell_tab shell_tab(struct shell *shell, struct pdb_str before_cursor, char next);

/* outside.c */

/* The terminal's lines, or 0 if they are not known. */
size_t shell_screen_height(void);
/* Prints, through a pager if it would not fit on the screen. */
enum pdb_status shell_page(struct shell *shell, struct pdb_str text, struct pdb_error *err);
/* Writes the result as a page, and starts a browser on it. */
enum pdb_status shell_browse(struct shell *shell, struct pdb_statement statement,
                             struct pdb_error *err);

#endif
