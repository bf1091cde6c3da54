/* Folded stacks: `root;child;leaf 12`, a stack a line. */
#include <math.h>

#include "db/base/divisor.h"
#include "db/formats/folded_layout.h"
#include "db/formats/folded_line.h"
#include "db/formats/types.h"
#include "db/formats/words.h"

/* Beyond these, counts are weights (periods, microseconds, bytes) rather than samples. */
enum { MOST_SAMPLES = 100000000, MOST_SAMPLES_A_LINE = 100000, LEAST_PERIOD = 10000 };

struct folded {
    struct pdb_read *read;
    bool two_counts, weighted, austin, bad_line;
    uint32_t column;
    int64_t scale; /* from a count to nanoseconds; 0 where the unit is not a time */
    int64_t sum, common_factor, lines;
    struct pdb_line_tally commented_stacks, remarks, worded;
    PDB_VEC(uint32_t) frames;
};

static enum pdb_status add_column(struct folded *f, struct pdb_error *err)
{
    const struct pdb_read_options *options = f->read->options;
    int64_t period = options->hz >= 1e-3 ? (int64_t)fmax(1e9 / options->hz, 1) : 0;
    struct pdb_str name = options->as_type, unit = options->as_unit;
    if (!name.len)
        name = period ? PDB_STR("cpu") : PDB_STR("samples");
    if (!unit.len)
        unit = period && !pdb_str_is(name, "samples") ? PDB_STR("nanoseconds") : PDB_STR("count");
    struct pdb_type type = pdb_type_of(name, unit);
    f->scale = pdb_unit_nanoseconds(unit);
    if (period && (f->scale || pdb_str_is(name, "samples"))) {
        type.period_type = PDB_STR("cpu");
        type.period_unit = PDB_STR("nanoseconds");
        f->scale = f->scale ? period : 0;
    } else {
        period = 0;
        f->weighted = !pdb_str_is(name, "samples") || !pdb_str_is(unit, "count");
    }
    PDB_TRY(pdb_builder_column(f->read->builder, type, &f->column, err));
    f->read->builder->profile.columns.at[f->column].period = period;
    return PDB_OK;
}

static void tally(struct folded *f, struct pdb_count count)
{
    if (!count.whole && fabsl(count.real) < 1e18L && count.real == truncl(count.real))
        count = (struct pdb_count){true, (int64_t)count.real};
    if (!count.whole || count.integer < 0 ||
        __builtin_add_overflow(f->sum, count.integer, &f->sum)) {
        f->weighted = true;
        return;
    }
    f->lines++;
    if (f->common_factor != 1)
        f->common_factor =
            (int64_t)pdb_common_divisor((uint64_t)f->common_factor, (uint64_t)count.integer);
}

static int64_t events_of(const struct folded *f)
{
    if (f->weighted || f->austin || !f->lines)
        return 0;
    if (f->read->options->hz > 0 ||
        (f->sum < MOST_SAMPLES && f->sum / f->lines < MOST_SAMPLES_A_LINE))
        return f->sum;
    /* From perf with a fixed period, every count is a multiple of it. */
    return f->common_factor >= LEAST_PERIOD && f->lines >= 8 ? f->sum / f->common_factor : 0;
}

static enum pdb_status add_count(struct folded *f, uint32_t sample, struct pdb_count count,
                                 struct pdb_error *err)
{
    struct pdb_builder *builder = f->read->builder;
    int64_t value;
    tally(f, count);
    if (count.whole && !__builtin_mul_overflow(count.integer, PDB_MAX(f->scale, 1), &value))
        return pdb_builder_add(builder, sample, f->column, value, err);
    return pdb_builder_add_real(builder, sample, f->column,
                                f->scale ? roundl(count.real * f->scale) : count.real, err);
}

static enum pdb_status refuse_line(struct folded *f, struct pdb_str line, struct pdb_error *err)
{
    struct pdb_str word = pdb_last_word(line).text;
    f->bad_line = true;
    if (word.len < line.len && pdb_is_digit(*word.ptr))
        return pdb_fail(err, PDB_BAD_INPUT,
                        "the count %s is not a plain number such as 1234 or 12.5",
                        pdb_text_quote(f->read->scratch, word));
    return pdb_fail(err, PDB_BAD_INPUT,
                    "%s does not end in a blank and a count, as a folded stack does; if it is a "
                    "remark, start it with #",
                    pdb_text_quote(f->read->scratch, line));
}

static bool names_a_total(struct pdb_str text)
{
    bool named = false;
    for (struct pdb_str rest = text; rest.len && !named;)
        named = pdb_is_among(pdb_take_word(&rest).text, "total sum");
    return named && !pdb_str_contains(text, ";");
}

/* "Errors: 3", or a "Grand total 70" that is the sum of the lines above it. */
static bool is_remark(const struct folded *f, struct pdb_str text, struct pdb_count count)
{
    bool total = count.whole && count.integer == f->sum && names_a_total(text);
    return total || (pdb_ends_in(text, ':') && !pdb_str_contains(text, ";"));
}

