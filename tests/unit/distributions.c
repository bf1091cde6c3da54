#include "query/stats/math/distributions.h"

#include <math.h>

#include "tests/support/unit.h"

static void assert_near(double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("%.10g is not %.10g", value, expected);
}

/* The standard table of Student's t, two-sided, to its three decimals. */
static void matches_the_t_table(void **state)
{
    (void)state;
    static const double p[] = {0.2, 0.1, 0.05, 0.02, 0.01, 0.002};
    static const struct {
        double df, t[6];
    } table[] = {
        {1, {3.078, 6.314, 12.706, 31.821, 63.657, 318.309}},
        {2, {1.886, 2.920, 4.303, 6.965, 9.925, 22.327}},
        {5, {1.476, 2.015, 2.571, 3.365, 4.032, 5.893}},
        {10, {1.372, 1.812, 2.228, 2.764, 3.169, 4.144}},
        {30, {1.310, 1.697, 2.042, 2.457, 2.750, 3.385}},
        {100, {1.290, 1.660, 1.984, 2.364, 2.626, 3.174}},
        {INFINITY, {1.282, 1.645, 1.960, 2.326, 2.576, 3.090}},
    };
    for (size_t row = 0; row < PDB_COUNT(table); row++)
        for (size_t i = 0; i < PDB_COUNT(p); i++) {
            assert_near(pdb_t_critical(p[i], table[row].df), table[row].t[i], 0.00051);
            assert_near(pdb_t_tail(-table[row].t[i], table[row].df), p[i], p[i] / 400);
        }
}

static void matches_closed_forms_far_into_the_tail(void **state)
{
    (void)state;
    for (int i = 0; i < 13; i++) {
        double t = 0.01 * pow(3, i);
        assert_near(pdb_t_tail(t, 1) / (2 / M_PI * atan(1 / t)), 1, 1e-9);
        assert_near(pdb_t_tail(t, 2) / (1 - t / sqrt(2 + t * t)), 1, 1e-6);
    }
    assert_near(pdb_t_tail(6, INFINITY), 1.973175e-9, 1e-14);
    assert_near(pdb_t_tail(0, 3), 1, 0);
    assert_near(pdb_t_tail(INFINITY, 3), 0, 0);
}

static void critical_inverts_tail(void **state)
{
    (void)state;
    for (int i = 0; i < 21; i++) {
        for (int j = 0; j < 8; j++) {
            double df = pow(2.7, i), p = 0.05 / pow(17, j);
            assert_near(pdb_t_tail(pdb_t_critical(p, df), df) / p, 1, 1e-5);
        }
    }
}

static void q_values_match_hand_sums(void **state)
{
    (void)state;
    double p[] = {0.04, 0.001, 0.03, 0.9}, q[] = {0.04 * 5 / 3, 0.005, 0.04 * 5 / 3, 1};
    pdb_false_discovery(arena, p, 4, 5);
    for (size_t i = 0; i < 4; i++)
        assert_near(p[i], q[i], 1e-15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(matches_the_t_table),
        TEST(matches_closed_forms_far_into_the_tail),
        TEST(critical_inverts_tail),
        TEST(q_values_match_hand_sums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
