/* cli/jobs/watch/census.h: how many profiles each service has, by version and type. It reads no
 * sample, and sees profiles whoever has stored them. */
#ifndef CLI_JOBS_WATCH_CENSUS_H
#define CLI_JOBS_WATCH_CENSUS_H

#include "db/store/store.h"
#include "grammar/ast.h"

struct watch_group {
    struct pdb_str service;
    struct pdb_label version;    /* empty if there is none */
    struct pdb_str family, type; /* the profiles' default */
    size_t profiles;
    int64_t first, last;
    bool of_experiments;
};

/* Start as `{arena}`. */
struct watch_census {
    struct pdb_arena *arena;
    PDB_VEC(struct watch_group) groups;
    struct pdb_map ids;
};

/* Adds the profiles that start in [from, to). */
enum pdb_status watch_count(struct watch_census *census, struct pdb_store *store, int64_t from,
                            int64_t to, struct pdb_error *err);
void watch_census_add(struct watch_census *census, const struct watch_group *group);
/* How many it has of the same service, version and type. */
size_t watch_profiles_like(const struct watch_census *census, const struct watch_group *group);

struct watch_service {
    struct pdb_str name;
    struct pdb_str type;      /* processor time, or else the commonest; as a selector spells it */
    struct pdb_label version; /* the newest that is still running */
    int64_t first, last, deployed;
    size_t profiles;
    size_t version_profiles; /* of its commonest type */
    bool has_experiments;    /* beside the profiles that all of that is about */
};

struct watch_services {
    struct watch_service *at;
    size_t count, capacity;
};

/* By name. They borrow from the census. */
struct watch_services watch_services_of(struct pdb_arena *arena, const struct watch_census *census);

/* Its profiles that start in [from, to), of any type. */
struct pdb_selector watch_selector(struct pdb_arena *arena, const struct watch_service *service,
                                   int64_t from, int64_t to);

#endif
