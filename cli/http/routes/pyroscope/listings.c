/* The Connect calls that say what there is: types, labels, values and series. */
#include "cli/http/routes/pyroscope/labels.h"
#include "cli/http/routes/pyroscope/pyroscope.h"
#include "cli/http/routes/pyroscope/selector.h"
#include "cli/http/routes/pyroscope/tenants.h"
#include "cli/http/routes/pyroscope/totals.h"
#include "cli/http/routes/wire/connect.h"
#include "query/render/common/rows.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

/* With no range, all time is listed. */
static enum pdb_status selector_of(struct http_request *request, char *const *matchers,
                                   size_t count, int64_t start, int64_t end,
                                   struct pdb_selector *out, struct pdb_error *err)
{
    *out = (struct pdb_selector){0};
    pyroscope_select_tenants(request, out);
    for (size_t i = 0; i < count; i++)
        PDB_TRY(pyroscope_add_matchers(request->work, out, pdb_str_of(matchers[i]), err));
    if (start == 0 && end == 0)
        return PDB_OK;
    pyroscope_set_range(out, start, end);
    return pyroscope_check_range(start, end, err);
}

static enum pdb_status run_listing(struct http_request *request,
                                   const struct pdb_selector *selector, struct pdb_view view,
                                   struct pdb_result *out, struct pdb_error *err)
{
    struct pdb_statement statement = {.sides = {*selector}, .view = view};
    struct pdb_engine engine = http_engine(request, PDB_SHAPE_DATA);
    return pdb_run(request->work, &engine, &statement, out, err);
}

/* Each once, in the order of their bytes. */
static void sort_texts(struct pdb_strs *texts)
{
    pdb_strs_sort_unique(texts);
    pdb_strs_sort_bytes(texts);
}

static enum pdb_status list_values(struct http_request *request,
                                   const struct pdb_selector *selector, struct pdb_str name,
                                   struct pdb_strs *out, struct pdb_error *err)
{
    struct pdb_str stored = pyroscope_stored_name(request->work, name);
    struct pdb_result result;
    PDB_TRY(run_listing(request, selector,
                        (struct pdb_view){.kind = PDB_VIEW_VALUES, .labels = {&stored, 1}}, &result,
                        err));
    size_t labelled = 0;
    for (size_t row = 0; row < result.rows; row++) {
        struct pdb_str value = pdb_cell_text(pdb_result_field(&result, "value"), row);
        if (value.len == 0)
            continue;
        PDB_PUSH(request->work, *out, value);
        labelled += (size_t)pdb_result_field(&result, "profiles")->cells[row].integer;
    }
    if (pdb_str_is(stored, "service") && labelled < result.sets[0].profiles)
        PDB_PUSH(request->work, *out, PDB_STR(PYROSCOPE_NO_SERVICE));
    sort_texts(out);
    return PDB_OK;
}

static enum pdb_status reply_with_texts(struct http_request *request, const struct pdb_strs *texts)
{
    Wire__NamesResponse answer = WIRE__NAMES_RESPONSE__INIT;
    answer.n_names = texts->count;
    answer.names = PDB_ARRAY(request->work, char *, texts->count);
    for (size_t i = 0; i < texts->count; i++)
        answer.names[i] = message_text(request->work, texts->at[i]);
    return connect_reply(request, &answer.base);
}

static Wire__ProfileType *describe_type(struct pdb_arena *arena, struct pdb_str id)
{
    struct pdb_type parts = pyroscope_type_of(id);
    Wire__ProfileType *type = message_new(arena, &wire__profile_type__descriptor);
    type->id = message_text(arena, id);
    type->name = message_text(arena, parts.family);
    type->sample_type = message_text(arena, parts.name);
    type->sample_unit = message_text(arena, parts.unit);
    type->period_type = message_text(arena, parts.period_type);
    type->period_unit = message_text(arena, parts.period_unit);
    return type;
}

enum pdb_status pyroscope_profile_types(struct http_request *request, struct pdb_error *err)
{
    const Wire__TypesRequest *ask;
    struct pdb_selector selector;
    struct pdb_strs ids = {0};
    PDB_TRY(connect_read(request, &wire__types_request__descriptor, &ask, err));
    PDB_TRY(selector_of(request, NULL, 0, ask->start, ask->end, &selector, err));
    PDB_TRY(list_values(request, &selector, PDB_STR("__profile_type__"), &ids, err));
    Wire__TypesResponse answer = WIRE__TYPES_RESPONSE__INIT;
    answer.n_profile_types = ids.count;
    answer.profile_types = PDB_ARRAY(request->work, Wire__ProfileType *, ids.count);
    for (size_t i = 0; i < ids.count; i++)
        answer.profile_types[i] = describe_type(request->work, ids.at[i]);
    return connect_reply(request, &answer.base);
}

/* A client that has not asked for other names could not write them in a selector. */
static bool client_can_use(const struct http_request *request, struct pdb_str name)
{
    struct pdb_str accept = http_header(request, "Accept");
    if (pdb_str_contains(accept, "allow-utf8-labelnames=true"))
        return true;
    for (size_t i = 0; i < name.len; i++) {
        bool digit = name.ptr[i] >= '0' && name.ptr[i] <= '9';
        if (digit ? i == 0 : !memchr(LETTERS, name.ptr[i], strlen(LETTERS)))
            return false;
    }
    return true;
}

