#include "query/render/common/words.h"

#include <math.h>

#include "db/text/scan.h"
#include "db/text/utf8.h"
#include "grammar/print.h"

static bool is_whole(double value)
{
    return value == floor(value);
}

static bool amounts_are_whole(const struct pdb_result *result, double size)
{
    static const char *const measured[] = {
        "self", "total", "baseline_self", "baseline_total", "new_self", "new_total",
    };
    for (size_t i = 0; i < PDB_COUNT(measured); i++) {
        const struct pdb_field *field = pdb_result_field(result, measured[i]);
        for (size_t row = 0; field && row < result->rows; row++)
            if (!pdb_cell_is_null(field, row) && !is_whole(pdb_cell_number(field, row) / size))
                return false;
    }
    return true;
}

static double total_of(const struct pdb_set *set)
{
    return set->has_total ? pdb_amount_number(set->total) : 0;
}

struct pdb_display_unit pdb_unit_of(const struct pdb_result *result, const struct pdb_set *sets)
{
    double first = total_of(&sets[0]), second = result->diff ? total_of(&sets[PDB_NEW]) : 0;
    struct pdb_display_unit unit =
        pdb_display_unit(result->type.unit, fmax(fabs(first), fabs(second)));
    if (unit.decimals && is_whole(first / unit.size) && is_whole(second / unit.size) &&
        amounts_are_whole(result, unit.size))
        unit.decimals = 0;
    return unit;
}

struct pdb_str pdb_words_percent(struct pdb_arena *arena, double percent, bool sign)
{
    struct pdb_buf buf = {.arena = arena};
    if (!sign && percent > 0 && percent < 0.05)
        return PDB_STR("<0.1%");
    if (sign && percent >= 0.05)
        pdb_buf_char(&buf, '+');
    pdb_put_grouped(&buf, percent, fabs(percent) < 1000);
    pdb_buf_char(&buf, '%');
    return pdb_buf_view(&buf);
}

struct pdb_str pdb_words_relative(struct pdb_arena *arena, double relative)
{
    const char *multiple = pdb_multiple_text(arena, relative);
    if (!multiple)
        return pdb_words_percent(arena, 100 * relative, true);
    size_t lead = strcspn(multiple, "0123456789");
    return pdb_format(arena, "%.*s%c%s", (int)lead, multiple, relative < 0 ? '-' : '+',
                      multiple + lead);
}

struct pdb_str pdb_words_amount(struct pdb_arena *arena, double value,
                                const struct pdb_display_unit *unit, bool sign)
{
    struct pdb_buf buf = {.arena = arena};
    /* A scaled difference is seldom exactly 0, and its far decimals mean nothing. */
    if (sign && fabs(value / unit->size) * pow(10, unit->decimals) < 0.05)
        value = 0;
    if (sign && value > 0)
        pdb_buf_char(&buf, '+');
    pdb_put_in_unit(&buf, value, unit);
    return pdb_buf_view(&buf);
}

struct pdb_str pdb_words_time(struct pdb_arena *arena, int64_t time)
{
    const char *text = pdb_time_text(arena, time).ptr;
    return pdb_format(arena, "%.10s %.8s", text, text + sizeof "2026-01-02");
}

static void put_label(struct pdb_buf *buf, struct pdb_str name, struct pdb_str value)
{
    pdb_buf_str(buf, name);
    pdb_buf_text(buf, "=\"");
    for (size_t i = 0; i < value.len; i++) {
        if (value.ptr[i] == '"' || value.ptr[i] == '\\')
            pdb_buf_char(buf, '\\');
        pdb_buf_char(buf, value.ptr[i]);
    }
    pdb_buf_char(buf, '"');
}

struct pdb_str pdb_words_labels(struct pdb_arena *arena, const struct pdb_labels *labels)
{
    struct pdb_buf buf = {.arena = arena};
    for (size_t i = 0; i < labels->count; i++) {
        pdb_buf_text(&buf, i ? ", " : "");
        put_label(&buf, labels->at[i].name, labels->at[i].value);
    }
    return pdb_buf_view(&buf);
}

