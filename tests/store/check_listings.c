/* `series`, `buckets` and `read`, against the model. */
#include <math.h>

#include "db/base/bytes.h"
#include "tests/store/model.h"

void learn_bytes(struct world *world, struct pdb_snapshot *snapshot)
{
    struct pdb_subset all = whole_subset(snapshot);
    struct pdb_buckets singles;
    struct pdb_map by_id = {0};
    assert_ok(
        snapshot->ops->buckets(arena, snapshot, &all, (struct pdb_split){0}, &singles, &error));
    assert_int_equal(singles.count, world->profiles.count);
    for (uint32_t i = 0; i < singles.count; i++)
        *pdb_map_slot(arena, &by_id, pdb_load64(singles.at[i].largest.id.bytes)) = i;
    for (size_t i = 0; i < world->profiles.count; i++) {
        struct profile *profile = world->profiles.at[i];
        uint32_t found = pdb_map_get(&by_id, pdb_load64(profile->prepared.id.bytes));
        assert_int_not_equal(found, PDB_NONE);
        profile->bytes = singles.at[found].bytes;
        assert_true(profile->bytes || !profile->samples.count);
    }
}

static bool meets(const struct pdb_labels *labels, const struct pdb_hint *hint)
{
    struct pdb_str list = pdb_labels_get(labels, hint->label), value;
    while (list.len && pdb_str_next(&list, PDB_VALUE_SEPARATOR, &value))
        if (!hint->values.count || pdb_strs_has(&hint->values, value))
            return true;
    return false;
}

static bool meets_all(const struct profile *profile, const struct pdb_hints *hints)
{
    for (const struct pdb_hint *hint = hints->at; hint != hints->at + hints->count; hint++) {
        bool met = meets(&profile->file.labels, hint);
        for (size_t i = 0; i < profile->samples.count; i++)
            met |= meets(&profile->samples.at[i].labels, hint);
        if (!met)
            return false;
    }
    return profile->file.time >= hints->from && profile->file.time < hints->to;
}

void check_series(const struct world *world, struct pdb_snapshot *snapshot, struct pdb_hints hints)
{
    struct pdb_series_list found;
    struct pdb_intern given = {0};
    struct pdb_map ids = {0};
    assert_ok(snapshot->ops->series(arena, snapshot, &hints, &found, &error));
    for (size_t i = 0; i < found.count; i++) {
        const struct pdb_series *series = found.at[i];
        assert_int_equal(pdb_intern(arena, &given, series_text(series)), i);
        *pdb_map_slot(arena, &ids, series->id) = 0;
        for (const struct pdb_hint *hint = hints.at; hint != hints.at + hints.count; hint++)
            assert_true(hint->values.count || meets(&series->labels, hint) ||
                        pdb_strs_has(&series->sample_labels, hint->label));
    }
    assert_int_equal(ids.count, found.count);
    for (size_t i = 0; (!hints.most || found.count < hints.most) && i < world->profiles.count;
         i++) {
        const struct profile *profile = world->profiles.at[i];
        if (meets_all(profile, &hints) && pdb_intern_find(&given, profile->series) == PDB_NONE)
            fail_msg("series: %s is missing", profile->series.ptr);
    }
}

static void expect(const struct pdb_bucket *bucket, const char *field, bool agrees, double real,
                   double model)
{
    if (!agrees)
        fail_msg("buckets: %s of %s at %s is %.17g, but %.17g in the model", field,
                 series_text(bucket->stream->series).ptr, pdb_time_text(arena, bucket->first).ptr,
                 real, model);
}

#define WHEN(field, agrees) expect(model, #field, agrees, (double)real->field, (double)model->field)
#define EQUAL(field) WHEN(field, real->field == model->field)
#define NEAR(field, slack) \
    WHEN(field, fabs(real->field - model->field) <= (slack) + 1e-9 * fabs(model->field))

static void compare_schedules(const struct pdb_bucket *real, const struct pdb_bucket *model)
{
    EQUAL(rounds);
    NEAR(covered, 0);
}

static void compare_buckets(const struct pdb_bucket *real, const struct model_bucket *expected)
{
    const struct pdb_bucket *model = &expected->figures;
    EQUAL(start), EQUAL(period), EQUAL(idle), EQUAL(base), EQUAL(single);
    EQUAL(overflows), EQUAL(partial), EQUAL(uncounted), EQUAL(ambiguous);
    EQUAL(profiles), EQUAL(empty), EQUAL(continued), EQUAL(bytes);
    EQUAL(first), EQUAL(last), EQUAL(end), NEAR(duration, 0);
    EQUAL(total), EQUAL(magnitude), NEAR(size, expected->size_slack);
    NEAR(spread, 0), NEAR(events, 0), NEAR(variance, 0);
    EQUAL(digests), EQUAL(least_digest), EQUAL(most_digest);
    EQUAL(largest.time), EQUAL(largest.total);
    if (!expected->tied)
        compare_schedules(real, model);
}

static void add_schedule(struct pdb_bucket *sum, const struct pdb_bucket *more)
{
    sum->rounds += more->rounds;
    sum->covered += more->covered;
}

