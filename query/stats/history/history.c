#include "query/stats/history/history.h"

#include <math.h>

#include "db/text/number.h"
#include "query/stats/math/distributions.h"

/* Narrowest first. Those of a minute and more are whole roll-ups. */
static const int64_t widths[] = {
    1,        PDB_SECOND,   PDB_MINUTE,   5 * PDB_MINUTE, 15 * PDB_MINUTE,
    PDB_HOUR, 2 * PDB_HOUR, 6 * PDB_HOUR, PDB_DAY};

/* A young version is seen more finely, until it has this many points. */
enum { YOUNG_POINTS = 2 * PDB_STEP_MARGIN, MOST_LISTED = 100000, FOLLOWED = 12 };

struct version {
    struct pdb_str name;
    int64_t first, last;
    double profiles;
};

struct versions {
    PDB_VEC(struct version) list; /* in the order of their coming */
    uint32_t *of_member;
};

const char *const pdb_version_labels[] = {"version", "service_version", "revision",
                                          "service_git_ref", NULL};

static struct pdb_str version_label_of(const struct pdb_side *side)
{
    const char *const *names = pdb_version_labels;
    for (size_t k = 0; names[k]; k++)
        for (size_t i = 0; i < side->count; i++)
            if (pdb_labels_get(side->members[i].labels, pdb_str_of(names[k])).len)
                return pdb_str_of(names[k]);
    return PDB_STR("");
}

static struct versions versions_of(struct pdb_arena *arena, const struct pdb_side *side)
{
    struct versions versions = {.of_member = PDB_RAW_ARRAY(arena, uint32_t, side->count)};
    struct pdb_str label = version_label_of(side);
    struct pdb_intern names = {0};
    for (size_t i = 0; i < side->count; i++) {
        const struct pdb_member *member = &side->members[i];
        struct pdb_str name = pdb_labels_get(member->labels, label);
        uint32_t id = versions.of_member[i] = pdb_intern(arena, &names, name);
        if (id == versions.list.count)
            PDB_PUSH(arena, versions.list, (struct version){name, member->time});
        versions.list.at[id].last = PDB_MAX(versions.list.at[id].last, member->last);
        versions.list.at[id].profiles += (double)member->profiles;
    }
    return versions;
}

/* Those from `from` on that hold a profile; or, where members are wider, that may. */
static size_t count_buckets(const struct pdb_side *side, int64_t from, int64_t width)
{
    int64_t count = 0, next = 0;
    for (const struct pdb_member *at = side->members; at < side->members + side->count; at++) {
        if (at->time < from)
            continue;
        int64_t end = PDB_MAX(at->last / width + 1, next);
        count += PDB_MIN(end - PDB_MAX(at->time / width, next), (int64_t)at->profiles);
        next = end;
    }
    return (size_t)count;
}

static size_t usual_width(const struct pdb_side *side)
{
    size_t i = count_buckets(side, 0, PDB_MINUTE) < PDB_FEW_BUCKETS ? 0 : 2;
    while (i + 1 < PDB_COUNT(widths) &&
           count_buckets(side, 0, widths[i]) >
               (widths[i] < PDB_HOUR ? PDB_ENOUGH_BUCKETS : PDB_MAX_BUCKETS))
        i++;
    return i;
}

static size_t young_width(const struct pdb_side *side, const struct versions *versions,
                          size_t usual)
{
    int64_t since = versions->list.at[versions->list.count - 1].first;
    while (usual > 0 && versions->list.count > 1 &&
           count_buckets(side, since, widths[usual]) < YOUNG_POINTS)
        usual--;
    return usual;
}

int64_t pdb_history_width(struct pdb_arena *arena, const struct pdb_side *side,
                          int64_t *singly_from)
{
    struct versions versions = versions_of(arena, side);
    size_t usual = usual_width(side);
    int64_t since = versions.list.at[versions.list.count - 1].first;
    *singly_from =
        young_width(side, &versions, usual) < usual ? pdb_time_floor(since, widths[usual]) : 0;
    return widths[usual] >= PDB_MINUTE    ? widths[usual]
           : side->profiles > MOST_LISTED ? PDB_SECOND
                                          : 0;
}

