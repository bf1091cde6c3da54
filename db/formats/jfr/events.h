/* db/formats/jfr/events.h: which events become which sample types. */
#ifndef PDB_FORMATS_JFR_EVENTS_H
#define PDB_FORMATS_JFR_EVENTS_H

#include "db/model/profile.h"

/* In the order in which one that occurs becomes the default. */
enum pdb_jfr_source {
    PDB_JFR_EXECUTION,
    PDB_JFR_CPU_TIME,
    PDB_JFR_WALL,
    PDB_JFR_ALLOC_SAMPLE,
    PDB_JFR_ALLOC_IN_TLAB,
    PDB_JFR_ALLOC_OUTSIDE_TLAB,
    PDB_JFR_MALLOC,
    PDB_JFR_LIVE,
    PDB_JFR_MONITOR,
    PDB_JFR_PARK,
    PDB_JFR_NATIVE,
    PDB_JFR_SOURCES,
};

/* An event adds to a count, and to an amount of bytes or time. Either name may be NULL. */
struct pdb_jfr_mapping {
    const char *event, *family, *count, *amount;
    const char *amount_field; /* NULL: the amount is the count times the sampling period */
    const char *amount_unit, *period_type, *period_unit;
};

extern const struct pdb_jfr_mapping pdb_jfr_mappings[PDB_JFR_SOURCES];

/* The source that events of this name belong to, or PDB_JFR_SOURCES. */
enum pdb_jfr_source pdb_jfr_source_of(struct pdb_str event);
/* The type of a source's amount, or else of its count. */
struct pdb_type pdb_jfr_sample_type(enum pdb_jfr_source source, bool amount);

#endif
