/* db/formats/perf/stack.h: gathers the frames of one perf sample, leaf first. */
#ifndef PDB_FORMATS_PERF_STACK_H
#define PDB_FORMATS_PERF_STACK_H

#include "db/formats/common/reader.h"
#include "db/formats/perf/line.h"

struct pdb_perf_stack;

struct pdb_perf_stack *pdb_perf_stack_new(struct pdb_read *read);
/* Adds the frame if its text, after the address, has been seen before. That is the usual case, and
 * shows that the line is no header. */
bool pdb_perf_stack_add_known(struct pdb_perf_stack *stack, uint64_t address, struct pdb_str text);
enum pdb_status pdb_perf_stack_add(struct pdb_perf_stack *stack, uint64_t address,
                                   struct pdb_str text, struct pdb_error *err);
/* For the frame last added. */
enum pdb_status pdb_perf_stack_set_source(struct pdb_perf_stack *stack,
                                          struct pdb_perf_source source, struct pdb_error *err);
size_t pdb_perf_stack_depth(const struct pdb_perf_stack *stack);
void pdb_perf_stack_clear(struct pdb_perf_stack *stack);
/* Whether the last frame lacks the module that earlier ones had. */
bool pdb_perf_stack_ends_short(const struct pdb_perf_stack *stack);
/* Finds or adds the sample, and clears the stack. A `lone` frame came with no call chain. */
enum pdb_status pdb_perf_stack_finish(struct pdb_perf_stack *stack, uint32_t label_set, bool lone,
                                      uint32_t *sample, struct pdb_error *err);
/* Adds a note if stacks stop at the depth where perf does. */
void pdb_perf_stack_note_cuts(const struct pdb_perf_stack *stack);
/* Whether stacks mostly lead out of the kernel, or end where a program or a thread starts. */
bool pdb_perf_stacks_are_upside_down(const struct pdb_profile *profile);

#endif