/* A little past its last profile, since processes are not profiled at the same instant. */
static bool still_runs(const struct version *version, int64_t time)
{
    double life = (double)(version->last - version->first);
    return (double)(time - version->last) <= fmin(life / 10, PDB_MINUTE) + life / version->profiles;
}

/* By member: whether a newer version was running. */
static bool *find_outvoted(struct pdb_arena *arena, const struct pdb_side *side,
                           const struct versions *versions)
{
    bool *outvoted = PDB_RAW_ARRAY(arena, bool, side->count);
    PDB_VEC(uint32_t) running = {0};
    for (size_t i = 0, seen = 0; i < side->count; i++) {
        while (running.count && !still_runs(&versions->list.at[running.at[running.count - 1]],
                                            side->members[i].time))
            running.count--;
        if (versions->of_member[i] == seen)
            PDB_PUSH(arena, running, (uint32_t)seen++);
        outvoted[i] = running.count && running.at[running.count - 1] > versions->of_member[i];
    }
    return outvoted;
}

static void find_hiding(struct pdb_arena *arena, const struct pdb_side *side,
                        const struct versions *versions, const bool *outvoted, int64_t width,
                        struct pdb_history *history)
{
    struct unseen {
        int64_t bucket, buckets, total;
    } *unseen = PDB_ARRAY(arena, struct unseen, versions->list.count);
    size_t count = versions->list.count, busiest = count;
    for (size_t i = 0; i < side->count; i++) {
        struct unseen *own = &unseen[versions->of_member[i]];
        own->buckets += outvoted[i] && own->bucket != side->members[i].time / width;
        own->bucket = outvoted[i] ? side->members[i].time / width : own->bucket;
        own->total += outvoted[i] ? side->members[i].total : 0;
    }
    for (size_t v = 0; v < count; v++)
        if (unseen[v].buckets >= YOUNG_POINTS && still_runs(&versions->list.at[v], side->last) &&
            (busiest == count || unseen[v].total > unseen[busiest].total))
            busiest = v;
    for (size_t v = busiest + 1; v < count; v++)
        PDB_PUSH(history->arena, history->hiding, versions->list.at[v].name);
}

/* By member: the profiles in its bucket of time, over those of the busiest series there. */
static double *count_instances(struct pdb_arena *arena, const struct pdb_side *side, int64_t width)
{
    double *instances = PDB_RAW_ARRAY(arena, double, side->count);
    for (size_t first = 0, end = 0; first < side->count;) {
        struct pdb_map profiles = {0};
        double all = 0, most = 1;
        for (; end < side->count &&
               side->members[end].time / width == side->members[first].time / width;
             end++) {
            uint32_t *own = pdb_map_slot(arena, &profiles, (uintptr_t)side->members[end].labels);
            *own = (*own == PDB_NONE ? 0 : *own) + (uint32_t)side->members[end].profiles;
            all += (double)side->members[end].profiles;
            most = fmax(most, *own);
        }
        while (first < end)
            instances[first++] = all / most;
    }
    return instances;
}

static void add_member(struct pdb_point *point, const struct pdb_member *member)
{
    double profiles = (double)member->profiles;
    bool timed = member->span > 0 && (point->profiles == 0 || point->seconds > 0);
    point->seconds = timed ? point->seconds + (double)member->span / PDB_SECOND * profiles : 0;
    point->work +=
        profiles * (double)pdb_parse_decimal(pdb_labels_get(member->labels, PDB_STR("work")));
    point->last = PDB_MAX(point->last, member->last);
    point->total += (double)member->total;
    point->profiles += profiles;
    point->events += member->events;
}

