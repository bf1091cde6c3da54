/* push.v1.PusherService/Push: pprof profiles, each with its labels. */
#include "cli/http/routes/pyroscope/labels.h"
#include "cli/http/routes/pyroscope/parameters.h"
#include "cli/http/routes/pyroscope/pyroscope.h"
#include "cli/http/routes/pyroscope/upload/arrivals.h"
#include "cli/http/routes/wire/connect.h"
#include "cli/http/routes/wire/unpack.h"
#include "cli/http/server/writer.h"
#include "db/base/hash.h"

enum { MAX_PROFILES = 10000 };

struct push {
    struct http_request *request;
    struct http_batch *batch;
    size_t allowance; /* of plain bytes, shared by the profiles */
};

static struct pdb_str family_of(const struct pdb_labels *sent)
{
    const char *delta = "godeltaprof_";
    struct pdb_str name = pdb_labels_get(sent, PDB_STR("__name__"));
    if (pdb_str_starts(name, delta))
        return pdb_str_slice(name, strlen(delta), name.len);
    if (pdb_str_is(name, "wall") && pdb_str_is(pdb_labels_get(sent, PDB_STR("__type__")), "cpu"))
        return PDB_STR("process_cpu");
    return name;
}

static enum pdb_status read_labels(struct pdb_arena *arena, const Wire__PushedSeries *series,
                                   struct pdb_labels *out, struct pdb_error *err)
{
    struct pdb_labels sent = {0};
    if (series->n_labels > PYROSCOPE_MAX_LABELS)
        return pdb_fail(err, PDB_BAD_INPUT, "it has over %d labels", PYROSCOPE_MAX_LABELS);
    for (size_t i = 0; i < series->n_labels; i++) {
        struct pdb_str name = pdb_str_of(series->labels[i]->name);
        if (name.len == 0)
            return pdb_fail(err, PDB_BAD_INPUT, "a label has no name");
        if (pdb_labels_get(&sent, name).len > 0)
            return pdb_fail(err, PDB_BAD_INPUT, "the label '%s' is given twice", name.ptr);
        pdb_labels_set(arena, &sent, name, pdb_str_of(series->labels[i]->value));
    }
    if (family_of(&sent).len == 0)
        return pdb_fail(err, PDB_BAD_INPUT, "the label __name__ is required");
    *out = pyroscope_stored_labels(arena, &sent);
    pdb_labels_set(arena, out, PDB_STR("__name__"), family_of(&sent));
    if (pdb_labels_get(out, PDB_STR("service")).len == 0)
        pdb_labels_set(arena, out, PDB_STR("service"), PDB_STR(PYROSCOPE_NO_SERVICE));
    return PDB_OK;
}

static enum pdb_status add_profile(struct push *push, const Wire__PushedSeries *series,
                                   const Wire__PushedProfile *pushed, struct pdb_error *err)
{
    struct http_request *request = push->request;
    struct pdb_origin origin = {.time = PDB_NO_TIME, .fallback_time = request->now};
    struct pdb_str bytes = {(const char *)pushed->raw_profile.data, pushed->raw_profile.len};
    struct pdb_read_options options = http_read_options(request, "pprof");
    struct pdb_profile profile;
    options.from_agent = true;
    PDB_TRY(read_labels(request->work, series, &origin.labels, err));
    PDB_TRY(http_decompress(request->work, &bytes, &push->allowance, err));
    PDB_TRY(pdb_read_memory(request->work, bytes, &options, &profile, err));
    if (*pushed->id)
        profile.salt = pdb_hash(pdb_str_of(pushed->id), 0);
    return pyroscope_batch_add(request, push->batch, &profile, origin, err);
}

/* A bad profile does not hold back the rest; the answer names the first. */
static enum pdb_status add_profiles(struct push *push, const Wire__PushRequest *message,
                                    struct pdb_error *err)
{
    enum pdb_status first = PDB_OK;
    for (size_t i = 0; i < message->n_series; i++) {
        const Wire__PushedSeries *series = message->series[i];
        for (size_t k = 0; k < series->n_samples; k++) {
            struct pdb_error fault;
            enum pdb_status status = add_profile(push, series, series->samples[k], &fault);
            if (status != PDB_OK && (first == PDB_OK || status == PDB_LIMIT)) {
                *err = fault;
                first = pdb_error_prefix(err, "profile %zu of series %zu", k + 1, i + 1);
            }
            if (first == PDB_LIMIT)
                return first;
        }
    }
    return first;
}

static enum pdb_status decode(struct http_request *request, struct http_batch *batch,
                              struct pdb_error *err)
{
    const Wire__PushRequest *message;
    PDB_TRY(connect_read(request, &wire__push_request__descriptor, &message, err));
    size_t count = 0;
    for (size_t i = 0; i < message->n_series; i++)
        count += message->series[i]->n_samples;
    if (count == 0)
        return pdb_fail(err, PDB_BAD_QUERY, "the request holds no profile");
    if (count > MAX_PROFILES)
        return pdb_fail(err, PDB_LIMIT, "the request holds over %d profiles", MAX_PROFILES);
    struct push push = {request, batch, request->server->config.limits.size};
    return add_profiles(&push, message, err);
}

enum pdb_status pyroscope_push(struct http_request *request, struct pdb_error *err)
{
    struct http_batch batch = {0};
    enum pdb_status status = http_write(request, decode, &batch, err);
    if (status == PDB_BAD_INPUT || status == PDB_NOT_PROFILE)
        request->response.status = 400;
    PDB_TRY(status);
    return connect_reply(request, message_new(request->work, &wire__empty__descriptor));
}
