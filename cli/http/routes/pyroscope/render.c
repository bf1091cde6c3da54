/* /pyroscope/render and /pyroscope/render-diff: flame graphs as plain JSON, by URL. */
#include <inttypes.h>

#include "cli/http/routes/pyroscope/merge.h"
#include "cli/http/routes/pyroscope/parameters.h"
#include "cli/http/routes/pyroscope/pyroscope.h"
#include "cli/http/routes/pyroscope/selector.h"
#include "cli/http/routes/pyroscope/tenants.h"
#include "cli/http/routes/pyroscope/totals.h"
#include "cli/http/routes/wire/message.h"
#include "db/text/json_write.h"

enum { TIMELINE_POINTS = 1500 };

/* Equal steps, aligned to 1970, that cover the range. In milliseconds. */
struct timeline {
    int64_t start, step;
    size_t count;
    bool average;
};

struct bin {
    double sum;
    size_t profiles;
};

struct side_names {
    const char *query, *from, *until;
};

static enum pdb_status read_side(const struct http_request *request, struct side_names names,
                                 Wire__StacksRequest *out, struct pdb_error *err)
{
    struct pdb_str query = http_parameter(request, names.query);
    if (query.len == 0)
        return pdb_fail(err, PDB_BAD_QUERY, "%s is required: a profile type, then a selector",
                        names.query);
    size_t brace = strcspn(query.ptr, "{");
    int64_t from = request->now, until = request->now;
    PDB_TRY(pyroscope_time_parameter(request, names.from, &from, err));
    PDB_TRY(pyroscope_time_parameter(request, names.until, &until, err));
    *out = (Wire__StacksRequest){
        .profile_typeid = message_text(request->work, pdb_str_trim(pdb_str_slice(query, 0, brace))),
        .label_selector = (char *)query.ptr + brace,
        .start = from / PDB_MILLISECOND,
        .end = until / PDB_MILLISECOND,
    };
    PDB_TRY(http_count_parameter(request, "max-nodes", &out->max_nodes, err));
    return http_count_parameter(request, "maxNodes", &out->max_nodes, err);
}

static void put_flamebearer(struct pdb_buf *json, const Wire__FlameGraph *graph)
{
    pdb_buf_text(json, "\"flamebearer\":{\"names\":");
    for (size_t i = 0; i < graph->n_names; i++) {
        pdb_buf_char(json, i > 0 ? ',' : '[');
        pdb_put_json_string(json, pdb_str_of(graph->names[i]));
    }
    pdb_buf_text(json, "],\"levels\":");
    for (size_t depth = 0; depth < graph->n_levels; depth++) {
        pdb_buf_char(json, depth > 0 ? ',' : '[');
        for (size_t i = 0; i < graph->levels[depth]->n_values; i++) {
            pdb_buf_char(json, i > 0 ? ',' : '[');
            pdb_put_integer(json, graph->levels[depth]->values[i]);
        }
        pdb_buf_char(json, ']');
    }
    pdb_buf_printf(json, "],\"numTicks\":%" PRId64 ",\"maxSelf\":%" PRId64 "}", graph->total,
                   graph->max_self);
}

static void put_metadata(struct pdb_buf *json, const char *format, const char *id)
{
    struct pdb_type type = pyroscope_type_of(pdb_str_of(id));
    bool cpu = pdb_str_is(type.name, "cpu");
    bool objects = pdb_str_is(type.name, "inuse_objects") ||
                   pdb_str_is(type.name, "alloc_objects") || pdb_str_is(type.name, "goroutine") ||
                   pdb_str_is(type.name, "samples");
    pdb_buf_printf(json,
                   "\"metadata\":{\"format\":\"%s\",\"spyName\":\"\",\"sampleRate\":%d,\"units\":",
                   format, cpu ? 1000000000 : 100);
    pdb_put_json_string(json, cpu ? PDB_STR("samples") : objects ? PDB_STR("objects") : type.unit);
    pdb_buf_text(json, ",\"name\":");
    pdb_put_json_string(json, type.name);
    pdb_buf_char(json, '}');
}

/* All but the timelines and the closing brace. */
static enum pdb_status put_graph(struct http_request *request, const Wire__StacksRequest *left,
                                 const Wire__StacksRequest *right, struct pdb_buf *json,
                                 struct pdb_error *err)
{
    struct flame flame;
    PDB_TRY(pyroscope_merge_flame(request, left, right, &flame, err));
    const Wire__FlameGraph *graph = flame_graph(request->work, &flame);
    pdb_buf_text(json, "{\"version\":1,");
    put_flamebearer(json, graph);
    pdb_buf_char(json, ',');
    put_metadata(json, right ? "double" : "single", left->profile_typeid);
    if (graph->leftticks != 0)
        pdb_buf_printf(json, ",\"leftTicks\":%" PRId64, graph->leftticks);
    if (graph->rightticks != 0)
        pdb_buf_printf(json, ",\"rightTicks\":%" PRId64, graph->rightticks);
    pdb_buf_text(json, ",\"heatmap\":null");
    return PDB_OK;
}

/* The round step nearest to the range over TIMELINE_POINTS. */
static struct timeline timeline_of(const Wire__StacksRequest *ask, bool average)
{
    static const int64_t seconds[] = {15,    20,    30,    60,    120,    300,
                                      600,   900,   1200,  1800,  3600,   7200,
                                      10800, 21600, 43200, 86400, 604800, 2592000};
    int64_t wanted = (ask->end - ask->start) / TIMELINE_POINTS;
    size_t i = 0;
    while (i + 1 < PDB_COUNT(seconds) && wanted > (seconds[i] + seconds[i + 1]) * 1000 / 2)
        i++;
    int64_t step = seconds[i] * 1000, start = pdb_time_floor(ask->start, step);
    return (struct timeline){start, step, (size_t)((ask->end - start) / step + 1), average};
}

