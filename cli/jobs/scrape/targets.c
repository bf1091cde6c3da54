#include "cli/jobs/scrape/targets.h"

#include "db/net/url.h"
#include "db/text/json.h"

enum { MAX_DEPTH = 8, MAX_LABELS = 256 };

#define SERVICE PDB_STR("service")
#define INSTANCE PDB_STR("instance")

/* A URL that is copied from a browser may go on to the index, or to one profile. */
static struct pdb_str without_pprof(struct pdb_str url)
{
    const char *index = strstr(pdb_url_parts(url.ptr).path.ptr, "/debug/pprof");
    if (index)
        url.len = (size_t)(index - url.ptr);
    while (pdb_str_ends(url, "/"))
        url.len--;
    return url;
}

static struct pdb_labels labels_for(struct pdb_arena *arena, const struct pdb_labels *given,
                                    struct pdb_str address)
{
    static const char *const service_from[] = {"service", "service_name", "job"};
    struct pdb_labels labels = {0};
    struct pdb_str service = {0};
    pdb_labels_set(arena, &labels, INSTANCE, address);
    for (size_t i = 0; i < given->count; i++)
        if (!pdb_str_starts(given->at[i].name, "__"))
            pdb_labels_set(arena, &labels, given->at[i].name, given->at[i].value);
    for (size_t i = 0; i < PDB_COUNT(service_from) && !service.len; i++)
        service = pdb_labels_get(given, pdb_str_of(service_from[i]));
    pdb_labels_set(arena, &labels, SERVICE, service.len ? service : address);
    return labels;
}

static enum pdb_status add_target(struct pdb_arena *arena, struct pdb_str text,
                                  const struct pdb_labels *given, struct scrape_targets *out,
                                  struct pdb_error *err)
{
    struct pdb_str scheme = pdb_labels_get(given, PDB_STR("__scheme__"));
    scheme = scheme.len ? scheme : PDB_STR("http");
    struct pdb_str url = pdb_str_contains(text, "://")
                             ? pdb_str_copy(arena, text)
                             : pdb_format(arena, "%.*s://%.*s", PDB_FMT(scheme), PDB_FMT(text));
    if (!pdb_is_url(url.ptr))
        return pdb_fail(err, PDB_BAD_QUERY, "a target's scheme must be http or https");
    PDB_TRY(pdb_check_url(url.ptr, err));
    if (strcspn(url.ptr, "?# \t\r\n") < url.len)
        return pdb_fail(err, PDB_BAD_QUERY, "a target takes no parameters or blanks");
    url = pdb_str_copy(arena, without_pprof(url));
    struct scrape_target target = {url, labels_for(arena, given, pdb_url_parts(url.ptr).address)};
    PDB_PUSH(arena, *out, target);
    return PDB_OK;
}

enum pdb_status scrape_add_target(struct pdb_arena *arena, const char *text,
                                  struct scrape_targets *out, struct pdb_error *err)
{
    return add_target(arena, pdb_str_of(text), &(struct pdb_labels){0}, out, err);
}

static enum pdb_status read_labels(struct pdb_arena *arena, const struct pdb_json *json,
                                   struct pdb_labels *out, struct pdb_error *err)
{
    if (json && (json->kind != PDB_JSON_OBJECT || json->count > MAX_LABELS))
        return pdb_fail(err, PDB_BAD_QUERY, "\"labels\" must be an object of up to %d", MAX_LABELS);
    for (size_t i = 0; json && i < json->count; i++) {
        const struct pdb_json_member *label = &json->members[i];
        struct pdb_str name = pdb_json_string(&label->key);
        if (!name.len ||
            (label->value.kind != PDB_JSON_STRING && label->value.kind != PDB_JSON_NUMBER))
            return pdb_fail(err, PDB_BAD_QUERY, "the label \"%.*s\" needs a name and a string",
                            PDB_FMT(name));
        pdb_labels_set(arena, out, name, pdb_json_string(&label->value));
    }
    return PDB_OK;
}

