#include "cli/http/routes/pyroscope/totals.h"

#include "cli/http/routes/pyroscope/labels.h"
#include "cli/http/routes/pyroscope/tenants.h"
#include "db/base/bytes.h"
#include "db/base/hash.h"
#include "query/select/select.h"

/* In an answer. With it, a label of endless values is refused before it fills memory. */
enum { LEAST_SERIES_BYTES = 32 };

/* What all profiles of one stored series and one type have in common. */
struct stem {
    struct pdb_labels labels;     /* those wanted, under the names that clients see */
    struct pdb_strs sample_names; /* the stored names of the wanted sample labels */
};

struct gather {
    struct pdb_arena *arena, *scratch;
    struct pdb_selection selection;
    const struct pdb_strs *names; /* NULL for every label */
    bool sums;
    struct pyroscope_totals *out;

    PDB_VEC(struct stem) stems;
    struct pdb_map stem_ids;
    /* A stem and the values of its sample labels lead to a series; several may lead to one. */
    struct pdb_intern branches, label_sets;
    PDB_VEC(uint32_t) branch_series;
    PDB_VEC(size_t) latest_total; /* by series: an index into the totals, plus 1 */
    struct pdb_buf key;
};

static bool is_wanted(const struct gather *gather, struct pdb_str shown)
{
    return gather->names ? pdb_strs_has(gather->names, shown) : pyroscope_makes_series(shown);
}

static void offer(struct gather *gather, struct stem *stem, struct pdb_str shown,
                  struct pdb_str value)
{
    if (is_wanted(gather, shown))
        pdb_labels_set(gather->scratch, &stem->labels, shown, value);
}

static struct stem make_stem(struct gather *gather, const struct pdb_series *series, size_t type)
{
    struct stem stem = {0};
    for (size_t i = 0; i < series->labels.count; i++)
        offer(gather, &stem, pyroscope_shown_name(series->labels.at[i].name),
              series->labels.at[i].value);
    for (const char *const *name = pyroscope_type_labels; *name; name++)
        offer(gather, &stem, pdb_str_of(*name),
              pdb_type_label(gather->scratch, &series->types.at[type], pdb_str_of(*name)));
    struct pdb_str service = pdb_labels_get(&series->labels, PDB_STR("service"));
    service = service.len > 0 ? service : PDB_STR(PYROSCOPE_NO_SERVICE);
    offer(gather, &stem, PDB_STR("service_name"), service);
    offer(gather, &stem, PDB_STR("__service_name__"), service);
    for (size_t i = 0; i < series->sample_labels.count; i++)
        if (is_wanted(gather, pyroscope_shown_name(series->sample_labels.at[i])))
            PDB_PUSH(gather->scratch, stem.sample_names, series->sample_labels.at[i]);
    return stem;
}

static uint32_t stem_of(struct gather *gather, const struct pdb_series *series, size_t type)
{
    uint32_t *id =
        pdb_map_slot(gather->scratch, &gather->stem_ids, (uint64_t)series->id << 32 | type);
    if (*id == PDB_NONE) {
        *id = (uint32_t)gather->stems.count;
        struct stem stem = make_stem(gather, series, type);
        PDB_PUSH(gather->scratch, gather->stems, stem);
    }
    return *id;
}

static struct pdb_str sample_value(const struct pdb_head *head, size_t group, struct pdb_str name)
{
    return pdb_head_value(head, group, pdb_head_find(head, name));
}

static uint32_t new_branch(struct gather *gather, const struct stem *stem,
                           const struct pdb_head *head, size_t group)
{
    struct pdb_labels labels = pdb_labels_copy(gather->scratch, &stem->labels);
    for (size_t i = 0; i < stem->sample_names.count; i++) {
        struct pdb_str name = stem->sample_names.at[i], value = sample_value(head, group, name);
        if (value.len > 0)
            pdb_labels_set(gather->scratch, &labels, pyroscope_shown_name(name), value);
    }
    gather->key.len = 0;
    for (size_t i = 0; i < labels.count; i++) {
        pdb_put_str(&gather->key, labels.at[i].name);
        pdb_put_str(&gather->key, labels.at[i].value);
    }
    uint32_t series = pdb_intern(gather->scratch, &gather->label_sets, pdb_buf_view(&gather->key));
    if (series == gather->out->series.count) {
        PDB_PUSH(gather->arena, gather->out->series, pdb_labels_copy(gather->arena, &labels));
        PDB_PUSH(gather->scratch, gather->latest_total, 0);
    }
    return series;
}

/* `head` is looked at only if the stem has sample labels. */
static uint32_t series_of(struct gather *gather, uint32_t stem_id, const struct pdb_head *head,
                          size_t group)
{
    const struct stem *stem = &gather->stems.at[stem_id];
    gather->key.len = 0;
    pdb_put_varint(&gather->key, stem_id);
    for (size_t i = 0; i < stem->sample_names.count; i++)
        pdb_put_str(&gather->key, sample_value(head, group, stem->sample_names.at[i]));
    uint32_t branch = pdb_intern(gather->scratch, &gather->branches, pdb_buf_view(&gather->key));
    if (branch == gather->branch_series.count) {
        uint32_t series = new_branch(gather, stem, head, group);
        PDB_PUSH(gather->scratch, gather->branch_series, series);
    }
    return gather->branch_series.at[branch];
}

