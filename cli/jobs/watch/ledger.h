/* cli/jobs/watch/ledger.h: findings, as they are kept in the store's notes.
 *
 *     finding/ID                   the finding, as it was last seen
 *     finding/ID/gone              the same, once it has gone
 *     finding/ID/told/STATUS/HOOK  that a webhook has accepted it
 *     webhook/HOOK                 since when that has been listening
 *
 * Each fact has a note of its own, so servers that share a store never undo one another's. */
#ifndef CLI_JOBS_WATCH_LEDGER_H
#define CLI_JOBS_WATCH_LEDGER_H

#include "db/store/store.h"

#define WATCH_WINDOW (7 * PDB_DAY)

struct watch_finding {
    struct pdb_str id;
    bool gone;
    int64_t noted; /* by the clock: when it was found, or was found to have gone */
    /* The time of the service's newest profile: when it was found; and when it was last a row, or
     * was found to have gone. */
    int64_t found, seen;

    /* Of its row. */
    struct pdb_str service, type, kind, name, version, statement;
    int64_t time;
    double before, after, cost_percent;
    size_t index;         /* among the rows of a look; it is not kept */
    struct pdb_str row;   /* all of it, as a JSON object */
    struct pdb_str words; /* in a sentence that is safe for a chat */
};

struct watch_findings {
    struct watch_finding *at;
    size_t count, capacity;
};

struct watch_ledger {
    struct pdb_notes notes;
    struct watch_findings findings; /* the earliest found first */
    uint64_t digest;                /* changes with any note */
};

enum pdb_status watch_read_ledger(struct pdb_arena *arena, struct pdb_store *store,
                                  struct watch_ledger *out, struct pdb_error *err);
/* The value of a note; empty if there is none. */
struct pdb_str watch_note(const struct watch_ledger *ledger, struct pdb_str key);
struct pdb_str watch_told_key(struct pdb_arena *arena, struct pdb_str id, bool gone,
                              struct pdb_str hook);

enum pdb_status watch_record(struct pdb_arena *arena, struct pdb_store *store,
                             struct watch_finding finding, struct pdb_error *err);
/* Takes all of its notes away. */
enum pdb_status watch_forget(struct pdb_arena *arena, struct pdb_store *store,
                             const struct watch_ledger *ledger, struct pdb_str id,
                             struct pdb_error *err);

static inline bool watch_is_leak(const struct watch_finding *finding)
{
    return pdb_str_is(finding->kind, "leak");
}

/* Whether the time before a step is leaving the window, so that the search no longer sees it well.
 */
static inline bool watch_is_fading(const struct watch_finding *finding, int64_t now)
{
    return !watch_is_leak(finding) && finding->time < now - WATCH_WINDOW + PDB_DAY;
}

#endif
