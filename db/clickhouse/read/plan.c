#include "db/clickhouse/read/plan.h"

#include "db/base/parallel.h"

/* The claims that lie within a window. */
struct offer {
    struct ch_window window;
    const struct pdb_destination *to; /* NULL if they do not go together */
    size_t profiles;
    uint64_t members;
    bool served;
};

struct plan {
    struct pdb_arena *arena, *scratch;
    struct ch_claims *claims;
    const struct pdb_strs *needed;
    struct ch_pieces *out;
    struct pdb_map asked; /* the offers so far, by window and members */

    PDB_VEC(struct offer) offers; /* of one width */
    struct pdb_map offer_ids;
};

static struct ch_window window_of(const struct ch_claim *claim, int64_t width)
{
    return ch_window_at(width, ch_series_of(claim)->pool, claim->first);
}

static bool fits(const struct ch_claim *claim, int64_t width)
{
    return claim->first / width == claim->last / width;
}

static void add_claim(struct plan *plan, const struct ch_claim *claim, int64_t width)
{
    struct ch_window window = window_of(claim, width);
    uint32_t *id = pdb_map_slot(plan->scratch, &plan->offer_ids, ch_window_key(window));
    if (*id == PDB_NONE) {
        *id = (uint32_t)plan->offers.count;
        PDB_PUSH(plan->scratch, plan->offers, (struct offer){window, claim->to});
    }
    struct offer *offer = &plan->offers.at[*id];
    offer->to = pdb_joint_destination(offer->to, claim->to);
    offer->profiles += claim->profiles;
    offer->members += claim->members;
}

static struct offer *offer_at(const struct plan *plan, struct ch_window window)
{
    uint32_t id = pdb_map_get(&plan->offer_ids, ch_window_key(window));
    return id == PDB_NONE ? NULL : &plan->offers.at[id];
}

static struct pdb_buf new_offers(struct plan *plan)
{
    struct pdb_buf rows = {.arena = plan->scratch};
    for (size_t i = 0; i < plan->offers.count; i++) {
        const struct offer *offer = &plan->offers.at[i];
        if (!offer->to || offer->to->bin == PDB_NONE || offer->profiles < CH_LEAST_ROLLED)
            continue;
        if (!pdb_map_add(plan->claims->call->arena, &plan->asked,
                         ch_window_key(offer->window) + offer->members))
            continue;
        ch_put(&rows, (uint64_t)(offer->window.start / PDB_DAY));
        ch_put_window(&rows, offer->window);
        CH_PUT(&rows, offer->profiles, offer->members);
    }
    return rows;
}

/* One that is damaged is passed over, as the profiles give the same answer. */
static enum pdb_status fetch(struct plan *plan, const struct pdb_buf *offers, struct pdb_error *err)
{
    struct ch_call call = ch_call_in(plan->arena, plan->claims->call);
    struct ch_roll_ups found;
    const char *table = ch_table(
        &call, "day UInt64, " CH_WINDOW_COLUMNS ", profiles UInt64, members UInt64", offers);
    PDB_TRY(ch_read_roll_ups(
        &call, CH_SQL(&call, "(day, " CH_WINDOW_NAMES ", profiles, members) IN %s", table), &found,
        err));
    for (size_t i = 0; i < found.count; i++) {
        struct offer *offer = offer_at(plan, found.at[i].window);
        struct ch_piece piece = {offer ? offer->to : NULL, found.at[i]};
        if (!piece.to || piece.roll_up.damaged ||
            !pdb_head_decode(plan->arena, piece.roll_up.head, &piece.head) ||
            !pdb_head_keeps(&piece.head, plan->needed))
            continue;
        offer->served = true;
        PDB_PUSH(plan->arena, *plan->out, piece);
    }
    return PDB_OK;
}

static enum pdb_status plan_width(struct plan *plan, int64_t width, struct pdb_error *err)
{
    struct ch_claims *claims = plan->claims;
    size_t kept = 0;
    pdb_arena_reset(plan->scratch);
    plan->offer_ids = (struct pdb_map){0};
    memset(&plan->offers, 0, sizeof plan->offers);
    for (size_t i = 0; i < claims->count; i++)
        if (fits(&claims->at[i], width))
            add_claim(plan, &claims->at[i], width);
    struct pdb_buf offers = new_offers(plan);
    if (!offers.len)
        return PDB_OK;
    PDB_TRY(fetch(plan, &offers, err));
    for (size_t i = 0; i < claims->count; i++)
        if (!fits(&claims->at[i], width) ||
            !offer_at(plan, window_of(&claims->at[i], width))->served)
            claims->at[kept++] = claims->at[i];
    claims->count = kept;
    return PDB_OK;
}

static enum pdb_status plan_widths(struct plan *plan, struct pdb_error *err)
{
    for (size_t i = CH_WIDTHS; i-- > 0;)
        PDB_TRY(plan_width(plan, ch_widths[i], err));
    return PDB_OK;
}

static size_t profiles_of(const struct ch_claims *claims)
{
    size_t profiles = 0;
    for (size_t i = 0; i < claims->count; i++)
        profiles += claims->at[i].profiles;
    return profiles;
}

enum pdb_status ch_plan(struct pdb_arena *arena, struct ch_claims *claims,
                        const struct pdb_strs *needed, struct ch_pieces *out, struct pdb_error *err)
{
    enum { QUICKLY_LISTED = 4000 };
    struct plan plan = {arena, pdb_arena_child(arena), claims, needed, out};
    PDB_TRY(plan_widths(&plan, err));
    if (profiles_of(claims) > pdb_task_size(QUICKLY_LISTED)) {
        PDB_TRY(ch_split_claims(claims, PDB_HOUR, err));
        PDB_TRY(plan_widths(&plan, err));
    }
    PDB_TRY(ch_split_claims(claims, 0, err));
    PDB_TRY(plan_widths(&plan, err));
    pdb_arena_free(plan.scratch);
    return PDB_OK;
}
