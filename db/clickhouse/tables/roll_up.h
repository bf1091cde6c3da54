/* db/clickhouse/tables/roll_up.h: the sum of a pool's profiles in a window of time, as a packed
 * vector over a tree of functions (segments.h). It is a cache. One is asked for by its *members*,
 * the sum of its profiles' vector ids, so it serves only for just those profiles, counted as they
 * were. */
#ifndef PDB_CLICKHOUSE_TABLES_ROLL_UP_H
#define PDB_CLICKHOUSE_TABLES_ROLL_UP_H

#include "db/clickhouse/tables/view.h"
#include "db/store/parts/vector.h"

/* Those of replicates, narrowest first. */
enum { CH_WIDTHS = 5 };
extern const int64_t ch_widths[CH_WIDTHS];

/* Fewer are summed about as quickly as a roll-up is fetched. */
enum { CH_LEAST_ROLLED = 32 };

struct ch_window {
    int64_t width;
    uint64_t pool;
    int64_t start;
};

#define CH_WINDOW_NAMES "width, pool, start"
#define CH_WINDOW_COLUMNS "width Int64, pool UInt64, start Int64"

static inline struct ch_window ch_window_at(int64_t width, uint64_t pool, int64_t time)
{
    return (struct ch_window){width, pool, pdb_time_floor(time, width)};
}

static inline uint64_t ch_window_key(struct ch_window window)
{
    return pdb_mix(pdb_mix(window.pool + (uint64_t)window.width) + (uint64_t)window.start);
}

void ch_put_window(struct pdb_buf *row, struct ch_window window);
struct ch_window ch_get_window(struct pdb_reader *in);

struct ch_roll_up {
    struct ch_window window;
    size_t profiles; /* 0 for one that only takes the place of another */
    uint64_t members;
    uint64_t tree;
    struct pdb_str head, body; /* a body that was read is padded */
    bool damaged;
};

struct ch_roll_ups {
    struct ch_roll_up *at;
    size_t count, capacity;
};

#define CH_ROLL_UPS "roll_ups (day, " CH_WINDOW_NAMES ", profiles, members, head, body, tree, hash)"
void ch_put_roll_up(struct pdb_buf *rows, const struct ch_roll_up *roll_up);
/* The last that meets the condition, for each window. */
enum pdb_status ch_read_roll_ups(struct ch_call *call, const char *where, struct ch_roll_ups *out,
                                 struct pdb_error *err);

#endif
