/* Folded stacks: `root;child;leaf 12`, a stack a line. */
#include <math.h>

#include "db/base/divisor.h"
#include "db/formats/common/counts.h"
#include "db/formats/common/words.h"
#include "db/formats/folded/frames.h"
#include "db/formats/folded/layout.h"
#include "db/formats/folded/line.h"

/* Beyond these, counts are weights (periods, microseconds, bytes) rather than samples. */
enum { MOST_SAMPLES = 100000000, MOST_SAMPLES_A_LINE = 100000, LEAST_PERIOD = 10000 };

struct folded {
    struct pdb_read *read;
    bool differential; /* by the user's word */
    bool weighted, austin, bad_line;
    uint32_t column;
    int64_t scale; /* from a count to nanoseconds; 0 where the unit is not a time */
    int64_t sum, common_factor, lines;
    size_t stacks;
    size_t total_line; /* the last, if it is a lone frame whose count is the sum of those above */
    struct pdb_line_tally hashed, counted_comments;
    struct pdb_buf joined;
    struct pdb_strs names;
    PDB_VEC(uint32_t) frames;
};

static enum pdb_status add_column(struct folded *f, struct pdb_error *err)
{
    struct pdb_counts counts = pdb_counts_of(f->read->options, PDB_STR("samples"));
    f->scale = counts.scale;
    f->weighted = !counts.period && (!pdb_str_is(counts.type.name, "samples") ||
                                     !pdb_str_is(counts.type.unit, "count"));
    PDB_TRY(pdb_builder_column(f->read->builder, counts.type, &f->column, err));
    f->read->builder->profile.columns.at[f->column].period = counts.period;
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
                    "%s does not end in a blank and a count, as main;work 3 does; if it is a "
                    "remark, start it with #",
                    pdb_text_quote(f->read->scratch, line));
}

static enum pdb_status add_stack(struct folded *f, struct pdb_str stack, struct pdb_count count,
                                 struct pdb_error *err)
{
    struct pdb_builder *builder = f->read->builder;
    size_t most = builder->limits.depth;
    uint32_t sample;
    (f->read->options->strict ? pdb_folded_split_plainly : pdb_folded_split)(
        f->read->scratch, stack, PDB_MAX(most, most + 1), &f->names);
    if (f->names.count > most)
        return pdb_past_depth(most, err);
    f->frames.count = 0;
    PDB_RESERVE(f->read->scratch, f->frames, f->names.count);
    for (size_t i = 0; i < f->names.count; i++)
        PDB_TRY(pdb_builder_frame(builder, (struct pdb_frame){.name = f->names.at[i]},
                                  &f->frames.at[i], err));
    f->frames.count = f->names.count;
    PDB_TRY(
        pdb_builder_sample(builder, f->frames.at, f->frames.count, PDB_NO_LABELS, &sample, err));
    return add_count(f, sample, count, err);
}

static enum pdb_status read_strictly(struct folded *f, struct pdb_str line, struct pdb_error *err)
{
    struct pdb_count count = {true, 1, 1};
    if (!line.len)
        return PDB_OK;
    if (f->read->options->strict == PDB_STRICT_LINES)
        return add_stack(f, line, count, err);
    const char *space = memrchr(line.ptr, ' ', line.len);
    size_t end = space ? (size_t)(space - line.ptr) : 0;
    if (!pdb_parse_digits(pdb_str_slice(line, end + (space != NULL), line.len), &count.integer))
        return pdb_fail(err, PDB_BAD_INPUT, "%s does not end in a space and a whole number",
                        pdb_text_quote(f->read->scratch, line));
    count.real = count.integer;
    return add_stack(f, pdb_str_slice(line, 0, end), count, err);
}