struct pdb_str pdb_words_part(struct pdb_arena *arena, const struct pdb_result *result,
                              const struct pdb_part *part)
{
    struct pdb_buf buf = {.arena = arena};
    put_label(&buf, result->each, part->value);
    return pdb_buf_view(&buf);
}

static void put_span(struct pdb_buf *buf, int64_t from, int64_t to)
{
    struct pdb_str start = pdb_words_time(buf->arena, from), end = pdb_words_time(buf->arena, to);
    bool same_day = pdb_time_floor(from, PDB_DAY) == pdb_time_floor(to, PDB_DAY);
    pdb_buf_str(buf, start);
    if (!pdb_str_equal(start, end))
        pdb_buf_printf(buf, " to %s", end.ptr + (same_day ? sizeof "2026-01-02" : 0));
    pdb_buf_text(buf, " UTC");
}

struct pdb_str pdb_words_set(struct pdb_arena *arena, const struct pdb_result *result,
                             const struct pdb_set *sets, size_t side)
{
    const struct pdb_set *set = &sets[side];
    struct pdb_buf buf = {.arena = arena};
    pdb_buf_str(&buf, pdb_plural(arena, set->profiles, "profile"));
    if (set->has_total && result->type.name.len) {
        struct pdb_display_unit unit = pdb_unit_of(result, sets);
        pdb_buf_text(&buf, ", ");
        pdb_put_in_unit(&buf, total_of(set), &unit);
        pdb_buf_text(&buf, *unit.symbol ? " of " : " ");
        pdb_buf_str(&buf, result->type.name);
        pdb_buf_text(&buf, result->type.gauge && set->profiles > 1 ? " on average" : "");
    }
    if (set->from != PDB_NO_TIME && set->to != PDB_NO_TIME) {
        pdb_buf_text(&buf, ", ");
        put_span(&buf, set->from, set->to);
    }
    return pdb_buf_view(&buf);
}

struct pdb_str pdb_words_source(struct pdb_arena *arena, const struct pdb_result *result,
                                const struct pdb_set *sets, size_t side)
{
    struct pdb_buf buf = {.arena = arena};
    pdb_buf_str(&buf, sets[side].selector);
    pdb_buf_text(&buf, ": ");
    pdb_buf_str(&buf, pdb_words_set(arena, result, sets, side));
    return pdb_buf_view(&buf);
}

struct pdb_str pdb_words_compared(struct pdb_arena *arena, const struct pdb_result *result,
                                  const struct pdb_trust *trust)
{
    struct pdb_str how = trust->compared;
    for (size_t i = 0; trust == &result->trust && i < result->parts.count; i++) {
        struct pdb_str own = result->parts.at[i].trust.compared;
        how = i == 0 || pdb_str_equal(how, own)
                  ? own
                  : pdb_format(arena, "as scaled for each %.*s by itself", PDB_FMT(result->each));
    }
    if (how.len && !pdb_result_field(result, "delta")) /* such rows keep the sides apart */
        return PDB_STR("; listed as recorded");
    return how.len ? pdb_format(arena, "; compared %.*s", PDB_FMT(how)) : how;
}

struct pdb_str pdb_words_check(struct pdb_arena *arena, const struct pdb_check *check)
{
    return pdb_format(arena, "Check %s (%s): %.*s", check->name,
                      pdb_check_status_name(check->status),
                      PDB_FMT(pdb_printable(arena, check->detail)));
}

/* What is made equal, for a basis such as "per second". */
static struct pdb_str equal_amount_of(struct pdb_arena *arena, struct pdb_str basis)
{
    if (pdb_str_is(basis, "per profile"))
        return PDB_STR(" in as many profiles");
    if (pdb_str_is(basis, "per second"))
        return PDB_STR(" in as much time");
    pdb_take_prefix(&basis, "per ");
    return pdb_format(arena, " at equal %.*s", PDB_FMT(basis));
}

