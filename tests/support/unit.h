/* tests/support/unit.h: cmocka, with an arena for each test and assertions on our types. */
#ifndef PDB_TESTS_UNIT_H
#define PDB_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "db/base/str.h"

/* Fresh for each test that is listed with TEST(). */
extern struct pdb_arena *arena;
extern struct pdb_error error;

int unit_setup(void **state);
int unit_teardown(void **state);

#define TEST(function) cmocka_unit_test_setup_teardown(function, unit_setup, unit_teardown)

#define assert_ok(call)                    \
    do {                                   \
        if ((call) != PDB_OK)              \
            fail_msg("%s", error.message); \
    } while (0)

#define assert_str(str, text) assert_string_equal(pdb_str_copy(arena, str).ptr, text)

/* A seeded generator: the next number below `bound`. */
uint64_t random_below(uint64_t *seed, uint64_t bound);
/* A new folder, removed with everything in it when the test ends. */
const char *temporary_folder(void);

#endif
