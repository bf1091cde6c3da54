#include "query/render/common/words.h"

#include <math.h>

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

struct pdb_str pdb_words_check(struct pdb_arena *arena, const struct pdb_check *check)
{
    return pdb_format(arena, "Check %s (%s): %.*s", check->name,
                      pdb_check_status_name(check->status),
                      PDB_FMT(pdb_printable(arena, check->detail)));
}

struct pdb_str pdb_words_overall(struct pdb_arena *arena, const struct pdb_result *result,
                                 const struct pdb_set *sets, const struct pdb_trust *trust)
{
    if (!sets[PDB_BASELINE].has_total || !sets[PDB_NEW].has_total)
        return PDB_STR("");
    struct pdb_buf buf = {.arena = arena};
    struct pdb_display_unit unit = pdb_unit_of(result, sets);
    pdb_buf_printf(&buf, "Overall: %s -> %s",
                   pdb_words_amount(arena, total_of(&sets[PDB_BASELINE]), &unit, false).ptr,
                   pdb_words_amount(arena, total_of(&sets[PDB_NEW]), &unit, false).ptr);
    if (trust->basis.len && isfinite(trust->relative)) {
        pdb_buf_printf(&buf, ", %s ", pdb_words_percent(arena, 100 * trust->relative, true).ptr);
        pdb_buf_str(&buf, trust->basis);
        if (isfinite(trust->low) && isfinite(trust->high))
            pdb_buf_printf(&buf, " (95%% interval %s to %s)",
                           pdb_words_percent(arena, 100 * trust->low, true).ptr,
                           pdb_words_percent(arena, 100 * trust->high, true).ptr);
    }
    pdb_buf_char(&buf, '.');
    return pdb_buf_view(&buf);
}

static void put_replicates(struct pdb_buf *buf, const struct pdb_trust *trust)
{
    struct pdb_str unit = trust->replicate_unit;
    size_t before = trust->replicates[PDB_BASELINE], after = trust->replicates[PDB_NEW];
    if (!unit.len || before < 2 || after < 2)
        return;
    bool is_time = unit.ptr[0] >= '0' && unit.ptr[0] <= '9';
    const char *noun = is_time ? "bucket" : pdb_str_copy(buf->arena, unit).ptr;
    pdb_buf_text(buf, " Replicates: ");
    if (!pdb_str_is(unit, "pair"))
        pdb_buf_printf(buf, "%zu against ", before);
    pdb_buf_str(buf, pdb_plural(buf->arena, after, noun));
    if (is_time)
        pdb_buf_printf(buf, " of %.*s", PDB_FMT(unit));
    pdb_buf_char(buf, '.');
}

struct pdb_str pdb_words_scale(struct pdb_arena *arena, const struct pdb_trust *trust)
{
    if (!trust->scale_mode.len || !isfinite(trust->factor))
        return PDB_STR("");
    struct pdb_buf buf = {.arena = arena};
    pdb_buf_text(&buf, "Scale: ");
    pdb_buf_str(&buf, trust->scale_mode);
    pdb_buf_printf(&buf, ", so delta is new x %.4g - baseline.", trust->factor);
    put_replicates(&buf, trust);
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

const char *pdb_side_name(size_t side)
{
    return side == PDB_BASELINE ? "baseline" : "new";
}
