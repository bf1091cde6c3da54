/* /ingest: one profile, with its labels and times in the URL. */
#include "cli/http/routes/pyroscope/labels.h"
#include "cli/http/routes/pyroscope/parameters.h"
#include "cli/http/routes/pyroscope/pyroscope.h"
#include "cli/http/routes/pyroscope/upload/arrivals.h"
#include "cli/http/routes/pyroscope/upload/uploads.h"
#include "cli/http/server/writer.h"

enum { DEFAULT_RATE = 100 };

struct body_kind {
    const char *format;
    pyroscope_reader *read;
    bool keeps_time; /* the profile's own time wins over `from` */
};

static const struct body_kind kinds[] = {
    {"lines", pyroscope_read_lines},
    {"jfr", pyroscope_read_jfr},
    {"pprof", pyroscope_read_pprof, true},
    {"speedscope", pyroscope_read_speedscope},
    {"trie"},
    {"tree"},
};

/* An unknown `format` counts as none. */
static struct body_kind kind_of(const struct http_request *request)
{
    if (http_content_is(request, "binary/octet-stream+trie") ||
        http_content_is(request, "binary/octet-stream+tree"))
        return (struct body_kind){0};
    for (size_t i = 0; i < PDB_COUNT(kinds); i++)
        if (pdb_str_is(http_parameter(request, "format"), kinds[i].format))
            return kinds[i];
    if (http_content_is(request, "multipart/form-data"))
        return (struct body_kind){.read = pyroscope_read_multipart, .keeps_time = true};
    return (struct body_kind){.read = pyroscope_read_folded};
}

static int64_t period_of(const struct http_request *request)
{
    int64_t rate = DEFAULT_RATE;
    struct pdb_error means_default;
    http_count_parameter(request, "sampleRate", &rate, &means_default);
    return rate > 0 ? PDB_SECOND / rate : 0;
}

static struct pdb_labels labels_of(const struct pyroscope_upload *upload, struct pdb_labels sent)
{
    struct pdb_arena *arena = upload->request->work;
    struct pdb_str spy = http_parameter(upload->request, "spyName");
    bool named = pdb_labels_get(&sent, PDB_STR("service_name")).len > 0;
    pdb_labels_set(arena, &sent, named ? PDB_STR("app_name") : PDB_STR("service_name"),
                   upload->app);
    if (pdb_labels_get(&sent, PDB_STR("pyroscope_spy")).len == 0)
        pdb_labels_set(arena, &sent, PDB_STR("pyroscope_spy"), spy.len ? spy : PDB_STR("unknown"));
    return pyroscope_stored_labels(arena, &sent);
}

static enum pdb_status decode(struct http_request *request, struct http_batch *batch,
                              struct pdb_error *err)
{
    struct pyroscope_upload upload = {.request = request, .period = period_of(request)};
    struct pdb_profile *profile = &upload.profile;
    struct pdb_labels sent;
    int64_t from = PDB_NO_TIME, until = PDB_NO_TIME, span;
    PDB_TRY(pyroscope_parse_name(request->work, http_parameter(request, "name"), &upload.app, &sent,
                                 err));
    PDB_TRY(pyroscope_time_parameter(request, "from", &from, err));
    PDB_TRY(pyroscope_time_parameter(request, "until", &until, err));
    bool has_window = from != PDB_NO_TIME && until > from;
    upload.from_agent = has_window || http_parameter(request, "spyName").len > 0;
    struct body_kind kind = kind_of(request);
    if (!kind.read)
        return http_refuse(request, 415, err,
                           "the trie and tree formats are not read; send pprof or folded stacks");
    PDB_TRY(kind.read(&upload, err));
    if (profile->columns.count == 0)
        return PDB_OK;

    if (profile->duration == 0 && !profile->is_snapshot && has_window &&
        !__builtin_sub_overflow(until, from, &span))
        profile->duration = span;
    bool own_time = kind.keeps_time && profile->time != PDB_NO_TIME && !profile->time_is_guessed;
    struct pdb_origin origin = {
        .labels = labels_of(&upload, sent),
        .time = own_time ? PDB_NO_TIME : from,
        .fallback_time = request->now,
    };
    return pyroscope_batch_add(request, batch, profile, origin, err);
}

enum pdb_status pyroscope_ingest(struct http_request *request, struct pdb_error *err)
{
    return http_write(request, decode, &(struct http_batch){0}, err);
}