/* Adds lines to one that stops inside a command line. */
static enum pdb_status join_lines(struct folded *f, struct pdb_str *line, struct pdb_error *err)
{
    f->joined.len = 0;
    pdb_buf_str(&f->joined, *line);
    size_t first = f->joined.len;
    do {
        PDB_TRY(pdb_input_line(f->read->input, line, err));
        if (!line->ptr || f->joined.len > f->read->builder->limits.name ||
            pdb_opens_command_line(*line))
            return pdb_fail(
                err, PDB_BAD_INPUT, "the stack that starts %s has not ended by here",
                pdb_text_quote(f->read->scratch, (struct pdb_str){f->joined.ptr, first}));
        pdb_buf_char(&f->joined, '\n');
        pdb_buf_str(&f->joined, *line = pdb_line_content(*line));
    } while (pdb_folded_runs_on(*line, true));
    *line = pdb_buf_view(&f->joined);
    return PDB_OK;
}

static enum pdb_status read_stack(struct folded *f, struct pdb_str line, struct pdb_error *err)
{
    struct pdb_count count;
    if (*line.ptr == '#' && !pdb_str_starts(line, "#<"))
        pdb_tally_line(f->read, &f->hashed);
    if (pdb_folded_runs_on(line, false))
        PDB_TRY(join_lines(f, &line, err));
    if (!pdb_take_count(&line, &count))
        return refuse_line(f, line, err);
    if (pdb_str_starts(line, "\"") && !f->read->options->format && pdb_folded_has_cells(line))
        return pdb_fail(err, PDB_BAD_INPUT,
                        "%s is in a spreadsheet's quotes; save it as plain text",
                        pdb_text_quote(f->read->scratch, line));
    if (f->differential && !pdb_take_count(&line, &(struct pdb_count){0}))
        return pdb_fail(err, PDB_BAD_INPUT, "it has one count, and a differential file has two");
    bool total = f->stacks++ > 1 && count.whole && count.integer == f->sum;
    PDB_TRY(add_stack(f, line, count, err));
    f->total_line = total && f->frames.count == 1 ? f->read->input->line : 0;
    return PDB_OK;
}

/* Puts the stack in `f->frames`, less the number that it ends in. False if it ends in none. */
static enum pdb_status without_first_count(struct folded *f, struct pdb_sample sample, bool *found,
                                           struct pdb_error *err)
{
    const struct pdb_profile *profile = &f->read->builder->profile;
    f->frames.count = 0;
    for (size_t level = 0; level < sample.depth; level++)
        PDB_PUSH(f->read->scratch, f->frames, profile->stacks.at[sample.start + level]);
    struct pdb_frame leaf =
        sample.depth ? profile->frames.at[f->frames.at[sample.depth - 1]] : (struct pdb_frame){0};
    *found = leaf.name.len && pdb_take_count(&leaf.name, &(struct pdb_count){0});
    f->frames.count -= *found && !leaf.name.len;
    if (!*found || !leaf.name.len)
        return PDB_OK;
    return pdb_builder_frame(f->read->builder, leaf, &f->frames.at[sample.depth - 1], err);
}

/* A differential file has two counts on every line, and no stack twice. The other reading of such a
 * file has the same counts, under names that end in numbers. */
static enum pdb_status settle_differential(struct folded *f, struct pdb_error *err)
{
    struct pdb_profile *profile = &f->read->builder->profile;
    struct pdb_intern stacks = {0};
    if (!f->stacks || f->stacks != profile->samples.count)
        return PDB_OK;
    for (size_t i = 0; i < f->stacks; i++) {
        bool found;
        PDB_TRY(without_first_count(f, profile->samples.at[i], &found, err));
        struct pdb_str key = {(const char *)f->frames.at, f->frames.count * sizeof(uint32_t)};
        if (!found || pdb_intern(f->read->scratch, &stacks, key) != i)
            return PDB_OK;
    }
    for (size_t i = 0; i < f->stacks; i++) {
        struct pdb_sample *sample = &profile->samples.at[i];
        memcpy(profile->stacks.at + sample->start, stacks.keys.at[i].ptr, stacks.keys.at[i].len);
        sample->depth = (uint32_t)(stacks.keys.at[i].len / sizeof(uint32_t));
    }
    const char *option = f->read->options->uploaded ? "format=" : "--input-format ";
    pdb_builder_note(f->read->builder,
                     "every line ends in two numbers, which has two readings with the same counts: "
                     "it was read as %sdifferential, which leaves out the first; %sfolded keeps "
                     "that in the last frame's name",
                     option, option);
    return PDB_OK;
}

