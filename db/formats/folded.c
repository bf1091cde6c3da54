/* Folded stacks: `root;child;leaf 12`, a stack a line. */
#include <math.h>

#include "db/formats/text.h"
#include "db/formats/types.h"

/* Beyond these, counts are weights (periods, microseconds, bytes) rather than samples. */
enum { MOST_SAMPLES = 100000000, MOST_SAMPLES_A_LINE = 100000, LEAST_PERIOD = 10000 };

struct count {
    bool whole;
    int64_t integer;
    long double real;
};

/* What the head of the file shows. */
struct layout {
    size_t title_size;
    size_t stacks, deep_stacks, prose, unreadable; /* lines after the title; deep ones have a ';' */
    size_t title_lines, empty_stacks;
    bool two_counts;
};

struct folded {
    struct pdb_read *read;
    bool two_counts, weighted;
    uint32_t column;
    int64_t scale; /* from a count to nanoseconds; 0 where the unit is not a time */
    int64_t sum, common_factor, lines;
    size_t commented_stacks, first_commented;
    PDB_VEC(uint32_t) frames;
};

static size_t take_digits(struct pdb_str *text, long double *value)
{
    size_t count = 0;
    for (; count < text->len && pdb_is_digit(text->ptr[count]); count++)
        *value = *value * 10 + (text->ptr[count] - '0');
    *text = pdb_str_slice(*text, count, text->len);
    return count;
}

static bool take_char(struct pdb_str *text, char wanted)
{
    bool there = text->len && *text->ptr == wanted;
    *text = pdb_str_slice(*text, there, text->len);
    return there;
}

static int take_sign(struct pdb_str *text)
{
    return take_char(text, '+') || !take_char(text, '-') ? 1 : -1;
}

/* 12, -3, 31.23, 6. or 1e+06. By hand, since strtod() follows the locale. */
static bool parse_count(struct pdb_str text, struct count *count)
{
    enum { LONGEST = 64 };
    int sign = take_sign(&text);
    *count = (struct count){0};
    if (pdb_parse_digits(text, &count->integer)) {
        count->whole = true;
        count->real = count->integer *= sign;
        return true;
    }
    long double digits = 0, exponent = 0;
    if (text.len > LONGEST)
        return false;
    size_t before = take_digits(&text, &digits);
    size_t after = take_char(&text, '.') ? take_digits(&text, &digits) : 0;
    if (take_char(&text, 'e') || take_char(&text, 'E')) {
        int exponent_sign = take_sign(&text);
        if (!take_digits(&text, &exponent))
            return false;
        exponent = fminl(exponent, 300) * exponent_sign;
    }
    count->real = sign * digits * powl(10, exponent - after);
    return before + after && !text.len;
}

static struct pdb_str last_word(struct pdb_str line)
{
    size_t start = line.len;
    while (start && !pdb_is_blank(line.ptr[start - 1]))
        start--;
    return pdb_str_slice(line, start, line.len);
}

/* Takes the count off the end of a trimmed line. */
static bool take_count(struct pdb_str *line, struct count *count)
{
    struct pdb_str word = last_word(*line);
    if (!parse_count(word, count))
        return false;
    *line = pdb_str_trim(pdb_str_slice(*line, 0, line->len - word.len));
    return true;
}

/* A sentence puts a blank after its semicolons, and code ends a line with one. */
static bool is_deep(struct pdb_str stack)
{
    for (size_t i = 1; i + 1 < stack.len; i++)
        if (stack.ptr[i] == ';' && !pdb_is_blank(stack.ptr[i + 1]))
            return true;
    return false;
}

/* Words, with none of the punctuation that a frame with blanks in it has. */
static bool is_prose(struct pdb_str text)
{
    if (pdb_str_ends(text, ":") || pdb_str_ends(text, "="))
        return true;
    for (size_t i = 0; i < text.len; i++)
        if (memchr("([<`;", text.ptr[i], 5))
            return false;
    return last_word(text).len < text.len && !pdb_str_contains(text, "::");
}

/* It starts with a date or a time. */
static bool is_log_entry(struct pdb_str text)
{
    take_char(&text, '[');
    long double number = 0;
    return take_digits(&text, &number) >= 2 && text.len && memchr("-/:", *text.ptr, 3);
}