struct model_picks check_buckets(const struct world *world, struct pdb_snapshot *snapshot,
                                 const struct pdb_subset *subset, struct pdb_split split)
{
    struct pdb_buckets real;
    struct pdb_map by_largest = {0};
    struct model_picks picks = {0};
    assert_ok(snapshot->ops->buckets(arena, snapshot, subset, split, &real, &error));
    for (uint32_t i = 0; i < real.count; i++)
        *pdb_map_slot(arena, &by_largest, pdb_load64(real.at[i].largest.id.bytes)) = i;
    for (size_t i = 0; i < subset->streams.count; i++) {
        const struct pdb_stream *stream = &subset->streams.at[i];
        struct model_buckets model = model_buckets(world, subset, stream, split);
        struct pdb_bucket real_sum = {stream}, model_sum = {stream};
        for (struct model_bucket *at = model.at; at != model.at + model.count; at++) {
            if (at->figures.idle && split.skip_idle)
                continue;
            uint32_t found = pdb_map_get(&by_largest, pdb_load64(at->figures.largest.id.bytes));
            expect(&at->figures, "the largest profile", found != PDB_NONE, 0, 1);
            assert_ptr_equal(real.at[found].stream, stream);
            compare_buckets(&real.at[found], at);
            add_schedule(&real_sum, &real.at[found]);
            add_schedule(&model_sum, &at->figures);
            struct pdb_pick pick = {&real.at[found], at->figures.idle ? PDB_NONE : 0, 1,
                                    stream->series->labels};
            PDB_PUSH(arena, picks, (struct model_pick){pick, subset, &at->profiles});
        }
        if (!split.skip_idle) /* whatever the order of those that start together */
            compare_schedules(&real_sum, &model_sum);
    }
    assert_int_equal(real.count, picks.count);
    return picks;
}

static void enter_stored(struct ledger *ledger, struct pdb_id id, const struct pdb_profile *file)
{
    struct pdb_series series = {.labels = file->labels,
                                .default_type = file->default_column,
                                .build_ids = file->build_ids,
                                .of_snapshots = file->is_snapshot};
    struct samples samples = merged_samples(file);
    const char *name = pdb_id_text(arena, id).ptr;
    for (size_t type = 0; type < file->columns.count; type++) {
        const struct pdb_column *column = &file->columns.at[type];
        PDB_PUSH(arena, series.types, column->type);
        enter(ledger, TEXT("%s period %zu", name, type), column->period);
        enter(ledger, TEXT("%s events %zu", name, type), column->events);
        for (const struct sample *at = samples.at; at != samples.at + samples.count; at++)
            enter(ledger,
                  TEXT("%s %zu {%s} %s", name, type, labels_text(&at->labels), at->stack.ptr),
                  at->values[type]);
    }
    enter(ledger, TEXT("%s %s", name, series_text(&series).ptr), 1);
    enter(ledger, TEXT("%s time", name), file->time);
    enter(ledger, TEXT("%s duration", name), file->duration);
    enter(ledger, TEXT("%s continued", name), file->is_continued);
}

struct reader {
    struct pdb_reading reading;
    struct ledger ledger;
    size_t page, taken;
};

static enum pdb_status take(void *context, struct pdb_stored stored, struct pdb_error *err)
{
    struct reader *reader = context;
    (void)err;
    assert_false(reader->reading.paused);
    enter_stored(&reader->ledger, stored.id, &stored.profile);
    assert_int_equal(reader->reading.done, ++reader->taken);
    reader->reading.paused = reader->taken % reader->page == 0;
    pdb_arena_free(stored.arena);
    return PDB_OK;
}

static struct profiles readable(const struct world *world, const struct pdb_subset *subset)
{
    struct profiles all = {0};
    for (size_t i = 0; i < subset->streams.count; i++) {
        struct profiles found = profiles_of(world, subset, &subset->streams.at[i]);
        for (size_t k = 0; k < found.count; k++)
            if (!is_idle(subset, found.at[k]))
                PDB_PUSH(arena, all, found.at[k]);
    }
    return all;
}

void check_read(const struct world *world, const struct pdb_subset *subset, size_t page)
{
    struct profiles expected = subset ? readable(world, subset) : world->profiles;
    struct reader reader = {.page = page};
    struct ledger model = {0};
    do {
        struct pdb_arena *holder = pdb_arena_child(arena);
        struct pdb_snapshot *snapshot;
        reader.reading = (struct pdb_reading){subset, reader.reading.after, take, &reader};
        assert_ok(pdb_snapshot(holder, world->store, &snapshot, &error));
        assert_ok(snapshot->ops->read(arena, snapshot, &reader.reading, &error));
        pdb_arena_free(holder);
        assert_int_equal(reader.reading.total, expected.count);
        assert_int_equal(reader.reading.done, reader.taken);
        assert_int_equal(reader.reading.damage.count, 0);
    } while (reader.reading.paused);
    for (size_t i = 0; i < expected.count; i++) {
        struct pdb_profile file = expected.at[i]->file;
        file.is_continued = expected.at[i]->continued;
        enter_stored(&model, expected.at[i]->prepared.id, &file);
    }
    assert_ledgers_equal("read", &reader.ledger, &model);
}
