/* OpenTelemetry's attributes, as labels. */
#include "db/formats/common/limits.h"
#include "db/formats/otlp/reader.h"

#define SERVICE PDB_STR("service")

static const char *const renamed[][2] = {
    {"service.name", "service"}, {"service.version", "version"},
    {"k8s.pod.name", "pod"},     {"k8s.pod.uid", "pod_id"},
    {"host.name", "host"},       {"service.instance.id", "instance"},
    {"process.pid", "pid"},      {"k8s.node.name", "node_id"},
};

/* The eBPF profiler seldom knows a service. The last resort is OpenTelemetry's own. */
static struct pdb_str service_of(const struct pdb_labels *labels)
{
    static const char *const keys[] = {"service", "service_name", "process.executable.name"};
    for (size_t i = 0; i < PDB_COUNT(keys); i++)
        if (pdb_labels_get(labels, pdb_str_of(keys[i])).len)
            return pdb_labels_get(labels, pdb_str_of(keys[i]));
    return PDB_STR("unknown_service");
}

static enum pdb_status add_label(struct pdb_arena *scratch, struct otlp_reader *reader,
                                 struct pdb_label label, struct pdb_labels *labels,
                                 struct pdb_error *err)
{
    const struct pdb_limits *limits = &reader->limits;
    otlp_spend(reader, 1 + labels->count, label.name.len * labels->count);
    if (PDB_MAX(label.name.len, label.value.len) > limits->name)
        return pdb_past_name(limits->name, err);
    if (label.name.len)
        pdb_labels_set(scratch, labels, label.name, label.value);
    if (labels->count > limits->labels)
        return pdb_fail(err, PDB_LIMIT, "it has over %zu attributes; raise that with --max-labels",
                        limits->labels);
    return PDB_OK;
}

enum pdb_status otlp_resource_labels(struct pdb_arena *scratch, struct otlp_reader *reader,
                                     struct pdb_str resource, struct pdb_labels *out,
                                     struct pdb_error *err)
{
    struct otlp_items attributes = otlp_items_of(resource, OTLP_RESOURCE_ATTRIBUTES);
    while (otlp_next(&attributes)) {
        struct otlp_message pair = otlp_message_of(attributes.bytes);
        struct pdb_label label = {pair.bytes[OTLP_KEY]};
        reader->is_current |= pair.number[OTLP_KEY_INDEX] != 0;
        if (!label.name.len)
            PDB_TRY(
                otlp_string(&reader->dictionary, pair.number[OTLP_KEY_INDEX], &label.name, err));
        PDB_TRY(otlp_value(&reader->dictionary, pair.bytes[OTLP_VALUE], &label.value, err));
        PDB_TRY(add_label(scratch, reader, label, out, err));
    }
    return PDB_OK;
}

enum pdb_status otlp_profile_labels(struct pdb_arena *scratch, struct otlp_reader *reader,
                                    const struct otlp_resource *resource, struct pdb_str profile,
                                    struct pdb_labels *out, struct pdb_error *err)
{
    const struct otlp_dictionary *dictionary = &reader->dictionary;
    struct pdb_labels labels = {0};
    struct otlp_items own = otlp_items_of(profile, OTLP_PROFILE_ATTRIBUTES);
    while (otlp_next_varint(&own)) {
        PDB_TRY(otlp_check_index(own.value, dictionary->attributes.count, "attribute", err));
        PDB_TRY(add_label(scratch, reader, dictionary->attributes.at[own.value], &labels, err));
    }
    for (size_t i = 0; i < resource->labels.count; i++)
        PDB_TRY(add_label(scratch, reader, resource->labels.at[i], &labels, err));
    for (size_t i = 0; i < PDB_COUNT(renamed); i++) {
        struct pdb_str key = pdb_str_of(renamed[i][0]), value = pdb_labels_get(&labels, key);
        pdb_labels_set(scratch, &labels, key, PDB_STR(""));
        if (value.len)
            pdb_labels_set(scratch, &labels, pdb_str_of(renamed[i][1]), value);
    }
    pdb_labels_set(scratch, &labels, SERVICE, service_of(&labels));
    *out = pdb_labels_copy(reader->arena, &labels);
    return PDB_OK;
}

/* Where the scheduler put a thread says nothing of its work, and would pass for a mix of requests.
 */
struct pdb_str otlp_sample_label(struct pdb_str key)
{
    if (pdb_str_is(key, "cpu.logical_number"))
        return PDB_STR("");
    return pdb_str_is(key, "thread.id") ? PDB_STR("tid") : key;
}
