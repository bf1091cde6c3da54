/* pprof and JFR, alone or in a multipart body beside what explains them. */
#include <inttypes.h>

#include "cli/http/routes/pyroscope/labels.h"
#include "cli/http/routes/pyroscope/parameters.h"
#include "cli/http/routes/pyroscope/upload/uploads.h"
#include "cli/http/routes/wire/message.h"
#include "cli/http/routes/wire/unpack.h"
#include "cli/http/server/writer.h"
#include "db/formats/jfr/jfr.h"
#include "db/model/types.h"
#include "db/text/json.h"
#include "jfr_labels.pb-c.h"

enum { CONFIG_BYTES = 1 << 20, CONFIG_DEPTH = 16 };

static enum pdb_status read_pprof(struct pyroscope_upload *upload, struct pdb_str bytes,
                                  struct pdb_error *err)
{
    struct pdb_read_options options = http_read_options(upload->request, "pprof");
    options.from_agent = upload->from_agent;
    PDB_TRY(http_counting_parameter(upload->request, &options.counting, err));
    return pdb_read_memory(upload->request->work, bytes, &options, &upload->profile, err);
}

enum pdb_status pyroscope_read_pprof(struct pyroscope_upload *upload, struct pdb_error *err)
{
    return read_pprof(upload, upload->request->body, err);
}

/* Only the client's display names tell a block profile from a mutex profile. */
static enum pdb_status apply_type_config(struct pdb_arena *arena, struct pdb_str text,
                                         struct pdb_profile *profile, struct pdb_error *err)
{
    const struct pdb_json *config;
    if (text.len > CONFIG_BYTES)
        return pdb_fail(err, PDB_LIMIT, "sample_type_config is over %d bytes", CONFIG_BYTES);
    if (pdb_json_parse(arena, text, CONFIG_DEPTH, &config, err) != PDB_OK)
        return pdb_error_prefix(err, "sample_type_config");
    size_t count = profile->columns.count;
    struct pdb_str *names = PDB_ARRAY(arena, struct pdb_str, count);
    struct pdb_str *shown = PDB_ARRAY(arena, struct pdb_str, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = pdb_str_copy(arena, profile->columns.at[i].type.name);
        shown[i] =
            pdb_json_string(pdb_json_get(pdb_json_get(config, names[i].ptr), "display-name"));
    }
    struct pdb_str family = pdb_family_of(names, shown, count);
    for (size_t i = 0; i < count; i++)
        profile->columns.at[i].type.family = family;
    return PDB_OK;
}

enum pdb_status pyroscope_read_multipart(struct pyroscope_upload *upload, struct pdb_error *err)
{
    struct pdb_labels parts = {0};
    PDB_TRY(http_read_parts(upload->request, &parts, err));
    if (pdb_labels_get(&parts, PDB_STR("prev_profile")).len > 0)
        return pdb_fail(err, PDB_BAD_INPUT,
                        "prev_profile is not subtracted here; a newer client sends differences");
    struct pdb_str bytes = pdb_labels_get(&parts, PDB_STR("profile"));
    if (bytes.len == 0) {
        upload->request->remark = "nothing was stored: the part 'profile' is missing or empty";
        return PDB_OK;
    }
    struct pdb_str config = pdb_labels_get(&parts, PDB_STR("sample_type_config"));
    upload->from_agent |= config.len > 0;
    PDB_TRY(read_pprof(upload, bytes, err));
    return config.len > 0 ? apply_type_config(upload->request->work, config, &upload->profile, err)
                          : PDB_OK;
}

static enum pdb_status find_text(const struct pdb_jfr_agent *agent, int64_t id, struct pdb_str *out,
                                 struct pdb_error *err)
{
    *out = pdb_jfr_agent_string(agent, (uint64_t)id);
    return out->ptr ? PDB_OK : pdb_fail(err, PDB_BAD_INPUT, "there is no string %" PRId64, id);
}

static enum pdb_status read_pairs(struct pdb_arena *arena, const struct pdb_jfr_agent *agent,
                                  const Jfr__Pairs *pairs, struct pdb_labels *out,
                                  struct pdb_error *err)
{
    if (pairs->n_pairs > PYROSCOPE_MAX_LABELS)
        return pdb_fail(err, PDB_BAD_INPUT, "a context has over %d labels", PYROSCOPE_MAX_LABELS);
    for (size_t i = 0; i < pairs->n_pairs; i++) {
        struct pdb_label label = {0};
        PDB_TRY(find_text(agent, pairs->pairs[i]->name, &label.name, err));
        PDB_TRY(find_text(agent, pairs->pairs[i]->value, &label.value, err));
        pdb_labels_set(arena, out, label.name, label.value);
    }
    return PDB_OK;
}

static enum pdb_status read_contexts(struct pdb_arena *arena, struct pdb_str bytes, size_t limit,
                                     struct pdb_jfr_agent *agent, struct pdb_error *err)
{
    ProtobufCMessage *message;
    PDB_TRY(http_decompress(arena, &bytes, &limit, err));
    PDB_TRY(message_unpack(arena, &jfr__labels__descriptor, bytes, limit, &message, err));
    const Jfr__Labels *labels = (const Jfr__Labels *)message;
    for (uint32_t i = 0; i < labels->n_strings; i++) {
        PDB_PUSH(arena, agent->strings, pdb_str_of(labels->strings[i]->text));
        *pdb_map_slot(arena, &agent->string_by_id, (uint64_t)labels->strings[i]->id) = i;
    }
    for (uint32_t i = 0; i < labels->n_contexts; i++) {
        struct pdb_labels context = {0};
        if (labels->contexts[i]->labels)
            PDB_TRY(read_pairs(arena, agent, labels->contexts[i]->labels, &context, err));
        PDB_PUSH(arena, agent->contexts, context);
        *pdb_map_slot(arena, &agent->context_by_id, (uint64_t)labels->contexts[i]->id) = i;
    }
    return PDB_OK;
}

enum pdb_status pyroscope_read_jfr(struct pyroscope_upload *upload, struct pdb_error *err)
{
    struct http_request *request = upload->request;
    struct pdb_read_options options = http_read_options(request, "jfr");
    struct pdb_jfr_agent agent = {.period = upload->period};
    struct pdb_str bytes = request->body;
    if (http_content_is(request, "multipart/form-data")) {
        struct pdb_labels parts = {0};
        PDB_TRY(http_read_parts(request, &parts, err));
        bytes = pdb_labels_get(&parts, PDB_STR("jfr"));
        if (bytes.len == 0)
            return pdb_fail(err, PDB_BAD_INPUT, "the part 'jfr' is missing or empty");
        struct pdb_str labels = pdb_labels_get(&parts, PDB_STR("labels"));
        if (read_contexts(request->work, labels, options.limits.size, &agent, err) != PDB_OK)
            return pdb_error_prefix(err, "the part 'labels'");
    }
    options.jfr_agent = &agent;
    return pdb_read_memory(request->work, bytes, &options, &upload->profile, err);
}
