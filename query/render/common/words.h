/* query/render/common/words.h: a result's header in phrases, the same in text, reports and
 * pictures. They may hold any bytes; each format escapes them its own way. */
#ifndef PDB_QUERY_RENDER_COMMON_WORDS_H
#define PDB_QUERY_RENDER_COMMON_WORDS_H

#include "db/text/units.h"
#include "query/result/result.h"

/* The unit for the totals of `sets`, and for every amount shown with them. */
struct pdb_display_unit pdb_unit_of(const struct pdb_result *result, const struct pdb_set *sets);

/* "6.5%"; with `sign`, "+6.5%". */
struct pdb_str pdb_words_percent(struct pdb_arena *arena, double percent, bool sign);
/* "15,880 ms"; with `sign`, "+15,880 ms". */
struct pdb_str pdb_words_amount(struct pdb_arena *arena, double value,
                                const struct pdb_display_unit *unit, bool sign);
/* "2026-01-02 07:31:00", in UTC. */
struct pdb_str pdb_words_time(struct pdb_arena *arena, int64_t time);
/* arm="base", service="shop" */
struct pdb_str pdb_words_labels(struct pdb_arena *arena, const struct pdb_labels *labels);
/* service="shop" */
struct pdb_str pdb_words_part(struct pdb_arena *arena, const struct pdb_result *result,
                              const struct pdb_part *part);
/* "10 profiles, 15,880 ms of cpu, 2026-01-02 07:31:00 to 07:45:00 UTC" */
struct pdb_str pdb_words_set(struct pdb_arena *arena, const struct pdb_result *result,
                             const struct pdb_set *sets, size_t side);
/* The same, after the selector. */
struct pdb_str pdb_words_source(struct pdb_arena *arena, const struct pdb_result *result,
                                const struct pdb_set *sets, size_t side);
/* "Check mix (fail): " and the detail. */
struct pdb_str pdb_words_check(struct pdb_arena *arena, const struct pdb_check *check);

/* Whole sentences; each is empty where there is nothing to say. */
struct pdb_str pdb_words_overall(struct pdb_arena *arena, const struct pdb_result *result,
                                 const struct pdb_set *sets, const struct pdb_trust *trust);
struct pdb_str pdb_words_scale(struct pdb_arena *arena, const struct pdb_trust *trust);
struct pdb_str pdb_words_rows_cut(struct pdb_arena *arena, const struct pdb_result *result);

/* Takes a line of at most `width` columns off the front of printable text. It breaks at a space
 * where there is one. */
struct pdb_str pdb_take_line(struct pdb_str *text, size_t width);

/* Printable text, cut to `width` columns by taking out its middle. */
struct pdb_str pdb_shorten(struct pdb_arena *arena, struct pdb_str text, size_t width);

/* "baseline" or "new". */
const char *pdb_side_name(size_t side);

#endif
