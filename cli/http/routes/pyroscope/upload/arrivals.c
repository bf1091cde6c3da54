#include "cli/http/routes/pyroscope/upload/arrivals.h"

#include "cli/http/routes/pyroscope/labels.h"
#include "cli/http/routes/pyroscope/tenants.h"

enum { REMEMBERED = 4096 };

struct arrival {
    struct pdb_id content; /* the id that the profile has without a time */
    int64_t time;
};

struct pyroscope_arrivals {
    pthread_mutex_t lock;
    size_t count;
    struct arrival ring[REMEMBERED];
};

struct pyroscope_arrivals *pyroscope_arrivals_new(struct pdb_arena *arena)
{
    struct pyroscope_arrivals *arrivals = PDB_NEW(arena, struct pyroscope_arrivals);
    pthread_mutex_init(&arrivals->lock, NULL);
    return arrivals;
}

/* The time of the arrival that this one repeats, or else its own. */
static int64_t first_arrival(struct pyroscope_arrivals *arrivals, struct arrival latest)
{
    pthread_mutex_lock(&arrivals->lock);
    const struct arrival *found = NULL;
    for (size_t i = 0; i < PDB_MIN(arrivals->count, REMEMBERED) && !found; i++) {
        const struct arrival *earlier = &arrivals->ring[i];
        if (latest.time - earlier->time < PDB_RETRY_WITHIN &&
            memcmp(&earlier->content, &latest.content, sizeof latest.content) == 0)
            found = earlier;
    }
    int64_t time = found ? found->time : latest.time;
    if (!found)
        arrivals->ring[arrivals->count++ % REMEMBERED] = latest;
    pthread_mutex_unlock(&arrivals->lock);
    return time;
}

/* Alloy subtracts scrapes without noticing a restart, and relies on the server to do this. */
static void drop_negative_samples(struct pdb_profile *profile)
{
    struct pdb_column *columns = profile->columns.at;
    for (size_t i = 0; i < profile->samples.count; i++) {
        bool negative = false;
        for (size_t type = 0; type < profile->columns.count; type++)
            negative |= columns[type].values[i] < 0;
        for (size_t type = 0; negative && type < profile->columns.count; type++)
            columns[type].values[i] = 0;
    }
}

enum pdb_status pyroscope_batch_add(struct http_request *request, struct http_batch *batch,
                                    struct pdb_profile *profile, struct pdb_origin origin,
                                    struct pdb_error *err)
{
    PDB_TRY(pyroscope_label_tenant(request, &origin.labels, err));
    drop_negative_samples(profile);
    pyroscope_rename_sample_labels(request->work, profile);
    bool untimed = origin.time == PDB_NO_TIME && profile->time == PDB_NO_TIME;
    if (untimed) {
        struct pdb_arena *scratch = pdb_arena_child(request->work);
        struct pdb_prepared timeless;
        PDB_TRY(pdb_prepare(scratch, profile, &origin, &timeless, err));
        origin.time =
            first_arrival(request->server->arrivals, (struct arrival){timeless.id, request->now});
        pdb_arena_free(scratch);
    }
    PDB_TRY(http_batch_add(request, batch, profile, &origin, err));
    batch->at[batch->count - 1]->arrived = untimed ? request->now : 0;
    return PDB_OK;
}