static enum pdb_status read_stack(struct folded *f, struct pdb_str line, struct pdb_error *err)
{
    struct pdb_builder *builder = f->read->builder;
    struct pdb_count count, before;
    if (!pdb_take_count(&line, &count))
        return refuse_line(f, line, err);
    if (is_remark(f, line, count)) {
        pdb_tally_line(f->read, &f->remarks);
        return PDB_OK;
    }
    if (f->two_counts && !pdb_take_count(&line, &before))
        return pdb_fail(err, PDB_BAD_INPUT, "it has one count, and the lines above it have two");
    if (!f->read->options->format && !memchr(line.ptr, ';', line.len) && pdb_folded_is_worded(line))
        pdb_tally_line(f->read, &f->worded);
    f->frames.count = 0;
    for (struct pdb_str name; pdb_str_next(&line, ';', &name);) {
        uint32_t frame;
        name = pdb_str_trim(name);
        if (!name.len)
            continue;
        if (f->frames.count == builder->limits.depth)
            return pdb_past_depth(builder->limits.depth, err);
        PDB_TRY(pdb_builder_frame(builder, (struct pdb_frame){.name = name}, &frame, err));
        PDB_PUSH(f->read->scratch, f->frames, frame);
    }
    uint32_t sample;
    PDB_TRY(
        pdb_builder_sample(builder, f->frames.at, f->frames.count, PDB_NO_LABELS, &sample, err));
    return add_count(f, sample, count, err);
}

static void read_comment(struct folded *f, struct pdb_str line)
{
    struct pdb_count count;
    f->austin |= pdb_str_starts(line, "# austin:");
    if (!pdb_str_starts(line, "# ") && pdb_is_deep(line) && pdb_take_count(&line, &count))
        pdb_tally_line(f->read, &f->commented_stacks);
}

static enum pdb_status read_lines(struct folded *f, struct pdb_error *err)
{
    enum { SUSPECT_BYTES = 16 << 20, SUSPECT_REPEATS = 64 };
    struct pdb_input *input = f->read->input;
    bool measured = false;
    for (size_t bytes = 0;;) {
        struct pdb_str line;
        PDB_TRY(pdb_input_line(input, &line, err));
        if (!line.ptr)
            return PDB_OK;
        bytes += line.len + 1;
        line = pdb_str_trim(pdb_line_content(line));
        if (pdb_line_is_idle(line))
            read_comment(f, line);
        else if (read_stack(f, line, err) != PDB_OK)
            return pdb_error_prefix(err, "line %zu", input->line);
        /* The same few lines over and over may be a small file that unpacks without end. Unpacking
         * alone meets the size limit ten times sooner than parsing does. */
        if (!measured && bytes > SUSPECT_BYTES &&
            input->line / SUSPECT_REPEATS > f->read->builder->profile.samples.count) {
            measured = true;
            PDB_TRY(pdb_input_check_size(input, err));
        }
    }
}

static enum pdb_status read_folded(struct pdb_read *read, struct pdb_error *err)
{
    struct folded f = {.read = read};
    struct pdb_str head;
    PDB_TRY(add_column(&f, err));
    PDB_TRY(pdb_peek_head(read->input, &head, err));
    struct pdb_folded_layout layout = pdb_folded_find_layout(read, head);
    f.two_counts = layout.two_counts;
    if (layout.doubtful.len)
        pdb_builder_note(read->builder,
                         "%s was read as a stack of one frame; if it is a title, start it with #",
                         pdb_text_quote(read->scratch, layout.doubtful));
    if (layout.stacks)
        pdb_text_skip_title(read, head, layout.title_size);
    enum pdb_status status = read_lines(&f, err);
    /* With no call in it, a text that fails to read is more likely a table than a profile. */
    if (f.bad_line && !layout.deep_stacks && !read->options->format)
        status = err->status = PDB_NOT_PROFILE;
    PDB_TRY(status);
    read->builder->profile.columns.at[f.column].events = events_of(&f);
    if (f.two_counts)
        pdb_builder_note(read->builder, "every line ends in two numbers, as in a differential "
                                        "file; the second was read as the count");
    pdb_note_lines(read, f.commented_stacks, "stacks that start with # were taken for comments");
    pdb_note_lines(read, f.remarks, "passed over totals and remarks");
    pdb_note_lines(read, f.worded,
                   "lines of words read as stacks of one frame (start a remark with #)");
    if (f.austin && !read->options->as_type.len)
        pdb_builder_note(read->builder,
                         "Austin's counts are not samples; say what they are with --as "
                         "wall:microseconds, cpu:microseconds or alloc_space:bytes");
    return PDB_OK;
}

const struct pdb_format pdb_format_folded = {"folded", pdb_folded_sniff, read_folded,
                                             .loose = true};
