/* cli/jobs/scrape/settings.h: serve's options for scraping, and the files that they name. */
#ifndef CLI_JOBS_SCRAPE_SETTINGS_H
#define CLI_JOBS_SCRAPE_SETTINGS_H

#include "cli/common/command.h"
#include "cli/jobs/scrape/targets.h"

extern const struct cli_option scrape_options[];

/* A file of targets, or of the token. What was last read from it holds while it is bad. */
struct scrape_file {
    const char *path;
    struct pdb_arena *arena;
    struct pdb_str text;
    struct scrape_targets targets;
    struct pdb_error trouble; /* its status is PDB_OK if there is none */
};

struct scrape_settings {
    struct pdb_arena *arena; /* theirs */
    int64_t interval, timeout;
    struct scrape_targets named; /* by flags */
    PDB_VEC(struct scrape_file) files;
    struct scrape_file *token; /* one of those, with the token as its text; or NULL */
};

/* `*out` is NULL if nothing is to be scraped. A file that is bad from the start is an error. */
enum pdb_status scrape_read_settings(const struct cli_call *call, struct scrape_settings **out,
                                     struct pdb_error *err);
/* Sets the file's `trouble`. True if what holds has changed. */
bool scrape_reread(const struct scrape_settings *settings, struct scrape_file *file);
/* Those of all flags and files, as scrape_distinct_targets() gives them. */
struct scrape_targets scrape_all_targets(struct pdb_arena *arena,
                                         const struct scrape_settings *settings);

#endif