static enum pdb_status add_group(struct pdb_arena *arena, const struct pdb_json *group,
                                 struct scrape_targets *out, struct pdb_error *err)
{
    const struct pdb_json *targets = pdb_json_get(group, "targets");
    struct pdb_labels labels = {0};
    if (group->kind != PDB_JSON_OBJECT || (targets && targets->kind != PDB_JSON_ARRAY))
        return pdb_fail(err, PDB_BAD_QUERY, "it must be like {\"targets\": [\"HOST:PORT\"]}");
    for (size_t i = 0; i < group->count; i++) {
        struct pdb_str key = pdb_json_string(&group->members[i].key);
        if (!pdb_str_is(key, "targets") && !pdb_str_is(key, "labels"))
            return pdb_fail(err, PDB_BAD_QUERY, "\"%.*s\" is neither \"targets\" nor \"labels\"",
                            PDB_FMT(key));
    }
    PDB_TRY(read_labels(arena, pdb_json_get(group, "labels"), &labels, err));
    for (size_t i = 0; i < pdb_json_length(targets); i++) {
        if (targets->items[i].kind != PDB_JSON_STRING)
            return pdb_fail(err, PDB_BAD_QUERY, "target %zu is not a string", i + 1);
        if (add_target(arena, pdb_json_string(&targets->items[i]), &labels, out, err) != PDB_OK)
            return pdb_error_prefix(err, "target %zu", i + 1);
    }
    return PDB_OK;
}

enum pdb_status scrape_add_discovered(struct pdb_arena *arena, struct pdb_str text,
                                      struct scrape_targets *out, struct pdb_error *err)
{
    const struct pdb_json *groups;
    if (!pdb_str_starts(pdb_str_trim(text), "["))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "it must be JSON, like [{\"targets\": [\"HOST:PORT\"], \"labels\": "
                        "{\"job\": \"shop\"}}]");
    if (pdb_json_parse(arena, text, MAX_DEPTH, &groups, err) != PDB_OK)
        return err->status = PDB_BAD_QUERY;
    for (size_t i = 0; i < pdb_json_length(groups); i++)
        if (add_group(arena, &groups->items[i], out, err) != PDB_OK)
            return pdb_error_prefix(err, "group %zu", i + 1);
    return PDB_OK;
}

static int compare_names(const struct scrape_target *a, const struct scrape_target *b)
{
    int order = pdb_str_compare_natural(pdb_labels_get(&a->labels, SERVICE),
                                        pdb_labels_get(&b->labels, SERVICE));
    return order ? order
                 : pdb_str_compare_natural(pdb_labels_get(&a->labels, INSTANCE),
                                           pdb_labels_get(&b->labels, INSTANCE));
}

int scrape_compare_targets(const struct scrape_target *a, const struct scrape_target *b)
{
    int order = compare_names(a, b);
    order = order ? order : pdb_str_compare_natural(a->url, b->url);
    return order ? order : pdb_labels_compare(&a->labels, &b->labels);
}

static int compare(const void *a, const void *b, void *unused)
{
    (void)unused;
    return scrape_compare_targets(a, b);
}

struct scrape_targets scrape_distinct_targets(struct pdb_arena *arena,
                                              const struct scrape_targets *all)
{
    struct scrape_target *sorted = pdb_copy(arena, all->at, all->count, sizeof *all->at);
    struct scrape_targets out = {0};
    pdb_sort(sorted, all->count, sizeof *sorted, compare, NULL);
    for (size_t i = 0; i < all->count; i++) {
        bool namesake = i > 0 && compare_names(&sorted[i - 1], &sorted[i]) == 0;
        if (namesake && pdb_str_equal(sorted[i - 1].url, sorted[i].url))
            continue;
        PDB_PUSH(arena, out,
                 (struct scrape_target){pdb_str_copy(arena, sorted[i].url),
                                        pdb_labels_copy(arena, &sorted[i].labels)});
        for (size_t k = out.count - 2; namesake && k < out.count; k++)
            pdb_labels_set(arena, &out.at[k].labels, PDB_STR("target"), out.at[k].url);
    }
    return out;
}
