/* Expected times are from GNU date: date -u -d TEXT +%s. */
#include "grammar/parse.h"
#include "tests/support/unit.h"

#define NOON INT64_C(1767355200) /* 2026-01-02T12:00:00Z */

static void reads_every_form_of_time(void **state)
{
    (void)state;
    const struct {
        const char *text;
        int64_t seconds, nanoseconds;
    } cases[] = {
        {"2026-01-02", 1767312000},
        {"2026-01-02T07:31", 1767339060},
        {"2026-01-02 07:31", 1767339060},
        {"2026-01-02T07:31Z", 1767339060},
        {"2026-01-02t07:31:41z", 1767339101},
        {"2026-01-02T07:31:41.159Z", 1767339101, 159000000},
        {"2026-01-02T07:31:41.1234567899Z", 1767339101, 123456789},
        {"2026-01-02T07:31:41+03:00", 1767328301},
        {"2026-01-02 07:31:41 -0530", 1767358901},
        {"2026-01-02T07:31-05", 1767357060},
        {"2024-02-29", 1709164800},
        {"1969-12-31T23:59:59.5Z", -1, 500000000},
        {"30.01.25", 1738195200},
        {"30.01.25 07:31:41", 1738222301},
        {"31.12.99 00:00", 946598400},
        {"07:31", 1767339060},
        {"12:00", NOON},
        {"12:01", NOON + 60 - 86400},
        {"now", NOON},
        {"now-1d", NOON - 86400},
        {"now - 1h30m", NOON - 5400},
        {"now-1.5h", NOON - 5400},
        {"now+1w", NOON + 604800},
        {"1700000000", 1700000000},
        {"1700000000.25", 1700000000, 250000000},
        {"1700000000123", 1700000000, 123000000},
        {"1700000000123456", 1700000000, 123456000},
        {"1700000000123456789", 1700000000, 123456789},
        {"0", 0},
        {"zero", 0},
        {"null", 0},
        {"a long time ago", 0},
    };
    for (size_t i = 0; i < PDB_COUNT(cases); i++) {
        int64_t time;
        assert_ok(pdb_parse_time(pdb_str_of(cases[i].text), NOON * PDB_SECOND, &time, &error));
        if (time != cases[i].seconds * PDB_SECOND + cases[i].nanoseconds)
            fail_msg("%s gave %s", cases[i].text, pdb_time_text(arena, time).ptr);
    }
}

static void refuses_other_times(void **state)
{
    (void)state;
    const char *cases[] = {"",
                           "2026-02-29",
                           "2026-13-01",
                           "2026-00-10",
                           "2026-01-00",
                           "2026-1-2",
                           "2026-01-02T",
                           "2026-01-02T24:00",
                           "2026-01-02T07:60",
                           "2026-01-02T07:31+",
                           "2026-01-02T07:31Zx",
                           "2026-01-02x",
                           "9999-01-01",
                           "0001-01-01",
                           "32.01.25",
                           "now-",
                           "now-1",
                           "nowish",
                           "now-1h-1h",
                           "now-999999w",
                           "2h",
                           "-5",
                           "1e9",
                           "99999999999",
                           "99999999999999999999999999999999999999999999"};
    for (size_t i = 0; i < PDB_COUNT(cases); i++) {
        int64_t time;
        if (pdb_parse_time(pdb_str_of(cases[i]), NOON * PDB_SECOND, &time, &error) != PDB_BAD_QUERY)
            fail_msg("%s was taken for a time", cases[i]);
    }
}

static void reads_durations(void **state)
{
    (void)state;
    const struct {
        const char *text;
        int64_t nanoseconds;
    } good[] = {{"0s", 0},
                {"7ns", 7},
                {"2us", 2000},
                {"500ms", 500000000},
                {"5m30s", 330000000000},
                {"0.1s", 100000000},
                {"1.5h", 5400000000000},
                {"1w1d", 691200000000000},
                {"9223372036854775807ns", INT64_MAX}};
    const char *bad[] = {"",
                         "5",
                         "m",
                         "-5m",
                         "5M",
                         "5m ",
                         "1.s",
                         "5min",
                         "9223372036854775808ns",
                         "99999999999999999999999999999999999999999999w"};
    int64_t duration;
    for (size_t i = 0; i < PDB_COUNT(good); i++) {
        assert_ok(pdb_parse_duration(pdb_str_of(good[i].text), &duration, &error));
        assert_int_equal(duration, good[i].nanoseconds);
    }
    for (size_t i = 0; i < PDB_COUNT(bad); i++)
        assert_int_equal(pdb_parse_duration(pdb_str_of(bad[i]), &duration, &error), PDB_BAD_QUERY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(reads_every_form_of_time),
        TEST(refuses_other_times),
        TEST(reads_durations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
