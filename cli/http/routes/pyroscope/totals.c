#include "cli/http/routes/pyroscope/totals.h"

#include "cli/http/routes/pyroscope/labels.h"
#include "query/select/match.h"

/* In an answer. With it, a label of endless values is refused before it fills memory. */
enum { LEAST_SERIES_BYTES = 32 };

/* `names` is NULL for every label. */
static bool is_wanted(const struct pdb_strs *names, struct pdb_str shown)
{
    return names ? pdb_strs_has(names, shown) : pyroscope_makes_series(shown);
}

static bool splits(const void *names, struct pdb_str stored)
{
    return is_wanted(names, pyroscope_shown_name(stored)) ||
           (pdb_str_is(stored, "service") && is_wanted(names, PDB_STR("__service_name__")));
}

static struct pdb_labels shown_labels(struct pdb_arena *arena, const struct pdb_point *point,
                                      const struct pdb_strs *names)
{
    struct pdb_labels all = {0}, wanted = {0};
    for (size_t i = 0; i < point->labels->count; i++)
        pdb_labels_set(arena, &all, pyroscope_shown_name(point->labels->at[i].name),
                       point->labels->at[i].value);
    for (const char *const *name = pyroscope_type_labels; *name; name++)
        pdb_labels_set(arena, &all, pdb_str_of(*name),
                       pdb_type_label(arena, point->type, pdb_str_of(*name)));
    struct pdb_str service = pdb_labels_get(point->labels, PDB_STR("service"));
    service = service.len > 0 ? service : PDB_STR(PYROSCOPE_NO_SERVICE);
    pdb_labels_set(arena, &all, PDB_STR("service_name"), service);
    pdb_labels_set(arena, &all, PDB_STR("__service_name__"), service);
    for (size_t i = 0; i < all.count; i++)
        if (is_wanted(names, all.at[i].name))
            PDB_PUSH(arena, wanted, all.at[i]);
    return wanted;
}

struct gather {
    struct pdb_arena *arena, *scratch;
    const struct pdb_strs *names;
    struct pdb_map by_point, by_labels; /* the series; several kinds of point may lead to one */
    struct pyroscope_totals *out;
};

static uint32_t series_of(struct gather *gather, const struct pdb_point *point)
{
    uint64_t kind = pdb_mix((uintptr_t)point->labels) + (uintptr_t)point->type;
    uint32_t *known = pdb_map_slot(gather->scratch, &gather->by_point, kind);
    if (*known != PDB_NONE)
        return *known;
    struct pdb_arena *brief = pdb_arena_child(gather->scratch);
    struct pdb_labels labels = shown_labels(brief, point, gather->names);
    uint32_t *id =
        pdb_map_slot(gather->scratch, &gather->by_labels, pdb_hash_labels(&labels, NULL));
    if (*id == PDB_NONE) {
        *id = (uint32_t)gather->out->series.count;
        PDB_PUSH(gather->arena, gather->out->series, pdb_labels_copy(gather->arena, &labels));
    }
    pdb_arena_free(brief);
    return *known = *id;
}

static enum pdb_status run(struct http_request *request, struct pdb_point_request ask,
                           struct pyroscope_totals *out, struct pdb_error *err)
{
    struct gather gather = {request->work, pdb_arena_child(request->work), ask.context, .out = out};
    struct pdb_points points;
    *out = (struct pyroscope_totals){0};
    ask.splits = splits;
    ask.most_sets = request->server->config.result.bytes / LEAST_SERIES_BYTES + 1;
    PDB_TRY(pdb_find_points(gather.scratch, request->server->store, &ask, &points, err));
    PDB_TRY(http_check_result(request, points.sets * LEAST_SERIES_BYTES, err));
    for (size_t i = 0; i < points.count; i++) {
        const struct pdb_total *total = &points.at[i].total;
        double divisor = points.at[i].type->fractional ? PDB_FRACTION_SCALE : 1;
        uint32_t series = series_of(&gather, &points.at[i]);
        if (!ask.every_type)
            PDB_PUSH(gather.arena, out->totals,
                     (struct pyroscope_total){series, total->profiles,
                                              (double)total->total / divisor, total->largest.id,
                                              total->largest.time / PDB_MILLISECOND,
                                              (double)total->largest.total / divisor});
        PDB_TRY(http_check_result(request, out->series.count * LEAST_SERIES_BYTES, err));
    }
    pdb_arena_free(gather.scratch);
    return PDB_OK;
}

enum pdb_status pyroscope_sum_series(struct http_request *request,
                                     const struct pdb_selector *selector,
                                     const struct pdb_strs *names, int64_t start, int64_t step,
                                     struct pyroscope_totals *out, struct pdb_error *err)
{
    /* A step longer than all time has at most one edge within it. */
    int64_t all = PDB_LAST_TIME / PDB_MILLISECOND, edge = start - pdb_time_floor(start, step);
    struct pdb_split split = {PDB_MIN(step, all) * PDB_MILLISECOND,
                              PDB_MIN(edge, all) * PDB_MILLISECOND, .skip_idle = true};
    return run(request, (struct pdb_point_request){selector, split, .context = names}, out, err);
}

enum pdb_status pyroscope_list_series(struct http_request *request,
                                      const struct pdb_selector *selector,
                                      const struct pdb_strs *names, struct pyroscope_totals *out,
                                      struct pdb_error *err)
{
    struct pdb_point_request ask = {selector,
                                    {PDB_LAST_TIME, .skip_idle = true},
                                    .context = names->count > 0 ? names : NULL,
                                    .every_type = true};
    return run(request, ask, out, err);
}
