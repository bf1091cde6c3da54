#include "db/formats/otlp/otlp.h"

#include "db/formats/common/limits.h"
#include "db/formats/otlp/json.h"
#include "db/formats/otlp/reader.h"

struct request {
    struct otlp_reader reader;
    struct pdb_arena *scratch;
    struct pdb_str bytes;
    bool json, has_strings;
    size_t start; /* the size of the profiles' arena before them */
    struct pdb_otlp *out;
};

static struct pdb_strs profiles_of(struct pdb_arena *arena, struct pdb_str resource)
{
    struct pdb_strs profiles = {0};
    for (struct otlp_items scopes = otlp_items_of(resource, OTLP_SCOPES); otlp_next(&scopes);) {
        struct otlp_items each = otlp_items_of(scopes.bytes, OTLP_SCOPE_PROFILES);
        while (otlp_next(&each))
            PDB_PUSH(arena, profiles, each.bytes);
    }
    return profiles;
}

static struct pdb_intern types_of(struct pdb_arena *arena, struct otlp_reader *reader,
                                  const struct pdb_strs *profiles)
{
    const struct pdb_strs *strings = &reader->dictionary.strings;
    struct pdb_intern types = {0};
    for (size_t i = 0; i < profiles->count; i++) {
        struct pdb_str type = otlp_message_of(profiles->at[i]).bytes[OTLP_SAMPLE_TYPE];
        uint64_t name = otlp_message_of(type).number[OTLP_TYPE];
        if (name >= strings->count)
            continue;
        otlp_spend(reader, 64, strings->at[name].len);
        pdb_intern(arena, &types, strings->at[name]);
    }
    return types;
}

/* A profile that cannot be read is counted. Only what spoils the whole request is a failure. */
static enum pdb_status add_profile(struct request *request, const struct otlp_resource *resource,
                                   struct pdb_str bytes, struct pdb_error *fault,
                                   struct pdb_error *err)
{
    struct otlp_reader *reader = &request->reader;
    struct pdb_arena *scratch = pdb_arena_child(request->scratch);
    struct pdb_profile profile;
    fault->status = otlp_read_profile(scratch, reader, resource, bytes, &profile, fault);
    pdb_arena_free(scratch);
    if (reader->sign)
        return otlp_too_old(err, reader->sign);
    if (fault->status == PDB_OK)
        PDB_PUSH(reader->arena, request->out->profiles, profile);
    if (pdb_arena_size(reader->arena) - request->start > reader->limits.size)
        return pdb_past_size(reader->limits.size, err);
    return PDB_OK;
}

static enum pdb_status read_resource(struct request *request, struct pdb_str bytes, size_t number,
                                     struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(request->scratch);
    struct pdb_otlp *out = request->out;
    struct pdb_strs profiles = profiles_of(scratch, bytes);
    if (profiles.count && !request->has_strings)
        return otlp_too_old(err, "it has no dictionary of strings");
    struct otlp_resource resource = {.types = types_of(scratch, &request->reader, &profiles)};
    struct pdb_error fault;
    bool labelled =
        otlp_resource_labels(scratch, &request->reader, otlp_message_of(bytes).bytes[OTLP_RESOURCE],
                             &resource.labels, &fault) == PDB_OK;
    for (size_t i = 0; i < profiles.count; i++) {
        if (labelled)
            PDB_TRY(add_profile(request, &resource, profiles.at[i], &fault, err));
        if (fault.status == PDB_OK || out->rejected++)
            continue;
        out->reason = fault;
        if (labelled)
            pdb_error_prefix(&out->reason, "profile %zu", i + 1);
        pdb_error_prefix(&out->reason, "resource %zu", number);
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

static enum pdb_status read_request(void *context, struct pdb_error *err)
{
    struct request *request = context;
    struct otlp_reader *reader = &request->reader;
    PDB_TRY(request->json ? otlp_from_json(request->scratch, request->bytes,
                                           reader->limits.json_depth, &request->bytes, err)
                          : otlp_check(request->bytes, err));
    struct pdb_str dictionary = otlp_message_of(request->bytes).bytes[OTLP_DICTIONARY];
    request->has_strings = otlp_message_of(dictionary).bytes[OTLP_STRINGS].ptr != NULL;
    PDB_TRY(otlp_read_dictionary(request->scratch, dictionary, &reader->dictionary, err));
    struct otlp_items resources = otlp_items_of(request->bytes, OTLP_RESOURCES);
    for (size_t number = 1; otlp_next(&resources); number++) {
        otlp_spend(reader, 64, 0);
        PDB_TRY(read_resource(request, resources.bytes, number, err));
    }
    return PDB_OK;
}

enum pdb_status pdb_read_otlp(struct pdb_arena *arena, struct pdb_str bytes, bool json,
                              struct pdb_limits limits, struct pdb_otlp *out, struct pdb_error *err)
{
    struct pdb_error too_large;
    limits = pdb_limits_filled(limits);
    pdb_past_size(limits.size, &too_large);
    *out = (struct pdb_otlp){0};
    struct request request = {
        /* JSON names its fields, so it cannot be misread. */
        .reader = {arena, limits, .steps_left = limits.size, .too_large = too_large.message,
                   .is_current = json},
        .scratch = pdb_arena_limited(arena, (struct pdb_limit){limits.size, too_large.message}),
        .bytes = bytes,
        .json = json,
        .start = pdb_arena_size(arena),
        .out = out,
    };
    enum pdb_status status = pdb_guard(read_request, &request, err);
    pdb_arena_free(request.scratch);
    return status;
}
