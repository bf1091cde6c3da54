#include "tests/support/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "db/base/hash.h"

struct pdb_arena *arena;
struct pdb_error error;

int unit_setup(void **state)
{
    (void)state;
    arena = pdb_arena_root();
    error = (struct pdb_error){0};
    return arena ? 0 : -1;
}

int unit_teardown(void **state)
{
    (void)state;
    pdb_arena_free(arena);
    return 0;
}

uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    return pdb_mix(*seed += 0x9e3779b97f4a7c15U) % bound;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *temporary_folder(void)
{
    const char *parent = getenv("TMPDIR");
    char *path = (char *)pdb_format(arena, "%s/profdb-test-XXXXXX", parent ? parent : "/tmp").ptr;
    assert_non_null(mkdtemp(path));
    pdb_arena_defer(arena, remove_folder, path);
    return path;
}
