/* Times and durations. Sums are done in 128 bits, and checked once at the end. */
#include <time.h>

#include "db/text/scan.h"
#include "grammar/literal.h"
#include "grammar/parse.h"
#include "grammar/syntax.h"

typedef __int128 wide;

/* In `shape`, a run of # is a number of that many digits, for the next of `fields`. */
static bool take_fields(struct pdb_str *rest, const char *shape, int *fields)
{
    size_t length = strlen(shape);
    if (rest->len < length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (shape[i] == '#' ? !pdb_is_digit(rest->ptr[i]) : rest->ptr[i] != shape[i])
            return false;
    for (size_t i = 0; i < length; i++) {
        if (shape[i] != '#')
            continue;
        *fields = *fields * 10 + rest->ptr[i] - '0';
        fields += shape[i + 1] != '#';
    }
    *rest = pdb_str_slice(*rest, length, rest->len);
    return true;
}

/* The digits after a point. */
static struct pdb_str take_fraction(struct pdb_str *rest)
{
    bool present = rest->len > 1 && pdb_is_digit(rest->ptr[1]) && pdb_take_prefix(rest, ".");
    return present ? pdb_take_digits(rest) : PDB_STR("");
}

/* WHOLE.FRACTION units. A number too large for 64 bits stays too large, and does not wrap. */
static wide amount(struct pdb_str whole, struct pdb_str fraction, int64_t unit)
{
    wide units = 0, part = 0;
    for (size_t i = 0; i < whole.len && units <= INT64_MAX; i++)
        units = units * 10 + whole.ptr[i] - '0';
    for (size_t i = fraction.len; i-- > 0;)
        part = (part + (wide)(fraction.ptr[i] - '0') * unit) / 10;
    return units * unit + part;
}

static bool read_duration(struct pdb_str rest, wide *out)
{
    static const struct {
        const char *name;
        int64_t size;
    } units[] = {{"ns", 1},         {"us", 1000},      {"\xc2\xb5s", 1000}, {"ms", PDB_MILLISECOND},
                 {"s", PDB_SECOND}, {"m", PDB_MINUTE}, {"h", PDB_HOUR},     {"d", PDB_DAY},
                 {"w", 7 * PDB_DAY}};
    *out = 0;
    do {
        struct pdb_str whole = pdb_take_digits(&rest), fraction = take_fraction(&rest);
        size_t unit = 0;
        while (unit < PDB_COUNT(units) && !pdb_take_prefix(&rest, units[unit].name))
            unit++;
        if (!whole.len || unit == PDB_COUNT(units))
            return false;
        if (*out <= INT64_MAX)
            *out += amount(whole, fraction, units[unit].size);
    } while (rest.len);
    return true;
}

enum pdb_status pdb_parse_duration(struct pdb_str text, int64_t *out, struct pdb_error *err)
{
    wide duration;
    if (!read_duration(text, &duration))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "'%.*s' is not a duration; write one as 15m or 1h30m, in ns, us, ms, s, m, "
                        "h, d or w",
                        PDB_BRIEF(text));
    if (duration > INT64_MAX)
        return pdb_fail(err, PDB_BAD_QUERY, "the duration '%.*s' is over the limit of 292 years",
                        PDB_BRIEF(text));
    *out = (int64_t)duration;
    return PDB_OK;
}

static bool read_relative(struct pdb_str rest, int64_t now, wide *out)
{
    wide shift = 0;
    if (!pdb_take_prefix(&rest, "now"))
        return false;
    rest = pdb_str_trim(rest);
    int sign = pdb_take_prefix(&rest, "-") ? -1 : pdb_take_prefix(&rest, "+");
    if (sign ? !read_duration(pdb_str_trim(rest), &shift) : rest.len > 0)
        return false;
    *out = now + sign * shift;
    return true;
}

static bool read_unix(struct pdb_str rest, wide *out)
{
    struct pdb_str whole = pdb_take_digits(&rest), fraction = take_fraction(&rest);
    wide size = amount(whole, PDB_STR(""), 1);
    int64_t unit = PDB_SECOND;
    /* Each unit takes over where the last would have reached the year 5138. */
    for (wide limit = 100000000000; size >= limit && unit > 1; limit *= 1000)
        unit /= 1000;
    *out = amount(whole, fraction, unit);
    return whole.len && !rest.len;
}