static void read_comment(struct folded *f, struct pdb_str line)
{
    f->austin |= pdb_str_starts(line, "# austin:");
    if (line.len > 1 && !pdb_is_blank(line.ptr[1]) && line.ptr[1] != '#' &&
        pdb_take_count(&line, &(struct pdb_count){0}))
        pdb_tally_line(f->read, &f->counted_comments);
}

static enum pdb_status read_line(struct folded *f, struct pdb_str line, struct pdb_error *err)
{
    if (f->read->options->strict)
        return read_strictly(f, line, err);
    if (!pdb_folded_is_comment(line))
        return read_stack(f, line, err);
    read_comment(f, line);
    return PDB_OK;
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
        if (read_line(f, pdb_str_trim(pdb_line_content(line)), err) != PDB_OK)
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

/* The name of the first stack, if that is a lone frame of several words that no other stack has. */
static struct pdb_str lone_opening(const struct pdb_profile *profile)
{
    if (profile->stacks.count <= profile->samples.count || profile->samples.at[0].depth != 1)
        return PDB_STR("");
    for (size_t i = 1; i < profile->stacks.count; i++)
        if (profile->stacks.at[i] == profile->stacks.at[0])
            return PDB_STR("");
    struct pdb_str name = profile->frames.at[profile->stacks.at[0]].name;
    return pdb_str_contains(name, " ") && !pdb_ends_in(name, ')') ? name : PDB_STR("");
}

static void add_notes(const struct folded *f)
{
    struct pdb_read *read = f->read;
    struct pdb_str opening = lone_opening(&read->builder->profile);
    if (opening.len && !read->options->format)
        pdb_builder_note(read->builder,
                         "%s was read as a stack of one frame; if it is a title, start it with #",
                         pdb_text_quote(read->scratch, opening));
    pdb_note_lines(
        read, f->hashed,
        "stacks that start with # (a comment that holds a stack needs a blank after it)");
    pdb_note_lines(read, f->counted_comments,
                   "lines like \"#idle 5\", taken for comments (end a stack of one frame with ;)");
    if (f->total_line)
        pdb_builder_note(read->builder,
                         "line %zu was read as a stack, though its count is the sum of the others; "
                         "if it is a total, start it with #",
                         f->total_line);
    if (f->austin && !read->options->as_type.len)
        pdb_builder_note(read->builder,
                         "Austin's counts are not samples; say what they are with --as "
                         "wall:microseconds, cpu:microseconds or alloc_space:bytes");
}

static enum pdb_status read_stacks(struct pdb_read *read, bool differential, struct pdb_error *err)
{
    struct folded f = {read, differential, .joined.arena = read->scratch};
    struct pdb_str head;
    PDB_TRY(add_column(&f, err));
    if (read->options->strict) {
        PDB_TRY(read_lines(&f, err));
        read->builder->profile.columns.at[f.column].events = f.sum;
        return PDB_OK;
    }
    PDB_TRY(pdb_peek_head(read->input, &head, err));
    struct pdb_folded_layout layout = pdb_folded_find_layout(read, head);
    if (layout.stacks)
        pdb_text_skip_title(read, head, layout.title_size);
    enum pdb_status status = read_lines(&f, err);
    /* With no call in it, a text that fails to read is more likely a table than a profile. */
    if (f.bad_line && !layout.deep_stacks && !read->options->format)
        status = err->status = PDB_NOT_PROFILE;
    PDB_TRY(status);
    read->builder->profile.columns.at[f.column].events = events_of(&f);
    if (!read->options->format)
        PDB_TRY(settle_differential(&f, err));
    add_notes(&f);
    return PDB_OK;
}

static enum pdb_status read_folded(struct pdb_read *read, struct pdb_error *err)
{
    return read_stacks(read, false, err);
}

static enum pdb_status read_differential(struct pdb_read *read, struct pdb_error *err)
{
    return read_stacks(read, true, err);
}

const struct pdb_format pdb_format_folded = {"folded", pdb_folded_sniff, read_folded, .loose = true,
                                             .bare_counts = true};
const struct pdb_format pdb_format_differential = {"differential", NULL, read_differential,
                                                   .bare_counts = true};