static void add_built_in_names(struct pdb_arena *arena, struct pdb_strs *names)
{
    for (const char *const *name = pyroscope_type_labels; *name; name++)
        PDB_PUSH(arena, *names, pdb_str_of(*name));
    PDB_PUSH(arena, *names, PDB_STR("__service_name__"));
    PDB_PUSH(arena, *names, PDB_STR("service_name"));
}

enum pdb_status pyroscope_label_names(struct http_request *request, struct pdb_error *err)
{
    const Wire__NamesRequest *ask;
    struct pdb_selector selector;
    struct pdb_result result;
    PDB_TRY(connect_read(request, &wire__names_request__descriptor, &ask, err));
    PDB_TRY(
        selector_of(request, ask->matchers, ask->n_matchers, ask->start, ask->end, &selector, err));
    PDB_TRY(run_listing(request, &selector, (struct pdb_view){PDB_VIEW_LABELS}, &result, err));

    struct pdb_strs names = {0};
    if (result.sets[0].profiles > 0)
        add_built_in_names(request->work, &names);
    for (size_t row = 0; row < result.rows; row++) {
        struct pdb_str name =
            pyroscope_shown_name(pdb_cell_text(pdb_result_field(&result, "name"), row));
        if (pyroscope_makes_series(name) && client_can_use(request, name))
            PDB_PUSH(request->work, names, name);
    }
    sort_texts(&names);
    return reply_with_texts(request, &names);
}

enum pdb_status pyroscope_label_values(struct http_request *request, struct pdb_error *err)
{
    const Wire__ValuesRequest *ask;
    struct pdb_selector selector;
    struct pdb_strs values = {0};
    PDB_TRY(connect_read(request, &wire__values_request__descriptor, &ask, err));
    if (!*ask->name)
        return pdb_fail(err, PDB_BAD_QUERY, "a label's name is required");
    PDB_TRY(
        selector_of(request, ask->matchers, ask->n_matchers, ask->start, ask->end, &selector, err));
    PDB_TRY(list_values(request, &selector, pdb_str_of(ask->name), &values, err));
    return reply_with_texts(request, &values);
}

static int by_labels(const void *a, const void *b, void *context)
{
    (void)context;
    return pdb_labels_compare(a, b);
}

static void drop_unusable(const struct http_request *request, struct pdb_labels *labels)
{
    size_t kept = 0;
    for (size_t i = 0; i < labels->count; i++)
        if (client_can_use(request, labels->at[i].name))
            labels->at[kept++] = labels->at[i];
    labels->count = kept;
}

enum pdb_status pyroscope_label_sets(struct http_request *request, struct pdb_error *err)
{
    struct pdb_arena *arena = request->work;
    const Wire__LabelSetsRequest *ask;
    struct pdb_selector selector;
    struct pyroscope_totals found;
    PDB_TRY(connect_read(request, &wire__label_sets_request__descriptor, &ask, err));
    PDB_TRY(
        selector_of(request, ask->matchers, ask->n_matchers, ask->start, ask->end, &selector, err));
    struct pdb_strs names = message_strings(arena, ask->label_names, ask->n_label_names);
    PDB_TRY(pyroscope_list_series(request, &selector, &names, &found, err));
    struct pdb_labels *sets = found.series.at;
    for (size_t i = 0; i < found.series.count; i++)
        drop_unusable(request, &sets[i]);
    pdb_sort(sets, found.series.count, sizeof *sets, by_labels, NULL);

    Wire__LabelSetsResponse answer = WIRE__LABEL_SETS_RESPONSE__INIT;
    answer.labels_set = PDB_ARRAY(arena, Wire__LabelSet *, found.series.count);
    for (size_t i = 0; i < found.series.count; i++) {
        if (i > 0 && pdb_labels_compare(&sets[i - 1], &sets[i]) == 0)
            continue;
        Wire__LabelSet *set = message_new(arena, &wire__label_set__descriptor);
        set->n_labels = sets[i].count;
        set->labels = pyroscope_label_pairs(arena, &sets[i]);
        answer.labels_set[answer.n_labels_set++] = set;
    }
    return connect_reply(request, &answer.base);
}

enum pdb_status pyroscope_stats(struct http_request *request, struct pdb_error *err)
{
    const Wire__Empty *nothing;
    struct pdb_selector selector = {0};
    struct pdb_time_span span;
    PDB_TRY(connect_read(request, &wire__empty__descriptor, &nothing, err));
    pyroscope_select_tenants(request, &selector);
    PDB_TRY(pdb_find_time_span(request->work, request->server->store, &selector, &span, err));
    Wire__StatsResponse answer = WIRE__STATS_RESPONSE__INIT;
    if (span.oldest <= span.newest) {
        answer.data_ingested = true;
        answer.oldest_profile_time = span.oldest / PDB_MILLISECOND;
        answer.newest_profile_time = span.newest / PDB_MILLISECOND;
    }
    return connect_reply(request, &answer.base);
}
