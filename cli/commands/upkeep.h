/* cli/commands/upkeep.h: what the upkeep commands share. Each prints one report, as text or JSON.
 */
#ifndef CLI_COMMANDS_UPKEEP_H
#define CLI_COMMANDS_UPKEEP_H

#include "cli/client/connect.h"

/* --format */
extern const struct cli_option cli_report_options[];
/* --now, --set */
extern const struct cli_option cli_selector_options[];

/* Whether the report is to be JSON. Errors then are too, so ask first. */
bool cli_report_is_json(struct cli_call *call);

/* Parses an operand, before the database is opened. It may not name a file. */
enum pdb_status cli_read_selector(struct cli_call *call, const char *text, struct pdb_selector *out,
                                  struct pdb_error *err);
/* Prints them on standard error. */
extern const struct cli_listener cli_warnings_shown;

/* "1.5 MiB" */
const char *cli_bytes_text(struct pdb_arena *arena, size_t bytes);
/* `, "from": ..., "to": ...`; both are null for PDB_NO_TIME. */
void cli_put_json_span(struct pdb_buf *out, int64_t oldest, int64_t newest);
/* After a failure to read `what`: damage is listed, and any other is passed on. */
enum pdb_status cli_list_damage(struct pdb_arena *arena, struct pdb_strs *damage, const char *what,
                                const struct pdb_error *err);
/* A line for each, or `, "damage": [...]`. */
void cli_put_damage(struct pdb_buf *out, const struct pdb_strs *damage, bool json);
struct pdb_str cli_copied_json(struct pdb_arena *arena, const struct pdb_copied *copied);

#endif
