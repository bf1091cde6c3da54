/* db/base/clock.h: times and durations, as nanoseconds in an int64_t. Times count from 1970, UTC.
 */
#ifndef PDB_BASE_CLOCK_H
#define PDB_BASE_CLOCK_H

#include "db/base/str.h"

#include <time.h>

#define PDB_MILLISECOND INT64_C(1000000)
#define PDB_SECOND (1000 * PDB_MILLISECOND)
#define PDB_MINUTE (60 * PDB_SECOND)
#define PDB_HOUR (60 * PDB_MINUTE)
#define PDB_DAY (24 * PDB_HOUR)

/* No time given. */
#define PDB_NO_TIME INT64_MIN

static inline int64_t pdb_read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * PDB_SECOND + now.tv_nsec;
}

static inline int64_t pdb_now(void)
{
    return pdb_read_clock(CLOCK_REALTIME);
}

/* For measuring spans: it never steps back. */
static inline int64_t pdb_monotonic(void)
{
    return pdb_read_clock(CLOCK_MONOTONIC);
}

static inline struct timespec pdb_timespec(int64_t time)
{
    return (struct timespec){time / PDB_SECOND, time % PDB_SECOND};
}

/* The start of the UTC-aligned bucket of `width` that holds `time`. */
static inline int64_t pdb_time_floor(int64_t time, int64_t width)
{
    return time - (time % width + width) % width;
}

/* RFC 3339 in UTC, with a fraction only where there is one: "2026-01-02T07:31:00Z". */
void pdb_put_time(struct pdb_buf *buf, int64_t time);
/* Exact, as the language writes it: "1h30m", "250ms", "0s". */
void pdb_put_duration(struct pdb_buf *buf, int64_t duration);
struct pdb_str pdb_time_text(struct pdb_arena *arena, int64_t time);
struct pdb_str pdb_duration_text(struct pdb_arena *arena, int64_t duration);

#endif
