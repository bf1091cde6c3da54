/* db/formats/perf/places.h: the files and lines of a perf.data's frames. `perf script -F +srcline`
 * looks up every frame of every sample, and is many times slower for it. Here each address is
 * looked up once, in each binary that has a line table. */
#ifndef PDB_FORMATS_PERF_PLACES_H
#define PDB_FORMATS_PERF_PLACES_H

#include "db/formats/common/reader.h"

struct pdb_perf_places;

/* `input` is perf's argument for the recording, and `copy` its standard input or -1. */
struct pdb_perf_places *pdb_perf_places_new(struct pdb_read *read, const char *input, int copy);
/* The number of a module that is a file, or PDB_NONE. */
uint32_t pdb_perf_places_module(struct pdb_perf_places *places, struct pdb_str path);
/* Takes in a line that has PERF_RECORD_MMAP; any other is passed over. */
void pdb_perf_places_map(struct pdb_perf_places *places, struct pdb_str line);
/* In a call chain perf prints offsets in the file, but for a lone frame the address in memory. This
 * gives 0 if no mapping holds that. */
uint64_t pdb_perf_places_offset(const struct pdb_perf_places *places, uint32_t module,
                                uint64_t address);
/* Swaps `*frame` for one of its own for this offset. `level` counts the inlined calls above it. */
enum pdb_status pdb_perf_places_mark(struct pdb_perf_places *places, uint32_t module,
                                     uint64_t offset, uint32_t level, uint32_t *frame,
                                     struct pdb_error *err);
/* Gives the marked frames their files and lines. */
enum pdb_status pdb_perf_places_fill(struct pdb_perf_places *places, struct pdb_error *err);

/* The build id that the recording has for a module; empty if it has none. */
struct pdb_str pdb_perf_places_build_id(struct pdb_perf_places *places, struct pdb_str path);

#endif