struct pdb_str pdb_words_overall(struct pdb_arena *arena, const struct pdb_result *result,
                                 const struct pdb_set *sets, const struct pdb_trust *trust)
{
    if (!sets[PDB_BASELINE].has_total || !sets[PDB_NEW].has_total)
        return PDB_STR("");
    struct pdb_buf buf = {.arena = arena};
    struct pdb_display_unit unit = pdb_unit_of(result, sets);
    bool measured = trust->basis.len && isfinite(trust->relative);
    double before = total_of(&sets[PDB_BASELINE]), after = total_of(&sets[PDB_NEW]);
    double even = before + fabs(before) * trust->relative;
    bool uneven = measured && fabs(even - after) > 5e-4 * fabs(before);
    pdb_buf_printf(&buf, "Overall: %s -> %s%s", pdb_words_amount(arena, before, &unit, false).ptr,
                   pdb_words_amount(arena, uneven ? even : after, &unit, false).ptr,
                   uneven ? equal_amount_of(arena, trust->basis).ptr : "");
    if (measured) {
        pdb_buf_printf(&buf, ", %s ", pdb_words_relative(arena, trust->relative).ptr);
        pdb_buf_str(&buf, trust->basis);
        if (isfinite(trust->low) && isfinite(trust->high))
            pdb_buf_printf(&buf, " (95%% interval %s to %s)",
                           pdb_words_relative(arena, trust->low).ptr,
                           pdb_words_relative(arena, trust->high).ptr);
    }
    pdb_buf_char(&buf, '.');
    return pdb_buf_view(&buf);
}

static bool advises(const struct pdb_trust *trust)
{
    struct pdb_str all = trust->summary, next = trust->next;
    return next.len && next.len < all.len &&
           pdb_str_equal(pdb_str_slice(all, all.len - next.len, all.len), next);
}

struct pdb_str pdb_words_verdict(const struct pdb_trust *trust)
{
    size_t advice = advises(trust) ? trust->next.len + strlen(" ") : 0;
    return pdb_str_slice(trust->summary, 0, trust->summary.len - advice);
}

bool pdb_is_explained(const struct pdb_result *result)
{
    return result->steps.count > 0;
}

bool pdb_is_caution(const struct pdb_trust *trust, const struct pdb_check *check)
{
    bool told = trust->verdict == PDB_VERDICT_MISMATCH || trust->verdict == PDB_VERDICT_COMPARISON;
    return check->status == PDB_CHECK_WARN || (check->status == PDB_CHECK_FAIL && !told);
}

/* Of the result's checks and its parts', but for `told`. */
static struct pdb_strs cautions_of(struct pdb_arena *arena, const struct pdb_result *result,
                                   const struct pdb_check *told)
{
    struct pdb_strs names = {0};
    for (size_t i = 0; i <= result->parts.count; i++) {
        const struct pdb_trust *trust = i ? &result->parts.at[i - 1].trust : &result->trust;
        for (size_t at = 0; at < trust->checks.count; at++)
            if (pdb_is_caution(trust, &trust->checks.at[at]) && &trust->checks.at[at] != told)
                PDB_PUSH(arena, names, pdb_str_of(trust->checks.at[at].name));
    }
    pdb_strs_sort_unique(&names);
    return names;
}

struct pdb_str pdb_words_next(struct pdb_arena *arena, const struct pdb_result *result)
{
    const struct pdb_part *part = NULL; /* the first that has the verdict of the whole */
    for (size_t i = result->parts.count; i-- > 0;)
        part = result->parts.at[i].trust.verdict == result->trust.verdict ? &result->parts.at[i]
                                                                          : part;
    const struct pdb_trust *trust = part ? &part->trust : &result->trust;
    const struct pdb_check *caution = NULL;
    for (size_t i = trust->checks.count; i-- > 0 && !advises(trust);)
        caution = pdb_is_caution(trust, &trust->checks.at[i]) ? &trust->checks.at[i] : caution;

    struct pdb_buf buf = {.arena = arena};
    if (caution || trust->next.len) {
        pdb_buf_printf(&buf, "%s%s%s: ", caution ? "Caution" : "Next", part ? ", for " : "",
                       part ? pdb_words_part(arena, result, part).ptr : "");
        pdb_buf_str(&buf, caution ? caution->detail : trust->next);
    }
    if (caution && caution->fix.len)
        pdb_buf_printf(&buf, " %.*s", PDB_FMT(caution->fix));
    struct pdb_strs others = cautions_of(arena, result, caution);
    for (size_t i = 0; i < others.count && !pdb_is_explained(result); i++)
        pdb_buf_printf(&buf, "%s%s%s%s", buf.len && i == 0 ? " " : "",
                       i == 0 ? "--explain has more cautions: " : ", ", others.at[i].ptr,
                       i + 1 == others.count ? "." : "");
    return pdb_buf_view(&buf);
}