static void add_total(struct gather *gather, const struct pdb_chosen *chosen, uint32_t series,
                      int64_t amount)
{
    if (!gather->sums)
        return;
    struct pyroscope_totals *out = gather->out;
    const struct pdb_entry *entry = chosen->entry;
    size_t *latest = &gather->latest_total.at[series];
    if (*latest == 0 ||
        memcmp(&out->totals.at[*latest - 1].profile, &entry->id, sizeof entry->id) != 0) {
        PDB_PUSH(gather->arena, out->totals,
                 (struct pyroscope_total){entry->time / PDB_MILLISECOND, entry->id, series});
        *latest = out->totals.count;
    }
    out->totals.at[*latest - 1].value +=
        (double)amount / (pdb_chosen_type(chosen)->fractional ? PDB_FRACTION_SCALE : 1);
}

static enum pdb_status add_profile(struct gather *gather, struct pdb_chosen *chosen, size_t type,
                                   struct pdb_error *err)
{
    uint32_t stem = stem_of(gather, chosen->entry->series, type);
    if (gather->stems.at[stem].sample_names.count == 0) {
        add_total(gather, chosen, series_of(gather, stem, NULL, 0), chosen->total);
        return PDB_OK;
    }
    PDB_TRY(
        pdb_chosen_groups(&gather->selection, chosen, &gather->stems.at[stem].sample_names, err));
    const struct pdb_head *head = chosen->head;
    for (size_t group = 0; group < head->group_count; group++)
        if (chosen->groups[group])
            add_total(gather, chosen, series_of(gather, stem, head, group),
                      head->totals[group * head->type_count + type]);
    return PDB_OK;
}

static enum pdb_status run(struct http_request *request, const struct pdb_selector *selector,
                           struct gather gather, struct pdb_error *err)
{
    gather.arena = request->work;
    gather.key.arena = gather.scratch = pdb_arena_child(request->work);
    *gather.out = (struct pyroscope_totals){0};
    struct pdb_txn *txn;
    PDB_TRY(pdb_snapshot(gather.scratch, request->server->store, &txn, err));
    PDB_TRY(pdb_select(gather.scratch, txn, selector, request->stop, &gather.selection, err));
    for (size_t i = 0; i < gather.selection.profiles.count; i++) {
        struct pdb_chosen *chosen = &gather.selection.profiles.at[i];
        for (size_t type = 0; type < chosen->entry->series->types.count; type++)
            if (gather.sums ? type == chosen->type : chosen->types[type])
                PDB_TRY(add_profile(&gather, chosen, type, err));
        PDB_TRY(pdb_stop_check(request->stop, err));
        PDB_TRY(http_check_result(request, gather.out->series.count * LEAST_SERIES_BYTES, err));
    }
    pdb_arena_free(gather.scratch);
    return PDB_OK;
}

enum pdb_status pyroscope_sum_series(struct http_request *request,
                                     const struct pdb_selector *selector,
                                     const struct pdb_strs *names, struct pyroscope_totals *out,
                                     struct pdb_error *err)
{
    return run(request, selector, (struct gather){.names = names, .sums = true, .out = out}, err);
}

enum pdb_status pyroscope_list_series(struct http_request *request,
                                      const struct pdb_selector *selector,
                                      const struct pdb_strs *names, struct pyroscope_totals *out,
                                      struct pdb_error *err)
{
    return run(request, selector,
               (struct gather){.names = names->count > 0 ? names : NULL, .out = out}, err);
}

/* Widens `span` by the series' profiles that start in [from, to), if it is one of the tenants'. */
static enum pdb_status widen(struct pdb_arena *scratch, struct pdb_txn *txn, uint32_t id,
                             const struct pdb_strs *tenants, int64_t from, int64_t to,
                             struct pyroscope_span *span, struct pdb_error *err)
{
    struct pdb_series *series;
    struct pdb_entries entries = {0};
    PDB_TRY(pdb_read_series(scratch, txn, id, &series, err));
    if (!tenants->count ||
        pdb_strs_has(tenants, pdb_labels_get(&series->labels, PDB_STR(PYROSCOPE_TENANT))))
        PDB_TRY(pdb_list_profiles(scratch, txn, series, from, to, &entries, err));
    if (entries.count > 0) {
        span->oldest = PDB_MIN(span->oldest, entries.at[0].time);
        span->newest = PDB_MAX(span->newest, entries.at[entries.count - 1].time);
    }
    pdb_arena_reset(scratch);
    return PDB_OK;
}

/* Only profiles beyond the span so far are listed. Series are numbered as they appear, so looking
 * for the oldest from the front and the newest from the back leaves few. */
enum pdb_status pyroscope_time_span(struct http_request *request, struct pyroscope_span *out,
                                    struct pdb_error *err)
{
    struct pdb_arena *arena = pdb_arena_child(request->work), *scratch = pdb_arena_child(arena);
    struct pdb_txn *txn;
    struct pdb_series_ids ids = {0};
    struct pdb_strs tenants = pyroscope_tenants(request);
    PDB_TRY(pdb_snapshot(arena, request->server->store, &txn, err));
    PDB_TRY(pdb_find_series(arena, txn, NULL, &ids, err));
    *out = (struct pyroscope_span){INT64_MAX, -1};
    for (size_t i = 0; i < ids.count; i++) {
        PDB_TRY(widen(scratch, txn, ids.at[i], &tenants, 0, out->oldest, out, err));
        PDB_TRY(widen(scratch, txn, ids.at[ids.count - 1 - i], &tenants, out->newest + 1, INT64_MAX,
                      out, err));
        PDB_TRY(pdb_stop_check(request->stop, err));
    }
    pdb_arena_free(arena);
    return PDB_OK;
}
