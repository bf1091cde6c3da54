#include "db/base/clock.h"

#include <inttypes.h>

void pdb_put_time(struct pdb_buf *buf, int64_t time)
{
    int64_t fraction = (time % PDB_SECOND + PDB_SECOND) % PDB_SECOND;
    time_t seconds = time / PDB_SECOND - (time < 0 && fraction);
    struct tm utc;
    gmtime_r(&seconds, &utc);
    pdb_buf_printf(buf, "%04d-%02d-%02dT%02d:%02d:%02d", utc.tm_year + 1900, utc.tm_mon + 1,
                   utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec);
    if (fraction) {
        int digits = 9;
        for (; fraction % 1000 == 0; fraction /= 1000)
            digits -= 3;
        pdb_buf_printf(buf, ".%0*" PRId64, digits, fraction);
    }
    pdb_buf_char(buf, 'Z');
}

void pdb_put_duration(struct pdb_buf *buf, int64_t duration)
{
    static const struct {
        uint64_t size;
        const char *name;
    } units[] = {{PDB_DAY, "d"},          {PDB_HOUR, "h"}, {PDB_MINUTE, "m"}, {PDB_SECOND, "s"},
                 {PDB_MILLISECOND, "ms"}, {1000, "us"},    {1, "ns"}};
    uint64_t left = duration < 0 ? -(uint64_t)duration : (uint64_t)duration;
    if (duration <= 0)
        pdb_buf_text(buf, duration ? "-" : "0s");
    for (size_t i = 0; i < PDB_COUNT(units); i++) {
        if (left >= units[i].size)
            pdb_buf_printf(buf, "%" PRIu64 "%s", left / units[i].size, units[i].name);
        left %= units[i].size;
    }
}

struct pdb_str pdb_time_text(struct pdb_arena *arena, int64_t time)
{
    struct pdb_buf buf = {.arena = arena};
    pdb_put_time(&buf, time);
    return pdb_buf_view(&buf);
}

struct pdb_str pdb_duration_text(struct pdb_arena *arena, int64_t duration)
{
    struct pdb_buf buf = {.arena = arena};
    pdb_put_duration(&buf, duration);
    return pdb_buf_view(&buf);
}
