/* db/formats/format.h: bytes in any supported format to a profile, and a profile to pprof.
 * Messages name the place and the cause; the caller adds the file's name. Safe on any thread. */
#ifndef PDB_FORMATS_FORMAT_H
#define PDB_FORMATS_FORMAT_H

#include "db/model/profile.h"

/* 0 means the default. docs/formats.md lists those, and the flags that raise them. */
struct pdb_limits {
    size_t size;       /* bytes held after decompression */
    size_t depth;      /* frames in a stack */
    size_t name;       /* bytes in a name or a label */
    size_t labels;     /* names, over all samples; and values on one */
    size_t json_depth; /* nesting */
};

/* Zeroed is the default. */
struct pdb_read_options {
    const char *format;              /* a name from the format table; NULL detects it */
    struct pdb_str as_type, as_unit; /* what folded counts mean */
    double hz;                       /* folded counts are ticks at this rate */
    bool uploaded;                   /* over HTTP: perf is never run, and advice names no flag */
    const struct pdb_jfr_agent *jfr_agent; /* see jfr.h; NULL but for an upload from one */
    bool from_agent; /* it subtracts its own snapshots, and leaves their gauges alone */
    enum pdb_counting counting;
    struct pdb_limits limits;
};

/* Both fail with PDB_NOT_PROFILE, PDB_BAD_INPUT, PDB_LIMIT or PDB_IO. */

/* `fd` may be a pipe, and is left open. `path` is NULL unless the file can be opened again. */
enum pdb_status pdb_read_fd(struct pdb_arena *arena, int fd, const char *path,
                            const struct pdb_read_options *options, struct pdb_profile *out,
                            struct pdb_error *err);
/* The profile may point into `bytes`. */
enum pdb_status pdb_read_memory(struct pdb_arena *arena, struct pdb_str bytes,
                                const struct pdb_read_options *options, struct pdb_profile *out,
                                struct pdb_error *err);

/* The name of row `index` of the format table, or NULL past its end. */
const char *pdb_format_name(size_t index);

/* Appends the profile as a pprof message. */
void pdb_write_pprof(const struct pdb_profile *profile, bool gzip, struct pdb_buf *out);

#endif