static bool is_root_elsewhere(const struct pdb_read *read, struct pdb_str head, struct pdb_str name)
{
    for (struct pdb_str line; pdb_text_next_line(read->input, &head, &line);)
        if (line.len > name.len && line.ptr[name.len] == ';' &&
            pdb_str_equal(pdb_str_slice(line, 0, name.len), name))
            return true;
    return false;
}

static bool is_blank_next(const struct pdb_read *read, struct pdb_str rest)
{
    struct pdb_str line;
    return pdb_text_next_line(read->input, &rest, &line) && !line.len;
}

/* The title runs to the last line before the first deep stack that is no stack itself. It may end
 * in a number, as "Profile of build 42" does. With no deep stack, it ends at the first count. */
static void find_title(const struct pdb_read *read, struct pdb_str head, struct layout *layout)
{
    enum { MOST_DOUBTFUL_LINES = 32 };
    struct layout deep = {0};
    struct pdb_str rest = head, line;
    struct count count;
    size_t lines = 0, counted = 0;
    bool begun = false; /* a line has been taken for a stack */
    while (pdb_text_next_line(read->input, &rest, &line) && counted < MOST_DOUBTFUL_LINES) {
        line = pdb_str_trim(line);
        if (pdb_line_is_idle(line))
            continue;
        lines++;
        bool has_count = take_count(&line, &count);
        /* A stack that lacks its count is damage, not a title. */
        if (is_deep(line) &&
            (has_count || !pdb_str_contains(line, " ") || pdb_is_digit(line.ptr[line.len - 1]))) {
            *layout = deep;
            return;
        }
        counted += has_count;
        for (bool more = has_count; more;)
            more = take_count(&line, &count);
        bool heading = last_word(line).len < line.len && is_blank_next(read, rest);
        begun = has_count &&
                (begun || !(heading || is_prose(line)) || is_root_elsewhere(read, head, line));
        if (!begun)
            deep = (struct layout){.title_size = head.len - rest.len, .title_lines = lines};
        if (!counted)
            *layout = deep;
    }
}

static struct layout find_layout(const struct pdb_read *read, struct pdb_str head)
{
    struct layout layout = {0};
    find_title(read, head, &layout);
    struct pdb_str rest = pdb_str_slice(head, layout.title_size, head.len), line;
    struct count count;
    size_t doubles = 0;
    while (pdb_text_next_line(read->input, &rest, &line)) {
        line = pdb_str_trim(line);
        if (pdb_line_is_idle(line))
            continue;
        if (!take_count(&line, &count)) {
            layout.unreadable++;
            layout.deep_stacks += is_deep(line) && pdb_str_contains(line, " ") &&
                                  pdb_is_digit(line.ptr[line.len - 1]) &&
                                  pdb_is_digit(*last_word(line).ptr);
            continue;
        }
        layout.stacks++;
        doubles += take_count(&line, &count);
        layout.deep_stacks += is_deep(line) || pdb_str_contains(line, ";");
        layout.empty_stacks += !line.len;
        layout.prose += is_prose(line) || is_log_entry(line);
    }
    layout.two_counts = doubles && doubles == layout.stacks;
    return layout;
}

/* As a README does: in a fence, or indented under its prose. */
static bool quotes_an_example(struct pdb_str head, size_t title_size)
{
    struct pdb_str title = pdb_str_slice(head, 0, title_size);
    while (title_size < head.len && (head.ptr[title_size] == '\r' || head.ptr[title_size] == '\n'))
        title_size++;
    return pdb_str_contains(title, "\n```") ||
           pdb_str_starts(pdb_str_slice(head, title_size, head.len), "    ");
}

/* Its count is out of sight. Reading it meets the limit that it is past. */
static bool stops_in_huge_line(const struct pdb_read *read, struct pdb_str head)
{
    enum { HUGE_LINE = 1 << 20 };
    return head.len >= PDB_LONGEST_HEAD && !pdb_str_starts(head, "[{") &&
           !memchr(head.ptr + head.len - HUGE_LINE, read->input->line_end, HUGE_LINE);
}