/* Leaves each member's point in its `replicate`. */
static void gather_points(struct pdb_arena *scratch, struct pdb_side *side,
                          struct pdb_history *history)
{
    struct versions versions = versions_of(scratch, side);
    size_t usual = usual_width(side), young = young_width(side, &versions, usual);
    const bool *outvoted = find_outvoted(scratch, side, &versions);
    const double *instances = count_instances(scratch, side, PDB_MAX(widths[usual], PDB_MINUTE));
    find_hiding(scratch, side, &versions, outvoted, widths[usual], history);
    struct pdb_point *point = NULL;
    for (size_t i = 0; i < side->count; i++) {
        struct pdb_member *member = &side->members[i];
        size_t own = versions.of_member[i] + 1 == versions.list.count ? young : usual;
        struct pdb_str version = versions.list.at[versions.of_member[i]].name;
        member->replicate = PDB_NONE;
        if (outvoted[i])
            continue;
        if (!point || !pdb_str_equal(point->version, version) || (own == 0 && usual > 0) ||
            point->time / widths[own] != member->time / widths[own]) {
            PDB_PUSH(
                history->arena, history->points,
                (struct pdb_point){member->time, .version = version, .instances = instances[i]});
            point = &history->points.at[history->points.count - 1];
        }
        add_member(point, member);
        member->replicate = (uint32_t)history->points.count - 1;
    }
}

/* By member: its series, counting from 1. A few at a time are enough to show a leak, so the others
 * have 0 until a place is free. */
static uint32_t *follow_series(struct pdb_arena *arena, const struct pdb_side *side)
{
    uint32_t *followed = PDB_RAW_ARRAY(arena, uint32_t, side->count), count = 0;
    struct pdb_map lasts = {0}, numbers = {0};
    size_t taken_until[FOLLOWED] = {0}; /* members */
    for (uint32_t i = 0; i < side->count; i++)
        *pdb_map_slot(arena, &lasts, (uintptr_t)side->members[i].labels) = i;
    for (size_t i = 0; i < side->count; i++) {
        uintptr_t key = (uintptr_t)side->members[i].labels;
        uint32_t *number = pdb_map_slot(arena, &numbers, key);
        for (size_t place = 0; place < FOLLOWED && *number == PDB_NONE; place++)
            if (taken_until[place] <= i && side->members[i].replicate != PDB_NONE) {
                taken_until[place] = pdb_map_get(&lasts, key) + 1;
                *number = ++count;
            }
        followed[i] = *number == PDB_NONE ? 0 : *number;
    }
    return followed;
}

/* Points that cost nothing have no shares, and are dropped. */
static void gather_cells(struct pdb_arena *scratch, struct pdb_side *side,
                         struct pdb_history *history)
{
    uint32_t *renumbered = PDB_RAW_ARRAY(scratch, uint32_t, history->points.count), kept = 0;
    const uint32_t *followed = history->type->gauge ? follow_series(scratch, side) : NULL;
    struct pdb_map cells = {0};
    for (size_t i = 0; i < history->points.count; i++) {
        renumbered[i] = history->points.at[i].total > 0 ? kept : PDB_NONE;
        if (renumbered[i] != PDB_NONE)
            history->points.at[kept++] = history->points.at[i];
    }
    history->points.count = kept;
    for (struct pdb_member *at = side->members; at < side->members + side->count; at++) {
        uint32_t point = at->replicate == PDB_NONE ? PDB_NONE : renumbered[at->replicate];
        at->replicate = PDB_NONE;
        if (point == PDB_NONE)
            continue;
        uint32_t own = followed ? followed[at - side->members] : 0;
        uint32_t *cell = pdb_map_slot(scratch, &cells, (uint64_t)own << 32 | point);
        if (*cell == PDB_NONE) {
            *cell = (uint32_t)history->cells.count;
            PDB_PUSH(history->arena, history->cells, (struct pdb_cell_of_time){point, own});
        }
        at->replicate = *cell;
        history->cells.at[*cell].total += (double)at->total;
        history->cells.at[*cell].profiles += (double)at->profiles;
    }
    side->replicates = history->cells.count + 1;
    for (size_t i = 0; i < side->count; i++)
        side->members[i].replicate =
            PDB_MIN(side->members[i].replicate, (uint32_t)history->cells.count);
}

