/* tests/support/profiles.h: profiles as plain text, to compare with what a test expects. */
#ifndef PDB_TESTS_PROFILES_H
#define PDB_TESTS_PROFILES_H

#include "db/formats/format.h"

/* Reads with default options, and fails the test if that fails. */
struct pdb_profile profile_of(struct pdb_str bytes);
/* The message that reading fails with; the test fails if the status is any other. */
const char *refusal_of(struct pdb_str bytes, enum pdb_status status);

/* A line a sample: "main;work{k=v} 3 30\n". An unnamed frame is its address in hex, and an
 * inlined one ends in "_[i]". */
const char *stacks_text(const struct pdb_profile *profile);
/* Every field, for telling whether two profiles are the same. */
const char *whole_text(const struct pdb_profile *profile);

#define assert_contains(text, part)                          \
    do {                                                     \
        const char *searched = (text);                       \
        if (!strstr(searched, part))                         \
            fail_msg("\"%s\" lacks \"%s\"", searched, part); \
    } while (0)

#endif
