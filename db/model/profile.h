/* db/model/profile.h: one capture in memory, whatever format it came in.
 * Everything it points to lives as long as the arena that it was read into. */
#ifndef PDB_MODEL_PROFILE_H
#define PDB_MODEL_PROFILE_H

#include "db/base/clock.h"
#include "db/model/labels.h"

struct pdb_frame {
    struct pdb_str name; /* as it came; empty if unsymbolized */
    struct pdb_str file, module;
    uint64_t address;         /* only where there is no name */
    int32_t line, start_line; /* 0 if unknown */
    bool inlined;             /* into the frame before it, its caller */
    /* Only where there is no name, and no part of a profile's id. They let symbols be found later.
     */
    struct pdb_str build_id;
    uint64_t offset;         /* of the instruction in the module's file; 0 if unknown */
    uint64_t mapping_offset; /* where in that file its mapping starts; 0 if unknown */
};

/* Set in an `offset` that counts from the start of the module as it lies in memory. Where a linker
 * leaves gaps between segments, as lld does, only the file can turn one kind into the other. */
#define PDB_OFFSET_IN_MEMORY (UINT64_C(1) << 62)

/* Fractional counts are kept as millionths. */
enum { PDB_FRACTION_SCALE = 1000000 };

/* What a column of values measures. Types are the same if family, name and unit are. */
struct pdb_type {
    struct pdb_str family; /* Pyroscope's __name__: process_cpu, memory, mutex, ... */
    struct pdb_str name, unit;
    struct pdb_str period_type, period_unit;
    bool gauge;      /* merges as the mean, not the sum */
    bool fractional; /* values are multiplied by PDB_FRACTION_SCALE */
};

struct pdb_column {
    struct pdb_type type;
    int64_t *values; /* one for each sample */
    int64_t period;  /* in `period_unit`; 0 if unknown */
    /* How many observations the profiler made to get these values: 1,500 ticks behind 15 s of cpu.
     * Counting noise follows from it, so it is 0 unless it is really known. */
    int64_t events;
    const int64_t *increases; /* one for each sample, in a profile that is `cut_off`; or NULL */
};

struct pdb_sample {
    size_t start;       /* of its frames in `stacks`, root first */
    uint32_t depth;     /* may be 0 */
    uint32_t label_set; /* in `label_sets` */
    /* If not 0, its frames go on from the whole stack of sample `above - 1`, an earlier one. Only
     * formats that are call trees do this, such as cpuprofile. */
    uint32_t above;
};

/* What the user says of snapshots with the same labels. The numbers are stored. */
enum pdb_counting { PDB_UNTOLD, PDB_ONE_PROCESS, PDB_SEPARATE_RUNS, PDB_COUNTINGS };

/* The choices of --counters, from PDB_ONE_PROCESS on; NULL past their end. */
const char *pdb_counting_name(size_t index);
/* PDB_UNTOLD for any other name. */
enum pdb_counting pdb_counting_called(struct pdb_str name);

/* Frames, label sets and samples may repeat or go unused: the store merges them. */
struct pdb_profile {
    struct pdb_labels labels; /* those that the file itself carries */
    int64_t time;             /* or PDB_NO_TIME */
    bool time_is_assumed;     /* an export of a file that stated none: it is no part of the id */
    bool time_is_guessed;     /* the file's was implausible, and was read in another unit */
    bool has_chains;          /* some sample has `above` */
    int64_t duration;         /* 0 if unknown */
    bool is_snapshot;         /* but for its gauges, it counts from the start of its process */
    bool is_continued; /* an export of a snapshot that had others beside it: it is not lone */
    /* An export of a snapshot without the one before it, which was taken at `since`. It counts as
     * its columns' `increases`, if they have any; or whole, if it `restarted`; or as a base. */
    bool cut_off, restarted;
    int64_t since;
    enum pdb_counting counting;
    uint64_t salt; /* tells it from an equal profile that is no copy of it; or 0 */
    size_t default_column;
    struct pdb_strs build_ids;
    struct pdb_labels builds; /* by module: which of those it has, where that is known */
    PDB_VEC(struct pdb_column) columns;
    PDB_VEC(struct pdb_frame) frames;
    PDB_VEC(uint32_t) stacks;              /* indexes into `frames` */
    PDB_VEC(struct pdb_labels) label_sets; /* numbers are decimal text */
    PDB_VEC(struct pdb_sample) samples;
    struct pdb_strs notes; /* what the user should hear, though the profile was read */
};

#endif
