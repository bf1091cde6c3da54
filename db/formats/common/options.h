/* db/formats/common/options.h: how a file is to be read. */
#ifndef PDB_FORMATS_COMMON_OPTIONS_H
#define PDB_FORMATS_COMMON_OPTIONS_H

#include "db/model/profile.h"

/* 0 means the default. docs/formats.md lists those, and the flags that raise them. */
struct pdb_limits {
    size_t size;       /* bytes held after decompression */
    size_t depth;      /* frames in a stack */
    size_t name;       /* bytes in a name or a label */
    size_t labels;     /* names, over all samples; and values on one */
    size_t json_depth; /* nesting */
};

/* Folded stacks as a protocol has them: no title, comment or second count, and every semicolon ends
 * a frame. */
enum pdb_strict {
    PDB_LENIENT,
    PDB_STRICT_COUNTS, /* each line ends in a space and a whole number */
    PDB_STRICT_LINES,  /* each line is one sample, with no count */
};

/* Zeroed is the default. */
struct pdb_read_options {
    const char *format;              /* a name from the format table; NULL detects it */
    struct pdb_str as_type, as_unit; /* what folded counts mean */
    double hz;                       /* folded counts are ticks at this rate */
    enum pdb_strict strict;          /* for the format "folded" */
    bool uploaded;                   /* over HTTP: perf is never run, and advice names no flag */
    bool may_be_empty; /* a perf.data or speedscope file with no samples gives no types */
    const struct pdb_jfr_agent *jfr_agent; /* see jfr.h; NULL but for an upload from one */
    bool from_agent; /* it subtracts its own snapshots, and leaves their gauges alone */
    enum pdb_counting counting;
    struct pdb_str go_name;   /* of the profile that a Go process was asked for, such as "block" */
    struct pdb_str url_token; /* for a file that is a URL: sent as Bearer */
    int64_t url_timeout;      /* likewise; it has no default */
    struct pdb_strs symbols;  /* files and folders that an import may take symbols from */
    struct pdb_limits limits;
};

#endif
