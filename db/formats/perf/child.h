/* db/formats/perf/child.h: another program, run without a shell, whose output is read as it comes.
 */
#ifndef PDB_FORMATS_PERF_CHILD_H
#define PDB_FORMATS_PERF_CHILD_H

#include "db/formats/common/input.h"

struct pdb_child; /* killed, if it still runs, when its arena is freed */

/* A file in memory that holds the rest of `from`. It is closed when the arena is freed. */
enum pdb_status pdb_memory_file(struct pdb_arena *arena, struct pdb_input *from, int *fd,
                                struct pdb_error *err);

/* `input` becomes its standard input, from the start, unless negative. A program that is not
 * installed is PDB_BAD_INPUT. */
enum pdb_status pdb_child_start(struct pdb_arena *arena, const char *const *arguments, int input,
                                struct pdb_child **out, struct pdb_error *err);
/* The same, with this environment in place of ours. */
enum pdb_status pdb_child_start_with(struct pdb_arena *arena, const char *const *arguments,
                                     char *const *environment, int input, struct pdb_child **out,
                                     struct pdb_error *err);
struct pdb_input *pdb_child_output(struct pdb_child *child, size_t limit);
/* Waits for it; true if it succeeded. */
bool pdb_child_finish(struct pdb_child *child);
/* The start of what it wrote to standard error, on one line. */
struct pdb_str pdb_child_complaints(const struct pdb_child *child);

#endif