/* Any text can have a line that ends in a number, so most lines must be stacks. */
static bool sniff_folded(struct pdb_read *read, struct pdb_str head)
{
    enum { LONG_TITLE = 16 };
    if (!pdb_is_text(head) || pdb_opens_json_object(head))
        return false;
    if (stops_in_huge_line(read, head))
        return true;
    struct layout layout = find_layout(read, head);
    if (layout.title_lines && quotes_an_example(head, layout.title_size))
        return false;
    if (layout.deep_stacks)
        return layout.deep_stacks * 2 >= layout.unreadable &&
               layout.title_lines <= LONG_TITLE + layout.stacks;
    /* A column of bare numbers is no profile, nor is one with a few words among them. */
    size_t named = layout.stacks - layout.empty_stacks;
    return layout.prose * 2 < named && layout.empty_stacks <= named &&
           layout.unreadable * 4 < layout.stacks && layout.title_lines < layout.stacks;
}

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

static void tally(struct folded *f, struct count count)
{
    if (!count.whole && fabsl(count.real) < 1e18L && count.real == truncl(count.real))
        count = (struct count){true, (int64_t)count.real};
    if (!count.whole || count.integer < 0 ||
        __builtin_add_overflow(f->sum, count.integer, &f->sum)) {
        f->weighted = true;
        return;
    }
    f->lines++;
    for (int64_t other = count.integer; other && f->common_factor != 1;) {
        int64_t left = f->common_factor % other;
        f->common_factor = other;
        other = left;
    }
}

static int64_t events_of(const struct folded *f)
{
    if (f->weighted || !f->lines)
        return 0;
    if (f->read->options->hz > 0 ||
        (f->sum < MOST_SAMPLES && f->sum / f->lines < MOST_SAMPLES_A_LINE))
        return f->sum;
    /* From perf with a fixed period, every count is a multiple of it. */
    return f->common_factor >= LEAST_PERIOD && f->lines >= 8 ? f->sum / f->common_factor : 0;
}

static enum pdb_status add_count(struct folded *f, uint32_t sample, struct count count,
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
    struct pdb_str word = last_word(line);
    if (word.len < line.len && pdb_is_digit(*word.ptr))
        return pdb_fail(err, PDB_BAD_INPUT,
                        "the count %s is not a plain number such as 1234 or 12.5",
                        pdb_text_quote(f->read->scratch, word));
    return pdb_fail(err, PDB_BAD_INPUT,
                    "%s does not end in a blank and a count, as a folded stack does; if it is a "
                    "remark, start it with #",
                    pdb_text_quote(f->read->scratch, line));
}

static enum pdb_status read_stack(struct folded *f, struct pdb_str line, struct pdb_error *err)
{
    struct pdb_builder *builder = f->read->builder;
    struct count count, before;
    if (!take_count(&line, &count))
        return refuse_line(f, line, err);
    if (f->two_counts && !take_count(&line, &before))
        return pdb_fail(err, PDB_BAD_INPUT, "it has one count, and the lines above it have two");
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
    struct count count;
    /* Austin's counts are microseconds or bytes. */
    f->weighted |= pdb_str_starts(line, "# austin:");
    if (!pdb_str_starts(line, "# ") && is_deep(line) && take_count(&line, &count) &&
        !f->commented_stacks++)
        f->first_commented = f->read->input->line;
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
    struct layout layout = find_layout(read, head);
    f.two_counts = layout.two_counts;
    if (layout.stacks)
        pdb_text_skip_title(read, head, layout.title_size);
    PDB_TRY(read_lines(&f, err));
    read->builder->profile.columns.at[f.column].events = events_of(&f);
    if (f.two_counts)
        pdb_builder_note(read->builder, "every line ends in two numbers, as in a differential "
                                        "file; the second was read as the count");
    if (f.commented_stacks)
        pdb_builder_note(read->builder,
                         "stacks that start with # were taken for comments: %zu, from line %zu on",
                         f.commented_stacks, f.first_commented);
    return PDB_OK;
}

const struct pdb_format pdb_format_folded = {"folded", sniff_folded, read_folded, .loose = true};
