/* Packed runs, sparse vectors and their sums, against plain arrays. */
#include "tests/support/unit.h"

#include "db/sparse/adder.h"

enum { BLOCKS = 7, NUMBERS = BLOCKS * PDB_PACKED_BLOCK };

static void both_unpackers_give_back_every_width(void **state)
{
    static const uint64_t factors[] = {1, 0, 10000000, UINT32_MAX, UINT64_C(1) << 32, UINT64_MAX};
    uint64_t seed = 1, numbers[NUMBERS], fast[NUMBERS], portable[NUMBERS];
    (void)state;
    for (size_t round = 0; round < 65 * PDB_COUNT(factors); round++) {
        size_t count = 1 + random_below(&seed, NUMBERS), blocks = pdb_packed_blocks(count);
        uint64_t factor = factors[round / 65];
        for (size_t i = 0; i < count; i++) {
            size_t width = (round + i / PDB_PACKED_BLOCK * 7) % 65;
            numbers[i] = width ? random_below(&seed, UINT64_MAX) >> (64 - width) : 0;
        }
        struct pdb_buf buf = {.arena = arena};
        struct pdb_packed packed;
        pdb_put_packed(&buf, numbers, count);
        assert_false(pdb_packed_open((struct pdb_str){buf.ptr, buf.len - 1}, count, &packed));
        assert_true(pdb_packed_open(pdb_buf_view(&buf), count, &packed));

        /* A copy has just the padding, so a sanitizer sees any read beyond it. */
        struct pdb_packed first = pdb_packed_copy(arena, packed, blocks), second = first;
        pdb_unpack(&first, blocks, factor, fast);
        pdb_unpack_portably(&second, blocks, factor, portable);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(fast[i], numbers[i] * factor);
            assert_int_equal(portable[i], numbers[i] * factor);
        }
        assert_ptr_equal(first.data, second.data);
    }
}

/* A vector that starts inside a block, as a group of a stored profile does. It is added to `sums`.
 */
static struct pdb_sparse random_vector(uint64_t *seed, size_t bound, size_t most, int64_t *sums)
{
    static const int64_t multipliers[] = {1, 6, 10, 10, INT64_C(15) << 32};
    int64_t multiplier = multipliers[random_below(seed, PDB_COUNT(multipliers))];
    int64_t least = random_below(seed, 2) ? 1 : -2;
    size_t skip = random_below(seed, 100), count = skip;
    uint64_t *indexes = PDB_ARRAY(arena, uint64_t, skip + bound);
    int64_t *values = PDB_ARRAY(arena, int64_t, skip + bound);
    for (size_t index = 0; index < bound; index++) {
        if (random_below(seed, bound) >= most)
            continue;
        indexes[count] = index;
        values[count] = least + (int64_t)random_below(seed, 4);
        sums[index] += values[count++] * multiplier;
    }
    struct pdb_sparse rest = pdb_sparse_pack(arena, indexes, values, count, multiplier);
    pdb_sparse_split(&rest, skip);
    return rest;
}

static void sums_are_those_of_a_plain_array(void **state)
{
    static const size_t bounds[] = {1, 33, 700, 5000}, sizes[] = {1, 20, 600, 5000};
    struct pdb_adder adder = {arena};
    uint64_t seed = 2;
    (void)state;
    for (size_t round = 0; round < 200; round++) {
        size_t bound = bounds[random_below(&seed, 4)], most = sizes[random_below(&seed, 4)];
        size_t count = 1 + random_below(&seed, 5);
        int64_t *expected = PDB_ARRAY(arena, int64_t, bound);
        struct pdb_sparse vectors[5], sum;
        for (size_t i = 0; i < count; i++)
            vectors[i] = random_vector(&seed, bound, most, expected);
        struct pdb_addends addends = {vectors, count, bound};
        for (size_t i = 0; i < bound; i++)
            addends.most += (uint64_t)expected[i];
        assert_true(pdb_add_up(arena, &adder, addends, &sum));

        uint32_t *indexes = PDB_ARRAY(arena, uint32_t, sum.count);
        int64_t *values = PDB_ARRAY(arena, int64_t, sum.count);
        int64_t *found = PDB_ARRAY(arena, int64_t, bound);
        pdb_sparse_unpack(&sum, indexes, values);
        for (size_t i = 0; i < sum.count; i++) {
            assert_true(i == 0 || indexes[i] > indexes[i - 1]);
            found[indexes[i]] = values[i];
        }
        assert_memory_equal(found, expected, bound * sizeof *found);
    }
}

static void a_sum_just_past_32_bits_does_not_wrap(void **state)
{
    (void)state;
    for (int64_t total = UINT32_MAX; total <= (int64_t)UINT32_MAX + 1; total++) {
        struct pdb_sparse sum,
            vectors[] = {
                pdb_sparse_pack(arena, (uint64_t[]){3}, (int64_t[]){total - 1}, 1, 1),
                pdb_sparse_pack(arena, (uint64_t[]){3}, (int64_t[]){1}, 1, 1),
            };
        struct pdb_addends addends = {vectors, 2, 4, (uint64_t)total};
        int64_t dense[4] = {0};
        assert_true(pdb_add_up(arena, &(struct pdb_adder){arena}, addends, &sum));
        pdb_sparse_add(&sum, dense);
        assert_int_equal(dense[3], total);
    }
}

static void an_index_out_of_bounds_is_refused(void **state)
{
    (void)state;
    for (size_t count = 1; count <= 2; count++) {
        struct pdb_sparse sum,
            vectors[] = {
                pdb_sparse_pack(arena, (uint64_t[]){3, 9}, (int64_t[]){1, 1}, 2, 1),
                pdb_sparse_pack(arena, (uint64_t[]){3}, (int64_t[]){1}, 1, 1),
            };
        assert_true(pdb_add_up(arena, &(struct pdb_adder){arena},
                               (struct pdb_addends){vectors, count, 10, 3}, &sum));
        assert_false(pdb_add_up(arena, &(struct pdb_adder){arena},
                                (struct pdb_addends){vectors, count, 9, 3}, &sum));
    }
    /* Steps that wrap round end up in bounds, but pass outside on the way. */
    struct pdb_sparse wrapping =
        pdb_sparse_pack(arena, (uint64_t[]){UINT64_MAX, 2}, (int64_t[]){1, 1}, 2, 1);
    assert_false(pdb_sparse_is_below(&wrapping, 10));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(both_unpackers_give_back_every_width),
        TEST(sums_are_those_of_a_plain_array),
        TEST(a_sum_just_past_32_bits_does_not_wrap),
        TEST(an_index_out_of_bounds_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
