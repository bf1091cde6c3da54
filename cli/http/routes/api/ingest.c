/* /api/ingest: one profile in any supported format. */
#include "cli/http/routes/api/api.h"
#include "cli/http/server/writer.h"
#include "db/text/json_write.h"
#include "grammar/parse.h"
#include "query/render/data/json.h"

static enum pdb_status add_label(struct pdb_arena *arena, struct pdb_labels *labels,
                                 struct pdb_str text, struct pdb_error *err)
{
    struct pdb_str value = text, name;
    pdb_str_next(&value, '=', &name);
    if (name.len == 0 || value.len == 0)
        return pdb_fail(err, PDB_BAD_QUERY, "label needs NAME=VALUE, not '%s'", text.ptr);
    struct pdb_str earlier = pdb_labels_get(labels, name);
    if (earlier.len > 0 && !pdb_str_equal(earlier, value))
        return pdb_fail(err, PDB_BAD_QUERY, "the label '%.*s' is given two values", PDB_FMT(name));
    pdb_labels_set(arena, labels, name, value);
    return PDB_OK;
}

static enum pdb_status read_origin(const struct http_request *request, struct pdb_origin *origin,
                                   struct pdb_error *err)
{
    *origin = (struct pdb_origin){.time = PDB_NO_TIME, .fallback_time = request->now};
    for (size_t i = 0; i < request->parameters.count; i++)
        if (pdb_str_is(request->parameters.at[i].name, "label"))
            PDB_TRY(
                add_label(request->work, &origin->labels, request->parameters.at[i].value, err));
    struct pdb_str time = http_parameter(request, "time");
    if (time.len > 0 && pdb_parse_time(time, request->now, &origin->time, err) != PDB_OK)
        return pdb_error_prefix(err, "time");
    return PDB_OK;
}

static bool is_format(struct pdb_str name)
{
    for (size_t i = 0; pdb_format_name(i); i++)
        if (pdb_str_is(name, pdb_format_name(i)))
            return true;
    return false;
}

/* `format` is ingest's --input-format, and the others are its options of the same names. */
static enum pdb_status read_options(const struct http_request *request,
                                    struct pdb_read_options *options, struct pdb_error *err)
{
    struct pdb_str format = http_parameter(request, "format");
    *options = http_read_options(request, format.len > 0 ? format.ptr : NULL);
    if (format.len > 0 && !is_format(format))
        return pdb_fail(err, PDB_BAD_QUERY, "unknown format '%s'", format.ptr);

    struct pdb_str as = http_parameter(request, "as");
    const char *colon = strrchr(as.ptr, ':');
    if (colon) {
        options->as_type = (struct pdb_str){as.ptr, (size_t)(colon - as.ptr)};
        options->as_unit = pdb_str_of(colon + 1);
    }
    if (as.len > 0 && (options->as_type.len == 0 || options->as_unit.len == 0))
        return pdb_fail(err, PDB_BAD_QUERY, "as needs TYPE:UNIT, not '%s'", as.ptr);

    PDB_TRY(http_number_parameter(request, "hz", &options->hz, err));
    return http_counting_parameter(request, &options->counting, err);
}

/* A misspelt parameter would store the profile under the wrong labels or time, for good. */
static enum pdb_status check_parameters(const struct http_request *request, struct pdb_error *err)
{
    static const char *const known[] = {"label", "time",     "format", "as",
                                        "hz",    "counters", "member"};
    for (size_t i = 0; i < request->parameters.count; i++) {
        struct pdb_str name = request->parameters.at[i].name;
        size_t k = 0;
        while (k < PDB_COUNT(known) && !pdb_str_is(name, known[k]))
            k++;
        if (k == PDB_COUNT(known))
            return pdb_fail(err, PDB_BAD_QUERY,
                            "unknown parameter '%s'; there are label=NAME=VALUE, time, format, as, "
                            "hz, counters and member",
                            name.ptr);
    }
    return PDB_OK;
}

static enum pdb_status decode(struct http_request *request, struct http_batch *batch,
                              struct pdb_error *err)
{
    struct pdb_origin origin;
    struct pdb_read_options options;
    struct pdb_profile profile;
    PDB_TRY(check_parameters(request, err));
    PDB_TRY(read_origin(request, &origin, err));
    PDB_TRY(read_options(request, &options, err));
    if (http_content_is(request, "multipart/form-data"))
        return http_refuse(request, 415, err,
                           "send the file itself as the body, as curl --data-binary @FILE does");
    PDB_TRY(pdb_read_memory(request->work, request->body, &options, &profile, err));
    /* A label of its own would part a snapshot from the others of its process. */
    struct pdb_str member = http_parameter(request, "member");
    if (member.len > 0 && !profile.is_snapshot)
        PDB_TRY(add_label(request->work, &origin.labels,
                          pdb_format(request->work, "file=%.*s", PDB_FMT(member)), err));
    return http_batch_add(request, batch, &profile, &origin, err);
}

static void put_receipt(struct pdb_buf *json, const struct pdb_prepared *stored,
                        const struct pdb_strs *notes)
{
    pdb_buf_printf(json, "{\"id\": \"%s\", \"time\": \"%s\", \"duplicate\": %s, \"labels\": ",
                   pdb_id_text(json->arena, stored->id).ptr,
                   pdb_time_text(json->arena, stored->time).ptr,
                   stored->duplicate ? "true" : "false");
    pdb_put_json_labels(json, &stored->labels);
    pdb_buf_text(json, ", \"warnings\": [");
    for (size_t i = 0; i < notes->count; i++) {
        pdb_buf_text(json, i > 0 ? ", " : "");
        pdb_put_json_string(json, notes->at[i]);
    }
    pdb_buf_text(json, "]}\n");
}

enum pdb_status api_ingest(struct http_request *request, struct pdb_error *err)
{
    struct http_batch batch = {0};
    PDB_TRY(http_write(request, decode, &batch, err));
    if (batch.at[0]->ambiguous)
        PDB_PUSH(request->work, batch.notes,
                 PDB_STR(PDB_AMBIGUOUS_COUNTERS
                         ". Until more snapshots show which, only their gauges can be queried: "
                         "send it again with counters=one-process or counters=separate-runs"));
    struct pdb_buf json = {.arena = request->work};
    put_receipt(&json, batch.at[0], &batch.notes);
    http_reply(request, "application/json", pdb_buf_view(&json));
    return PDB_OK;
}