struct pdb_str pdb_words_method(struct pdb_arena *arena, const struct pdb_trust *trust)
{
    struct pdb_str unit = trust->replicate_unit;
    size_t before = trust->replicates[PDB_BASELINE], after = trust->replicates[PDB_NEW];
    struct pdb_buf buf = {.arena = arena};
    if (!trust->scale_mode.len || !isfinite(trust->factor))
        return PDB_STR("");
    pdb_buf_printf(&buf, "Scale: %.*s, by %.4g.", PDB_FMT(trust->scale_mode), trust->factor);
    if (!unit.len || before < 2 || after < 2)
        return pdb_buf_view(&buf);
    bool is_time = pdb_is_digit(unit.ptr[0]);
    pdb_buf_text(&buf, " Noise was measured over ");
    if (!pdb_str_is(unit, "pair"))
        pdb_buf_printf(&buf, "%zu and ", before);
    pdb_buf_str(&buf, pdb_plural(arena, after, is_time ? "period" : pdb_str_copy(arena, unit).ptr));
    if (is_time)
        pdb_buf_printf(&buf, " of %.*s", PDB_FMT(unit));
    pdb_buf_char(&buf, '.');
    return pdb_buf_view(&buf);
}

static bool has_other_rows(const struct pdb_result *result)
{
    const struct pdb_field *other = pdb_result_field(result, "other");
    for (size_t row = 0; other && row < result->rows; row++)
        if (other->cells[row].integer)
            return true;
    return false;
}

struct pdb_str pdb_words_rows_cut(struct pdb_arena *arena, const struct pdb_result *result)
{
    if (!result->rows_cut)
        return PDB_STR("");
    const char *count = pdb_count_text(arena, result->rows_cut).ptr;
    bool one = result->rows_cut == 1;
    if (result->view == PDB_VIEW_TREE && has_other_rows(result))
        return pdb_format(arena, "%s smaller %s counted under (other); `tree N` shows more.", count,
                          one ? "path is" : "paths are");
    return pdb_format(arena, "%s more %s; `%s N` shows more.", count, one ? "row" : "rows",
                      result->view == PDB_VIEW_VALUES ? "values LABEL"
                                                      : pdb_view_name(result->view));
}

struct pdb_str pdb_take_line(struct pdb_str *text, size_t width)
{
    /* Two columns hold any character, so every line takes something. */
    struct pdb_str line = pdb_text_head(*text, PDB_MAX(width, 2));
    const char *space = line.len < text->len ? memrchr(line.ptr, ' ', line.len + 1) : NULL;
    if (space)
        line.len = (size_t)(space - line.ptr);
    *text = pdb_str_slice(*text, line.len + (space != NULL), text->len);
    return line;
}

struct pdb_str pdb_shorten(struct pdb_arena *arena, struct pdb_str text, size_t width)
{
    if (text.len <= width || pdb_text_width(text) <= width)
        return text;
    if (!width)
        return PDB_STR("");
    /* The end of a qualified name says the most. */
    struct pdb_str head = pdb_text_head(text, (width - 1) / 3);
    struct pdb_str tail = pdb_text_tail(text, width - 1 - pdb_text_width(head));
    return pdb_format(arena, "%.*s…%.*s", PDB_FMT(head), PDB_FMT(tail));
}

void pdb_put_markup_text(struct pdb_buf *out, struct pdb_str text)
{
    text = pdb_printable(out->arena, text);
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '<' || c == '>' || c == '&')
            pdb_buf_text(out, c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;");
        else
            pdb_buf_char(out, c);
    }
}

const char *pdb_side_name(size_t side)
{
    return side == PDB_BASELINE ? "baseline" : "new";
}
