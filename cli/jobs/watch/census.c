#include "cli/jobs/watch/census.h"

#include "query/select/streams.h"
#include "query/stats/history/history.h"

static uint64_t key_of(const struct watch_group *group)
{
    uint64_t of_type = pdb_hash(group->family, pdb_hash(group->type, group->of_experiments));
    return pdb_hash(group->service, pdb_hash(group->version.value, of_type));
}

void watch_census_add(struct watch_census *census, const struct watch_group *group)
{
    struct pdb_arena *arena = census->arena;
    uint32_t *id = pdb_map_slot(arena, &census->ids, key_of(group));
    if (*id == PDB_NONE) {
        *id = (uint32_t)census->groups.count;
        PDB_PUSH(arena, census->groups,
                 (struct watch_group){
                     pdb_str_copy(arena, group->service),
                     {group->version.name, pdb_str_copy(arena, group->version.value)},
                     pdb_str_copy(arena, group->family),
                     pdb_str_copy(arena, group->type),
                     .first = group->first,
                     .of_experiments = group->of_experiments,
                 });
    }
    struct watch_group *own = &census->groups.at[*id];
    own->profiles += group->profiles;
    own->first = PDB_MIN(own->first, group->first);
    own->last = PDB_MAX(own->last, group->last);
}

size_t watch_profiles_like(const struct watch_census *census, const struct watch_group *group)
{
    uint32_t id = pdb_map_get(&census->ids, key_of(group));
    return id == PDB_NONE ? 0 : census->groups.at[id].profiles;
}

static struct pdb_label version_of(const struct pdb_labels *labels)
{
    for (const char *const *name = pdb_version_labels; *name; name++) {
        struct pdb_label label = {pdb_str_of(*name), pdb_labels_get(labels, pdb_str_of(*name))};
        if (label.value.len)
            return label;
    }
    return (struct pdb_label){0};
}

enum pdb_status watch_count(struct watch_census *census, struct pdb_store *store, int64_t from,
                            int64_t to, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(census->arena);
    struct pdb_selector all = {.ranged = true, .from = from, .to = to};
    struct pdb_snapshot *snapshot;
    struct pdb_subset subset;
    struct pdb_buckets buckets;
    PDB_TRY(pdb_snapshot(scratch, store, &snapshot, err));
    PDB_TRY(pdb_find_subset(scratch, snapshot, &all, &subset, err));
    PDB_TRY(snapshot->ops->buckets(scratch, snapshot, &subset, (struct pdb_split){PDB_DAY},
                                   &buckets, err));
    for (size_t i = 0; i < buckets.count; i++) {
        const struct pdb_bucket *bucket = &buckets.at[i];
        const struct pdb_labels *labels = &bucket->stream->series->labels;
        const struct pdb_type *type = pdb_stream_type(bucket->stream);
        watch_census_add(census, &(struct watch_group){
                                     pdb_labels_get(labels, PDB_STR("service")), version_of(labels),
                                     type->family, type->name, bucket->profiles, bucket->first,
                                     bucket->last, pdb_labels_get(labels, PDB_EXPERIMENT).len > 0});
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

static int by_service_and_age(const void *a, const void *b, void *unused)
{
    const struct watch_group *x = a, *y = b;
    (void)unused;
    int order = pdb_str_compare(x->service, y->service);
    order = order ? order : PDB_ORDER(x->of_experiments, y->of_experiments);
    order = order ? order : PDB_ORDER(x->first, y->first);
    order = order ? order : pdb_str_compare_natural(x->version.value, y->version.value);
    order = order ? order : pdb_str_compare(x->type, y->type);
    return order ? order : pdb_str_compare(x->family, y->family);
}

/* Processes are not profiled at the same instant, so one runs a little past its last profile. */
static bool runs_at(const struct watch_group *group, int64_t time)
{
    int64_t life = group->last - group->first;
    return time - group->last <= PDB_MIN(life / 10, PDB_MINUTE) + life / (int64_t)group->profiles;
}

/* The groups come oldest first. */
static void find_version(struct pdb_arena *arena, const struct watch_group *groups, size_t count,
                         struct watch_service *service)
{
    struct pdb_map firsts = {0};
    for (uint32_t i = 0, newest = 0; i < count; i++) {
        uint32_t *first = pdb_map_slot(arena, &firsts, pdb_hash(groups[i].version.value, 0));
        *first = PDB_MIN(*first, i);
        if (*first < newest || !runs_at(&groups[i], service->last))
            continue;
        newest = *first;
        service->version = groups[newest].version;
        service->deployed = groups[newest].first;
    }
}

static bool says_more(const struct watch_group *a, const struct watch_group *b)
{
    int order = pdb_str_is(a->type, "cpu") - pdb_str_is(b->type, "cpu");
    return order ? order > 0 : a->profiles > b->profiles;
}

/* Experiments come last, and count only where there is nothing else. */
static struct watch_service service_of(struct pdb_arena *arena, const struct watch_group *groups,
                                       size_t count)
{
    struct watch_service service = {groups->service, .first = groups->first};
    const struct watch_group *main = groups;
    bool shared = false;
    for (; groups[count - 1].of_experiments && !groups->of_experiments; count--)
        service.has_experiments = true;
    for (const struct watch_group *at = groups; at < groups + count; at++) {
        service.last = PDB_MAX(service.last, at->last);
        service.profiles += at->profiles;
        main = says_more(at, main) ? at : main;
    }
    for (const struct watch_group *at = groups; at < groups + count; at++)
        shared |= pdb_str_equal(at->type, main->type) && !pdb_str_equal(at->family, main->family);
    service.type = shared && main->family.len
                       ? pdb_format(arena, "%s:%s", main->family.ptr, main->type.ptr)
                       : main->type;
    find_version(arena, groups, count, &service);
    for (const struct watch_group *at = groups; at < groups + count; at++)
        if (pdb_str_equal(at->version.value, service.version.value))
            service.version_profiles = PDB_MAX(service.version_profiles, at->profiles);
    return service;
}

struct watch_services watch_services_of(struct pdb_arena *arena, const struct watch_census *census)
{
    struct watch_services services = {0};
    size_t count = census->groups.count;
    struct watch_group *groups = pdb_copy(arena, census->groups.at, count, sizeof *groups);
    pdb_sort(groups, count, sizeof *groups, by_service_and_age, NULL);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && pdb_str_equal(groups[end].service, groups[first].service))
            end++;
        PDB_PUSH(arena, services, service_of(arena, groups + first, end - first));
    }
    return services;
}

struct pdb_selector watch_selector(struct pdb_arena *arena, const struct watch_service *service,
                                   int64_t from, int64_t to)
{
    struct pdb_selector selector = {.ranged = true, .from = PDB_MAX(from, 0), .to = to};
    pdb_require_label(arena, &selector, PDB_STR("service"), service->name);
    if (service->has_experiments)
        pdb_require_label(arena, &selector, PDB_EXPERIMENT, PDB_STR(""));
    return selector;
}
