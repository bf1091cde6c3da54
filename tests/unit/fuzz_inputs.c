/* Replays the fuzzers' seeds and the inputs that once failed, whole and cut off at every byte. */
#include <glob.h>
#include <stdio.h>

#include "tests/support/fuzz.h"
#include "tests/support/unit.h"

#define INPUTS "tests/fuzz/inputs/"

static void replay(const char *path)
{
    char bytes[4096];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    assert_true(feof(file));
    fclose(file);
    struct pdb_str rest = pdb_str_of(path + strlen(INPUTS)), target;
    pdb_str_next(&rest, '/', &target);
    target = pdb_str_copy(arena, target);
    for (size_t length = 0; length <= size; length++) {
        /* A copy of just that length lets ASan see a read past the end. */
        struct pdb_str input = {pdb_copy(arena, bytes, length, 1), length};
        const char *broken = fuzz_one(target.ptr, input);
        if (broken)
            fail_msg("%s, first %zu bytes: broken promise: %s", path, length, broken);
    }
}

static void inputs_break_no_promise(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob(INPUTS "*/*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        replay(found.gl_pathv[i]);
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(inputs_break_no_promise)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