/* Quiet points count for less; busy ones count no more than the usual. */
static void set_timeline(struct pdb_history *history)
{
    size_t count = history->points.count;
    const struct pdb_point *points = history->points.at;
    double *weights = PDB_RAW_ARRAY(history->arena, double, count);
    int64_t *times = PDB_RAW_ARRAY(history->arena, int64_t, count);
    bool *deploys = PDB_RAW_ARRAY(history->arena, bool, count);
    for (size_t i = 0; i < count; i++)
        weights[i] = points[i].total;
    double usual = pdb_median(weights, count);
    for (size_t i = 0; i < count; i++) {
        weights[i] = fmin(1, points[i].total / usual);
        times[i] = PDB_MAX(pdb_point_start(history, i), i ? times[i - 1] : INT64_MIN);
        deploys[i] = i && !pdb_str_equal(points[i].version, points[i - 1].version);
    }
    history->timeline = pdb_timeline(history->arena, times, weights, count);
    history->timeline.deploys = deploys;
}

struct pdb_history pdb_history_plan(struct pdb_arena *arena, struct pdb_side *side,
                                    const struct pdb_type *type)
{
    struct pdb_history history = {arena, type, version_label_of(side)};
    struct pdb_arena *scratch = pdb_arena_child(arena);
    gather_points(scratch, side, &history);
    gather_cells(scratch, side, &history);
    pdb_arena_free(scratch);
    double events = 0;
    for (size_t i = 0; i < side->count; i++)
        events += side->members[i].uncounted ? NAN : side->members[i].events;
    history.grain = events > 0 ? fabs((double)side->total) / events : 0;
    if (pdb_history_is_long_enough(&history))
        set_timeline(&history);
    return history;
}

uint32_t pdb_point_of(const struct pdb_history *history, const struct pdb_slice *slice)
{
    return slice->replicate < history->cells.count ? history->cells.at[slice->replicate].point
                                                   : PDB_NONE;
}

struct pdb_point pdb_points_sum(const struct pdb_history *history, size_t from, size_t to)
{
    struct pdb_point sum = {history->points.at[from].time, history->points.at[to - 1].last};
    bool timed = true;
    for (const struct pdb_point *at = &history->points.at[from]; at < history->points.at + to;
         at++) {
        sum.total += at->total;
        sum.profiles += at->profiles;
        sum.events += at->events;
        sum.seconds += at->seconds;
        sum.work += at->work;
        sum.instances += at->instances / (double)(to - from);
        timed &= at->seconds > 0;
    }
    sum.seconds = timed ? sum.seconds : 0;
    return sum;
}

int64_t pdb_point_start(const struct pdb_history *history, size_t point)
{
    int64_t before = point ? history->points.at[point - 1].last : INT64_MIN;
    if (point == history->points.count)
        return before > INT64_MAX - PDB_MINUTE ? INT64_MAX
                                               : pdb_time_floor(before, PDB_MINUTE) + PDB_MINUTE;
    int64_t time = history->points.at[point].time;
    int64_t minute = pdb_time_floor(time, PDB_MINUTE), second = pdb_time_floor(time, PDB_SECOND);
    return before < minute || before >= time ? minute : before < second ? second : time;
}

enum pdb_status pdb_tally_points(const struct pdb_history *history,
                                 const struct pdb_columns *columns, struct pdb_matrix *out,
                                 struct pdb_error *err)
{
    const struct pdb_dataset *dataset = history->dataset;
    uint32_t *of_slice = PDB_RAW_ARRAY(history->arena, uint32_t, dataset->slices.count);
    for (size_t i = 0; i < dataset->slices.count; i++)
        of_slice[i] = pdb_point_of(history, &dataset->slices.at[i]);
    struct pdb_bins bins = {.count = history->points.count, .of_slice = of_slice};
    return pdb_tally_bins(history->arena, dataset, &bins, columns, history->stop, out, err);
}

int64_t *pdb_points_self(struct pdb_arena *arena, const struct pdb_history *history, size_t from,
                         size_t to)
{
    const struct pdb_dataset *dataset = history->dataset;
    /* What is dropped goes to a spare node. */
    const uint32_t *nodes = pdb_by_slot(arena, dataset, NULL, (uint32_t)dataset->tree.count);
    int64_t *self = PDB_ARRAY(arena, int64_t, dataset->tree.count + 1);
    for (size_t i = 0; i < dataset->slices.count; i++) {
        uint32_t point = pdb_point_of(history, &dataset->slices.at[i]);
        if (point >= from && point < to)
            pdb_add_slice(&dataset->slices.at[i], nodes, self);
    }
    return self;
}
