/* cli/common/args.h: reading the command line. Options are asked for by their long name. */
#ifndef CLI_COMMON_ARGS_H
#define CLI_COMMON_ARGS_H

#include "cli/common/command.h"
#include "db/model/labels.h"

/* Fills the call's command (NULL if none is named), operands and options. Options may stand
 * anywhere before `--`. */
enum pdb_status cli_parse_args(struct cli_call *call, int argc, char **argv, struct pdb_error *err);

bool cli_flag(const struct cli_call *call, const char *name);
/* The last value given, or NULL. */
const char *cli_value(const struct cli_call *call, const char *name);
/* Every value given, in order. Each is also a C string. */
struct pdb_strs cli_values(const struct cli_call *call, const char *name);

/* --db, else $PROFDB_DB, else .profdb. */
const char *cli_db_name(const struct cli_call *call);

/* These leave `out` alone if the option was not given, and name it in their errors. */

/* A whole number above 0, such as 4096, 64k, 256MiB or 2G. The multiples are of 1024. */
enum pdb_status cli_size(const struct cli_call *call, const char *name, size_t *out,
                         struct pdb_error *err);
/* A number above 0. If the option's value is called PERCENT, a % may follow. */
enum pdb_status cli_number(const struct cli_call *call, const char *name, double *out,
                           struct pdb_error *err);
enum pdb_status cli_time(const struct cli_call *call, const char *name, int64_t now, int64_t *out,
                         struct pdb_error *err);
enum pdb_status cli_duration(const struct cli_call *call, const char *name, int64_t *out,
                             struct pdb_error *err);

/* Splits one value of a NAME=VALUE option. */
enum pdb_status cli_pair(const char *name, struct pdb_str text, struct pdb_label *out,
                         struct pdb_error *err);
/* Adds every NAME=VALUE of the option to `out`. An empty value, or two for one name, is refused. */
enum pdb_status cli_labels(const struct cli_call *call, const char *name, struct pdb_labels *out,
                           struct pdb_error *err);

#endif