static enum pdb_status fill_bins(struct http_request *request, const Wire__StacksRequest *ask,
                                 const struct timeline *timeline, const struct pdb_strs *names,
                                 struct pyroscope_totals *found, struct bin **out,
                                 struct pdb_error *err)
{
    struct pdb_selector selector = {0};
    pyroscope_select_tenants(request, &selector);
    PDB_TRY(pyroscope_add_type(request->work, &selector, pdb_str_of(ask->profile_typeid), err));
    PDB_TRY(pyroscope_add_matchers(request->work, &selector, pdb_str_of(ask->label_selector), err));
    pyroscope_set_range(&selector, ask->start, ask->end);
    PDB_TRY(pyroscope_sum_series(request, &selector, names, timeline->start, timeline->step, found,
                                 err));
    size_t count = PDB_MAX(found->series.count, 1) * timeline->count;
    PDB_TRY(http_check_result(request, count * strlen("0,"), err));
    *out = PDB_ARRAY(request->work, struct bin, count);
    for (size_t i = 0; i < found->totals.count; i++) {
        const struct pyroscope_total *total = &found->totals.at[i];
        size_t step = (size_t)((total->time - timeline->start) / timeline->step);
        struct bin *bin = &(*out)[total->series * timeline->count + step];
        bin->sum += total->value;
        bin->profiles += total->profiles;
    }
    return PDB_OK;
}

static void put_timeline(struct pdb_buf *json, const struct timeline *timeline,
                         const struct bin *bins)
{
    pdb_buf_printf(json, "{\"startTime\":%" PRId64 ",\"durationDelta\":%" PRId64 ",\"samples\":",
                   timeline->start / 1000, timeline->step / 1000);
    for (size_t i = 0; i < timeline->count; i++) {
        double divisor = timeline->average ? (double)PDB_MAX(bins[i].profiles, 1) : 1;
        pdb_buf_printf(json, "%c%.0f", i > 0 ? ',' : '[', PDB_MAX(bins[i].sum / divisor, 0));
    }
    pdb_buf_text(json, "],\"watermarks\":null}");
}

static enum pdb_status put_groups(struct http_request *request, const Wire__StacksRequest *ask,
                                  const struct timeline *timeline, struct pdb_buf *json,
                                  struct pdb_error *err)
{
    struct pdb_str name = http_parameter(request, "groupBy");
    if (name.len == 0) {
        pdb_buf_text(json, "null");
        return PDB_OK;
    }
    struct pyroscope_totals found;
    struct bin *bins;
    PDB_TRY(fill_bins(request, ask, timeline, &(struct pdb_strs){&name, 1}, &found, &bins, err));
    pdb_buf_char(json, '{');
    for (size_t i = 0; i < found.series.count; i++) {
        struct pdb_str value = pdb_labels_get(&found.series.at[i], name);
        pdb_buf_text(json, i > 0 ? "," : "");
        pdb_put_json_string(json, value.len > 0 ? value : PDB_STR("*"));
        pdb_buf_char(json, ':');
        put_timeline(json, timeline, &bins[i * timeline->count]);
    }
    pdb_buf_char(json, '}');
    return PDB_OK;
}

enum pdb_status pyroscope_render(struct http_request *request, struct pdb_error *err)
{
    if (pdb_str_is(http_parameter(request, "format"), "dot"))
        return http_refuse(request, 501, err, "the dot format is not implemented");
    Wire__StacksRequest ask;
    struct pdb_buf json = {.arena = request->work};
    PDB_TRY(read_side(request, (struct side_names){"query", "from", "until"}, &ask, err));
    PDB_TRY(put_graph(request, &ask, NULL, &json, err));

    bool average = pdb_str_is(http_parameter(request, "aggregation"), "avg");
    struct timeline timeline = timeline_of(&ask, average);
    struct pyroscope_totals found;
    struct bin *bins;
    PDB_TRY(fill_bins(request, &ask, &timeline, &(struct pdb_strs){0}, &found, &bins, err));
    pdb_buf_text(&json, ",\"timeline\":");
    put_timeline(&json, &timeline, bins);
    pdb_buf_text(&json, ",\"groups\":");
    PDB_TRY(put_groups(request, &ask, &timeline, &json, err));
    pdb_buf_text(&json, "}\n");
    http_reply(request, "application/json", pdb_buf_view(&json));
    return PDB_OK;
}

enum pdb_status pyroscope_render_diff(struct http_request *request, struct pdb_error *err)
{
    Wire__StacksRequest left, right;
    struct pdb_buf json = {.arena = request->work};
    PDB_TRY(
        read_side(request, (struct side_names){"leftQuery", "leftFrom", "leftUntil"}, &left, err));
    PDB_TRY(read_side(request, (struct side_names){"rightQuery", "rightFrom", "rightUntil"}, &right,
                      err));
    PDB_TRY(put_graph(request, &left, &right, &json, err));
    pdb_buf_text(&json, ",\"timeline\":null,\"groups\":null}\n");
    http_reply(request, "application/json", pdb_buf_view(&json));
    return PDB_OK;
}
