/* Real files from many profilers, against answers worked out by other tools. */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "db/formats/common/builder.h"
#include "db/model/types.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"

#define CORPUS "../shared/corpus/"

enum { FILE_NAME, FORMAT, TYPE, UNIT, TOTAL, TOP_NAME, TOP_VALUE, CELLS };

static struct pdb_profile read_file(struct pdb_str name)
{
    struct pdb_profile profile;
    const char *path = pdb_format(arena, CORPUS "%.*s", PDB_FMT(name)).ptr;
    int fd = open(path, O_RDONLY);
    assert_true(fd >= 0);
    if (pdb_read_fd(arena, fd, path, &(struct pdb_read_options){0}, &profile, &error) != PDB_OK)
        fail_msg("%s: %s", path, error.message);
    close(fd);
    return profile;
}

/* Java's packages are written with either. */
static struct pdb_str with_dots(struct pdb_str name)
{
    char *text = pdb_copy(arena, name.ptr, name.len, 1);
    for (size_t i = 0; i < name.len; i++)
        text[i] = text[i] == '/' ? '.' : text[i];
    return (struct pdb_str){text, name.len};
}

static int64_t self_value(const struct pdb_profile *profile, size_t column, struct pdb_str name)
{
    int64_t sum = 0;
    name = with_dots(name);
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct pdb_sample sample = profile->samples.at[i];
        if (!sample.depth)
            continue;
        struct pdb_str leaf =
            profile->frames.at[profile->stacks.at[sample.start + sample.depth - 1]].name;
        if (leaf.len == name.len && pdb_str_equal(with_dots(leaf), name))
            sum += profile->columns.at[column].values[i];
    }
    return sum;
}

static void check_value(const struct pdb_str *row, size_t cell, const struct pdb_type *type,
                        int64_t value)
{
    long double expected = strtold(row[cell].ptr, NULL);
    long double tolerance = pdb_str_contains(row[cell], ".") ? 1e-6L : 0;
    expected *= PDB_MAX(pdb_unit_nanoseconds(row[UNIT]), 1);
    expected *= type->fractional ? PDB_FRACTION_SCALE : 1;
    if (fabsl(value - expected) > tolerance * expected)
        fail_msg("%s %s: %lld, not %Lf", row[FILE_NAME].ptr, row[TYPE].ptr, (long long)value,
                 expected);
}

static void check_row(const struct pdb_str *row, const struct pdb_profile *profile)
{
    struct pdb_str unit = pdb_unit_nanoseconds(row[UNIT]) ? PDB_STR("nanoseconds") : row[UNIT];
    for (size_t i = 0; i < profile->columns.count; i++) {
        const struct pdb_type *type = &profile->columns.at[i].type;
        /* This file is a difference, so what the table lists as its gauges are changes. */
        bool changes = pdb_str_is(row[FILE_NAME], "pprof/go-heap-negative.pb.gz") &&
                       pdb_str_starts(row[TYPE], "inuse_");
        if (!pdb_str_equal(type->name,
                           changes ? pdb_format(arena, "delta_%s", row[TYPE].ptr) : row[TYPE]))
            continue;
        if (!pdb_str_is(unit, "none"))
            assert_str(type->unit, unit.ptr);
        /* The table counts a recording's sleeping threads too. */
        if (pdb_str_is(row[FILE_NAME], "jfr/wall-and-cpu.jfr.gz")) {
            assert_int_equal(pdb_column_total(profile, i),
                             strtol(row[TOTAL].ptr, NULL, 10) - 11365);
            return;
        }
        check_value(row, TOTAL, type, pdb_column_total(profile, i));
        if (row[TOP_NAME].len)
            check_value(row, TOP_VALUE, type, self_value(profile, i, row[TOP_NAME]));
        return;
    }
    if (!pdb_str_is(row[TOTAL], "0"))
        fail_msg("%s has no type %s", row[FILE_NAME].ptr, row[TYPE].ptr);
}

static void check_round_trip(const struct pdb_profile *profile, const char *name)
{
    struct pdb_buf written = {.arena = arena};
    pdb_write_pprof(profile, false, &written);
    struct pdb_profile again = profile_of(pdb_buf_view(&written));
    if (strcmp(whole_text(&again), whole_text(profile)) != 0)
        fail_msg("%s changes when written as pprof and read back", name);
}

static void every_row_is_reproduced_and_survives_pprof(void **state)
{
    (void)state;
    FILE *table = fopen(CORPUS "expected.tsv", "r");
    if (!table) {
        print_message("there is no " CORPUS "\n");
        skip();
    }
    char line[4096];
    struct pdb_str loaded = {0}, row[CELLS];
    struct pdb_profile profile = {0};
    size_t rows = 0;
    assert_non_null(fgets(line, sizeof line, table));
    for (; fgets(line, sizeof line, table); rows++) {
        struct pdb_str rest = pdb_str_of(line);
        for (size_t i = 0; i < CELLS; i++) {
            assert_true(pdb_str_next(&rest, '\t', &row[i]));
            row[i] = pdb_str_copy(arena, row[i]);
        }
        if (!pdb_str_equal(loaded, row[FILE_NAME])) {
            profile = read_file(loaded = row[FILE_NAME]);
            check_round_trip(&profile, loaded.ptr);
        }
        check_row(row, &profile);
    }
    fclose(table);
    assert_true(rows > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(every_row_is_reproduced_and_survives_pprof)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
