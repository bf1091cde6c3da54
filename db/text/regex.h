/* db/text/regex.h: PCRE2 with match limits. Text need not be valid UTF-8. */
#ifndef PDB_TEXT_REGEX_H
#define PDB_TEXT_REGEX_H

#include "db/base/str.h"

struct pdb_regex; /* one thread at a time; lives as long as its arena */

/* `whole` anchors the pattern at both ends. A bad pattern is PDB_BAD_QUERY. */
enum pdb_status pdb_regex_compile(struct pdb_arena *arena, struct pdb_str pattern, bool whole,
                                  struct pdb_regex **out, struct pdb_error *err);
/* A pattern that takes too many steps on this text is PDB_BAD_QUERY. It heeds the stop (stop.h). */
enum pdb_status pdb_regex_match(struct pdb_regex *regex, struct pdb_str text, bool *matched,
                                struct pdb_error *err);
/* A group of the last match, which was against `text`; empty if it took no part. */
struct pdb_str pdb_regex_group(const struct pdb_regex *regex, struct pdb_str text, size_t group);
size_t pdb_regex_group_count(const struct pdb_regex *regex);
/* The highest group that a replacement refers to. */
size_t pdb_replacement_groups(struct pdb_str replacement);
/* Appends `text` with each match replaced. In `replacement`, $1 or ${1} is a group and $$ is a
 * dollar sign; everything else is literal. */
enum pdb_status pdb_regex_replace(struct pdb_regex *regex, struct pdb_str text,
                                  struct pdb_str replacement, struct pdb_buf *out,
                                  struct pdb_error *err);

#endif
