/* db/formats/common/reader.h: what a format supplies. Each is a folder beside this one and a row
 * in format.c. */
#ifndef PDB_FORMATS_COMMON_READER_H
#define PDB_FORMATS_COMMON_READER_H

#include "db/formats/common/builder.h"
#include "db/formats/common/input.h"

/* One file being read. */
struct pdb_read {
    struct pdb_arena *scratch;              /* freed when the read ends */
    const struct pdb_read_options *options; /* every limit is filled in */
    struct pdb_input *input;        /* decompressed; text is UTF-8, with no byte order mark */
    const char *path;               /* NULL unless `input` is exactly this file's bytes */
    struct pdb_builder *builder;    /* started, and empty */
    struct pdb_perf_places *places; /* NULL but for the text of a perf.data */
    bool may_be_endless; /* a reader that streams may pass the size limit: nobody asked for one */
    bool time_is_exact;  /* set by a reader whose time needs no check */
};

struct pdb_format {
    const char *name;
    /* Whether the input is meant to be this format, even if damaged or cut off further on. `head`
     * is the start of the input, and all of it if that opens a JSON object. NULL for a variant that
     * another reader finds. */
    bool (*sniff)(struct pdb_read *read, struct pdb_str head);
    /* Fills `read->builder`. With --input-format, it is called on bytes that were never sniffed. */
    enum pdb_status (*read)(struct pdb_read *read, struct pdb_error *err);
    bool loose;       /* other kinds of text could pass for it, so known ones are refused first */
    bool bare_counts; /* it does not say what it counts, so --as and --hz do */
};

extern const struct pdb_format pdb_format_pprof, pdb_format_jfr, pdb_format_speedscope,
    pdb_format_cpuprofile, pdb_format_perf_data, pdb_format_perf, pdb_format_folded,
    pdb_format_differential, pdb_format_firefox, pdb_format_chrome_trace, pdb_format_heapprofile,
    pdb_format_bpftrace, pdb_format_dtrace;

/* Whether a profile could have been captured then. */
static inline bool pdb_is_plausible_time(int64_t time)
{
    const int64_t year_2000 = 946684800, year_2100 = 4102444800;
    return time / PDB_SECOND >= year_2000 && time / PDB_SECOND < year_2100;
}

#endif
