/* query/render/common/words.h: a result's header in phrases, the same in text, reports and
 * pictures. They may hold any bytes; each format escapes them its own way. */
#ifndef PDB_QUERY_RENDER_COMMON_WORDS_H
#define PDB_QUERY_RENDER_COMMON_WORDS_H

#include "db/text/units.h"
#include "query/result/result.h"

enum { PDB_SHORT_COMMIT = 10 }; /* digits of its id */

/* The unit for the totals of `sets`, and for every amount shown with them. */
struct pdb_display_unit pdb_unit_of(const struct pdb_result *result, const struct pdb_set *sets);

/* "6.5%"; with `sign`, "+6.5%". */
struct pdb_str pdb_words_percent(struct pdb_arena *arena, double percent, bool sign);
/* Of a ratio: "+6.5%", "+35x". */
struct pdb_str pdb_words_relative(struct pdb_arena *arena, double relative);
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
/* "; compared as recorded", to follow the new side. `trust` is the result's, or a part's. */
struct pdb_str pdb_words_compared(struct pdb_arena *arena, const struct pdb_result *result,
                                  const struct pdb_trust *trust);
/* "Check mix (fail): " and the detail. */
struct pdb_str pdb_words_check(struct pdb_arena *arena, const struct pdb_check *check);

/* Whole sentences; each is empty where there is nothing to say. */
struct pdb_str pdb_words_overall(struct pdb_arena *arena, const struct pdb_result *result,
                                 const struct pdb_set *sets, const struct pdb_trust *trust);
/* The summary, without what to do next. */
struct pdb_str pdb_words_verdict(const struct pdb_trust *trust);
/* The one thing to do, or else the first caution; and which other checks have one. */
struct pdb_str pdb_words_next(struct pdb_arena *arena, const struct pdb_result *result);
/* For --explain: the scale, and what noise was measured between. */
struct pdb_str pdb_words_method(struct pdb_arena *arena, const struct pdb_trust *trust);
struct pdb_str pdb_words_rows_cut(struct pdb_arena *arena, const struct pdb_result *result);

/* Takes a line of at most `width` columns off the front of printable text. It breaks at a space
 * where there is one. */
struct pdb_str pdb_take_line(struct pdb_str *text, size_t width);

/* Printable text, cut to `width` columns by taking out its middle. */
struct pdb_str pdb_shorten(struct pdb_arena *arena, struct pdb_str text, size_t width);

/* Any bytes, as the text of an SVG or HTML element. */
void pdb_put_markup_text(struct pdb_buf *out, struct pdb_str text);

/* Whether --explain was given. */
bool pdb_is_explained(const struct pdb_result *result);
/* Whether the check warns, or fails without being the reason for the verdict. */
bool pdb_is_caution(const struct pdb_trust *trust, const struct pdb_check *check);

/* "baseline" or "new". */
const char *pdb_side_name(size_t side);

#endif
