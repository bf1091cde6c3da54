#include "db/clickhouse/write/sent.h"

#include "db/clickhouse/tables/nodes.h"
#include "db/clickhouse/tables/series.h"

enum { FIRST_SLOTS = 1 << 12, MOST_KEPT = 12 << 20 }; /* the most fill 128 MB of slots */

void ch_forget(struct ch_sent *sent)
{
    pdb_arena_reset(sent->arena);
    *sent = (struct ch_sent){sent->arena, sent->epoch};
}

void ch_enter_epoch(struct ch_sent *sent, int64_t epoch)
{
    if (epoch != sent->epoch || sent->count > MOST_KEPT)
        ch_forget(sent);
    sent->epoch = epoch;
}

static uint64_t *slot_of(const struct ch_sent *sent, uint64_t key)
{
    size_t at = key & (sent->capacity - 1);
    while (sent->slots[at] && sent->slots[at] != key)
        at = (at + 1) & (sent->capacity - 1);
    return &sent->slots[at];
}

static void grow(struct ch_sent *sent)
{
    struct ch_sent larger = *sent;
    larger.capacity = PDB_MAX(2 * sent->capacity, FIRST_SLOTS);
    larger.slots = PDB_ARRAY(sent->arena, uint64_t, larger.capacity);
    for (size_t i = 0; i < sent->capacity; i++)
        *slot_of(&larger, sent->slots[i]) = sent->slots[i];
    pdb_resize(sent->arena, sent->slots, sent->capacity, 0, sizeof *sent->slots);
    *sent = larger;
}

/* Keys are hashes already. 0 marks an empty slot, and so is always new. */
static bool is_new(struct ch_sent *sent, uint64_t key)
{
    if (5 * sent->count >= 4 * sent->capacity)
        grow(sent);
    uint64_t *slot = slot_of(sent, key);
    if (*slot)
        return false;
    *slot = key;
    sent->count++;
    return true;
}

struct walk {
    struct pdb_arena *scratch;
    struct ch_sent *sent;
    const struct pdb_prepared_samples *samples;
    int64_t day;
    uint64_t build, salt;
    struct ch_news *news;
    PDB_VEC(uint64_t) prefixes;
};

/* From the leaf up, as a node that has been sent has had its ancestors sent. */
static void add_stack(struct walk *walk, struct pdb_sample sample)
{
    const struct pdb_prepared_samples *samples = walk->samples;
    const uint32_t *frames = samples->profile->stacks.at + sample.start;
    PDB_RESERVE(walk->scratch, walk->prefixes, sample.depth);
    uint64_t *parents = walk->prefixes.at;
    parents[0] = sample.above ? samples->stacks[sample.above - 1].low : 0;
    for (size_t level = 1; level < sample.depth; level++)
        parents[level] = ch_hash_call(parents[level - 1], samples->frames[frames[level - 1]].low);
    for (size_t level = sample.depth; level-- > 0;) {
        uint64_t frame = samples->frames[frames[level]].low;
        CH_PUT(&walk->news->nodes, walk->day, walk->build, parents[level], frame);
        if (is_new(walk->sent, frame ^ ~walk->salt))
            ch_put_frame(&walk->news->frames, walk->day, walk->build, frame,
                         &samples->profile->frames.at[frames[level]]);
        if (level == 0 || !is_new(walk->sent, parents[level] ^ walk->salt))
            break;
    }
}

void ch_add_news(struct pdb_arena *scratch, struct ch_sent *sent,
                 const struct pdb_prepared *prepared, uint64_t series, struct ch_news *news)
{
    const struct pdb_prepared_samples *samples = prepared->samples;
    const struct pdb_profile *profile = samples->profile;
    struct walk walk = {
        scratch,     sent, samples, prepared->time / PDB_DAY, ch_build_key(&samples->series),
        .news = news};
    walk.salt = pdb_mix(walk.build + (uint64_t)walk.day);
    if (is_new(sent, series + walk.salt))
        ch_put_series(&news->series, &samples->series, walk.day);
    for (size_t i = 0; i < profile->samples.count; i++)
        if (profile->samples.at[i].depth && samples->stacks[i].low &&
            is_new(sent, samples->stacks[i].low ^ walk.salt))
            add_stack(&walk, profile->samples.at[i]);
}
