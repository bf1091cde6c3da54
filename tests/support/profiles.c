#include "tests/support/profiles.h"

#include <inttypes.h>

#include "tests/support/unit.h"

struct pdb_profile profile_of(struct pdb_str bytes)
{
    struct pdb_profile profile;
    assert_ok(pdb_read_memory(arena, bytes, &(struct pdb_read_options){0}, &profile, &error));
    return profile;
}

const char *refusal_of(struct pdb_str bytes, enum pdb_status status)
{
    struct pdb_profile profile;
    error = (struct pdb_error){0};
    if (pdb_read_memory(arena, bytes, &(struct pdb_read_options){0}, &profile, &error) != status)
        fail_msg("status %d, not %d, for %.40s: %s", error.status, status,
                 pdb_str_copy(arena, bytes).ptr, error.message);
    return error.message;
}

/* With NUL made visible, as the result is compared as a C string. */
static void put_text(struct pdb_buf *out, struct pdb_str text)
{
    for (size_t i = 0; i < text.len; i++)
        pdb_buf_char(out, text.ptr[i] ? text.ptr[i] : '0');
}

static void put_labels(struct pdb_buf *out, const struct pdb_labels *labels)
{
    for (size_t i = 0; i < labels->count; i++) {
        pdb_buf_char(out, i ? ',' : '{');
        put_text(out, labels->at[i].name);
        pdb_buf_char(out, '=');
        put_text(out, labels->at[i].value);
    }
    pdb_buf_text(out, labels->count ? "}" : "");
}

static void put_stack(struct pdb_buf *out, const struct pdb_profile *profile,
                      struct pdb_sample sample, bool whole)
{
    if (sample.above)
        put_stack(out, profile, profile->samples.at[sample.above - 1], whole);
    for (size_t j = 0; j < sample.depth; j++) {
        struct pdb_frame frame = profile->frames.at[profile->stacks.at[sample.start + j]];
        pdb_buf_text(out, j || sample.above ? ";" : "");
        put_text(out, frame.name);
        if (!frame.name.len)
            pdb_buf_printf(out, "%" PRIx64, frame.address);
        pdb_buf_text(out, frame.inlined ? "_[i]" : "");
        if (whole)
            pdb_buf_printf(out, "<%.*s %.*s:%d:%d>", PDB_FMT(frame.module), PDB_FMT(frame.file),
                           frame.start_line, frame.line);
    }
}

static void put_samples(struct pdb_buf *out, const struct pdb_profile *profile, bool whole)
{
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct pdb_sample sample = profile->samples.at[i];
        put_stack(out, profile, sample, whole);
        put_labels(out, &profile->label_sets.at[sample.label_set]);
        for (size_t j = 0; j < profile->columns.count; j++)
            pdb_buf_printf(out, " %" PRId64, profile->columns.at[j].values[i]);
        pdb_buf_char(out, '\n');
    }
}

const char *stacks_text(const struct pdb_profile *profile)
{
    struct pdb_buf out = {.arena = arena};
    put_samples(&out, profile, false);
    return pdb_buf_view(&out).ptr;
}

const char *whole_text(const struct pdb_profile *profile)
{
    struct pdb_buf out = {.arena = arena};
    put_labels(&out, &profile->labels);
    pdb_buf_printf(&out, "time %" PRId64 " duration %" PRId64 " default %zu\n", profile->time,
                   profile->duration, profile->default_column);
    for (size_t i = 0; i < profile->build_ids.count; i++)
        pdb_buf_printf(&out, "build %.*s\n", PDB_FMT(profile->build_ids.at[i]));
    for (size_t i = 0; i < profile->columns.count; i++) {
        const struct pdb_column *column = &profile->columns.at[i];
        const struct pdb_type *type = &column->type;
        pdb_buf_printf(&out, "%.*s:%.*s:%.*s:%.*s:%.*s%s%s period %" PRId64 " events %" PRId64 "\n",
                       PDB_FMT(type->family), PDB_FMT(type->name), PDB_FMT(type->unit),
                       PDB_FMT(type->period_type), PDB_FMT(type->period_unit),
                       type->gauge ? " gauge" : "", type->fractional ? " fractional" : "",
                       column->period, column->events);
    }
    put_samples(&out, profile, true);
    return out.ptr;
}
