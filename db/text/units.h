/* db/text/units.h: numbers for people. A `unit` is a profile's: nanoseconds, bytes, count, ... */
#ifndef PDB_TEXT_UNITS_H
#define PDB_TEXT_UNITS_H

#include "db/base/str.h"

/* With thousands separators: "15,880", "-1,036.50". */
void pdb_put_grouped(struct pdb_buf *buf, double value, int decimals);
struct pdb_str pdb_count_text(struct pdb_arena *arena, uint64_t count);
/* "1 profile", "1,200 profiles", "3 batches". */
struct pdb_str pdb_plural(struct pdb_arena *arena, uint64_t count, const char *noun);

/* One amount, to about three digits: "15.9 s", "2.5 h", "1.5 MiB", "1,588", "12 cycles". */
void pdb_put_amount(struct pdb_buf *buf, double value, struct pdb_str unit);
struct pdb_str pdb_amount_text(struct pdb_arena *arena, double value, struct pdb_str unit);

/* One unit for all the amounts of a table, so that they compare at a glance. */
struct pdb_display_unit {
    const char *symbol; /* empty unless the amounts are times or bytes */
    double size;
    int decimals;
};

/* Keeps at least four digits of `largest`. */
struct pdb_display_unit pdb_display_unit(struct pdb_str unit, double largest);
/* "15,880 ms". A small amount gets more decimals, so that only zero reads as zero. */
void pdb_put_in_unit(struct pdb_buf *buf, double value, const struct pdb_display_unit *unit);

#endif
