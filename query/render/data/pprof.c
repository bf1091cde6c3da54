/* A tree of stored frames as a pprof profile. A diff is laid out as `pprof -diff_base` does it: the
 * baseline's samples are negated and carry the label pprof::base. */
#include "query/render/data/pprof.h"
#include "db/formats/format.h"

#include <math.h>

#include "query/render/common/renderers.h"
#include "query/render/common/rows.h"

struct writer {
    struct pdb_arena *arena;
    struct pdb_outline outline;
    struct pdb_profile profile;
    PDB_VEC(int64_t) values;
};

static uint32_t add_label_set(struct writer *writer, size_t root, bool base)
{
    struct pdb_labels labels = {0};
    if (writer->outline.each)
        pdb_labels_set(writer->arena, &labels, writer->outline.result->each,
                       pdb_cell_text(writer->outline.each, root));
    if (base)
        pdb_labels_set(writer->arena, &labels, PDB_STR("pprof::base"), PDB_STR("true"));
    PDB_PUSH(writer->arena, writer->profile.label_sets, labels);
    return (uint32_t)writer->profile.label_sets.count - 1;
}

static void add_sample(struct writer *writer, uint32_t row, uint32_t label_set, int64_t value)
{
    struct pdb_profile *profile = &writer->profile;
    struct pdb_sample sample = {profile->stacks.count, writer->outline.depth[row], label_set};
    PDB_RESERVE(writer->arena, profile->stacks, sample.depth);
    profile->stacks.count += sample.depth;
    for (size_t level = sample.depth; level--; row = writer->outline.parent[row])
        profile->stacks.at[sample.start + level] = row;
    PDB_PUSH(writer->arena, profile->samples, sample);
    PDB_PUSH(writer->arena, writer->values, value);
}

/* pprof holds whole numbers. What rounding takes from one sample goes to the next, so that many
 * small means still add up to their total. */
static int64_t whole_value(const struct pdb_field *self, size_t row, double *carried)
{
    if (!self->real)
        return self->cells[row].integer;
    if (self->cells[row].real == 0)
        return 0;
    double value = self->cells[row].real + *carried;
    *carried = value - round(value);
    return (int64_t)fmax(-0x1.fp62, fmin(round(value), 0x1.fp62));
}

static void add_side(struct writer *writer, uint32_t root, size_t side)
{
    bool base = writer->outline.result->diff && side == PDB_BASELINE;
    uint32_t label_set = add_label_set(writer, root, base);
    double carried = 0;
    for (uint32_t row = root; row < writer->outline.end[root]; row++) {
        int64_t value = whole_value(writer->outline.self[side], row, &carried);
        if (value)
            add_sample(writer, row, label_set, base ? -value : value);
    }
}

/* One for each row, so that a row is its frame's index. */
static void add_frames(struct writer *writer)
{
    const struct pdb_result *result = writer->outline.result;
    for (size_t row = 0; row < result->rows; row++) {
        struct pdb_frame named = {.name = pdb_cell_text(writer->outline.name, row)};
        bool stored = result->frames && !writer->outline.other->cells[row].integer;
        PDB_PUSH(writer->arena, writer->profile.frames, stored ? result->frames[row] : named);
    }
}

enum pdb_status pdb_profile_of_tree(struct pdb_arena *arena, const struct pdb_result *result,
                                    struct pdb_profile *out, struct pdb_error *err)
{
    const struct pdb_set *set = &result->sets[result->diff ? PDB_NEW : 0];
    struct writer writer = {.arena = arena,
                            .profile = {.time = set->from, .builds = result->builds}};
    PDB_TRY(pdb_outline_of(arena, result, "pprof", &writer.outline, err));
    if (set->from == PDB_NO_TIME || set->to == PDB_NO_TIME ||
        __builtin_sub_overflow(set->to, set->from, &writer.profile.duration))
        writer.profile.duration = 0;

    add_frames(&writer);
    for (uint32_t root = 0; root < result->rows; root = writer.outline.end[root])
        for (size_t side = 0; side < writer.outline.sides; side++)
            add_side(&writer, root, side);

    struct pdb_column column = {result->type, writer.values.at, result->period};
    column.type.fractional = false;
    PDB_PUSH(arena, writer.profile.columns, column);
    *out = writer.profile;
    return PDB_OK;
}

enum pdb_status pdb_render_pprof(const struct pdb_result *result,
                                 const struct pdb_render_options *options, struct pdb_buf *out,
                                 struct pdb_error *err)
{
    (void)options;
    struct pdb_profile profile;
    PDB_TRY(pdb_profile_of_tree(out->arena, result, &profile, err));
    pdb_write_pprof(&profile, true, out);
    return PDB_OK;
}