static bool take_date(struct pdb_str *rest, wide *out)
{
    int fields[3] = {0};
    struct tm date;
    if (take_fields(rest, "####-##-##", fields))
        date = (struct tm){.tm_year = fields[0] - 1900, .tm_mday = fields[2]};
    else if (take_fields(rest, "##.##.##", fields)) /* Perforator's, with Go's choice of century */
        date = (struct tm){.tm_year = fields[2] + (fields[2] < 69 ? 100 : 0), .tm_mday = fields[0]};
    else
        return false;
    date.tm_mon = fields[1] - 1;
    *out = (wide)timegm(&date) * PDB_SECOND;
    return date.tm_mon == fields[1] - 1; /* timegm() turns 30 February into March */
}

/* A time of day and its zone, as the distance from midnight UTC. */
static bool read_clock(struct pdb_str rest, wide *out)
{
    int clock[3] = {0}, zone[2] = {0};
    if (!take_fields(&rest, "##:##", clock) && !take_fields(&rest, "#:##", clock))
        return false;
    struct pdb_str fraction =
        take_fields(&rest, ":##", &clock[2]) ? take_fraction(&rest) : PDB_STR("");
    rest = pdb_str_trim(rest);
    int sign = pdb_take_prefix(&rest, "-") ? -1 : pdb_take_prefix(&rest, "+");
    if (sign ? !take_fields(&rest, "##", zone)
             : rest.len && !pdb_take_prefix(&rest, "Z") && !pdb_take_prefix(&rest, "z"))
        return false;
    if (sign && !take_fields(&rest, ":##", &zone[1]))
        take_fields(&rest, "##", &zone[1]);
    *out = (clock[0] - sign * zone[0]) * PDB_HOUR + (clock[1] - sign * zone[1]) * PDB_MINUTE +
           clock[2] * PDB_SECOND + amount(PDB_STR(""), fraction, PDB_SECOND);
    return !rest.len && clock[0] < 24 && clock[1] < 60 && clock[2] <= 60 && zone[0] < 24 &&
           zone[1] < 60;
}

static bool read_date_time(struct pdb_str rest, wide *out)
{
    wide clock = 0;
    if (!take_date(&rest, out))
        return false;
    if (pdb_take_prefix(&rest, "T") || pdb_take_prefix(&rest, "t") || pdb_take_prefix(&rest, " ")
            ? !read_clock(rest, &clock)
            : rest.len > 0)
        return false;
    *out += clock;
    return true;
}

/* The latest such time of day that is not in the future. */
static bool read_recent_clock(struct pdb_str text, int64_t now, wide *out)
{
    wide clock;
    if (!read_clock(text, &clock))
        return false;
    *out = now - ((now - clock) % PDB_DAY + PDB_DAY) % PDB_DAY;
    return true;
}

static bool read_beginning(struct pdb_str text, wide *out)
{
    *out = 0;
    return pdb_str_is(text, "zero") || pdb_str_is(text, "null") ||
           pdb_str_is(text, "a long time ago");
}

enum pdb_status pdb_parse_time(struct pdb_str text, int64_t now, int64_t *out,
                               struct pdb_error *err)
{
    wide time;
    text = pdb_str_trim(text);
    if (read_duration(text, &time))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "'%.*s' is a duration, not a time; for that long ago, write now-%.*s",
                        PDB_BRIEF(text), PDB_BRIEF(text));
    if (!read_date_time(text, &time) && !read_relative(text, now, &time) &&
        !read_unix(text, &time) && !read_recent_clock(text, now, &time) &&
        !read_beginning(text, &time))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "'%.*s' is not a time; write one as 2026-01-02, 2026-01-02T07:31:00Z, "
                        "now-1h or Unix seconds",
                        PDB_BRIEF(text));
    if (time <= PDB_NO_TIME || time > INT64_MAX)
        return pdb_fail(err, PDB_BAD_QUERY, "the time '%.*s' is outside the years 1678 to 2261",
                        PDB_BRIEF(text));
    *out = (int64_t)time;
    return PDB_OK;
}
