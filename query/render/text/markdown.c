/* GitHub's Markdown. A diff is a report for a pull request: the answer, the table, the rest. */
#include <strings.h>

#include "db/text/scan.h"
#include "db/text/utf8.h"
#include "query/render/common/finding.h"
#include "query/render/common/renderers.h"
#include "query/render/common/words.h"
#include "query/render/text/table.h"

static bool is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

static bool is_word_at(struct pdb_str text, size_t at)
{
    return at < text.len && is_word_character(text.ptr[at]);
}

static bool follows(struct pdb_str text, size_t at, const char *start)
{
    return at >= strlen(start) &&
           strncasecmp(text.ptr + at - strlen(start), start, strlen(start)) == 0;
}

/* Whether what is at `at` marks a URL, a mail address or a mention. */
static bool is_address(struct pdb_str text, size_t at)
{
    return text.ptr[at] == '@' || (text.ptr[at] == '.' && follows(text, at, "www")) ||
           pdb_str_starts(pdb_str_slice(text, at, text.len), "://");
}

/* Or an issue (#1, GH-1) or an emoji (:x:). GitHub finds them all after escapes are undone. */
static bool is_live(struct pdb_str word, size_t at)
{
    char c = word.ptr[at];
    bool opens = c == ':' && !is_word_at(word, at - 1) && !follows(word, at, ":");
    return is_address(word, at) || (opens && memchr(word.ptr + at + 1, ':', word.len - at - 1)) ||
           ((c == '#' || (c == '-' && follows(word, at, "gh"))) && at + 1 < word.len &&
            pdb_is_digit(word.ptr[at + 1]));
}

/* Printable text, as itself. Entities stand in wherever a backslash could be misread. */
static void put_escaped(struct pdb_buf *out, struct pdb_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        bool inside_word = is_word_at(text, i - 1) && is_word_at(text, i + 1);
        if (c == '<' || c == '&' || c == '\\') {
            pdb_buf_text(out, c == '<' ? "&lt;" : c == '&' ? "&amp;" : "&#92;");
            continue;
        }
        if (is_address(text, i)) /* it would be linked even in a <code> tag, unless it is parted */
            pdb_buf_text(out, "<!---->");
        if (pdb_is_one_of(c, "`*[]|~$#") || (c == '_' && !inside_word) || (c == '>' && !i))
            pdb_buf_char(out, '\\');
        pdb_buf_char(out, c);
    }
}

/* Backticks where every dialect agrees on what they hold; else a tag. */
static void put_code(struct pdb_buf *out, struct pdb_str text)
{
    text = pdb_printable(out->arena, text);
    bool simple = true;
    for (size_t i = 0; i < text.len; i++)
        simple &= !pdb_is_one_of(text.ptr[i], "`|<");
    if (!text.len)
        return;
    if (simple) {
        pdb_buf_printf(out, "`%.*s`", PDB_FMT(text));
        return;
    }
    pdb_buf_text(out, "<code>");
    put_escaped(out, text);
    pdb_buf_text(out, "</code>");
}

/* Printable text. A word that could come alive becomes code, where GitHub leaves it alone. */
static void put_words(struct pdb_buf *out, struct pdb_str text)
{
    struct pdb_str word;
    for (const char *space = ""; pdb_str_next(&text, ' ', &word); space = " ") {
        size_t end = word.len;
        bool live = false;
        for (size_t i = 0; i < word.len && !live; i++)
            live = is_live(word, i);
        while (live && end > 1 && pdb_is_one_of(word.ptr[end - 1], ".,;"))
            end--;
        pdb_buf_text(out, space);
        (live ? put_code : put_escaped)(out, pdb_str_slice(word, 0, end));
        pdb_buf_str(out, pdb_str_slice(word, end, word.len));
    }
}

/* The backtick that closes one at `at`, or 0. Ours stand at the edges of words, unlike those in a
 * name such as libc`read or List`1. page/verdict.js has the same rule. */
static size_t code_end(struct pdb_str text, size_t at)
{
    if (text.ptr[at] != '`' || (at && text.ptr[at - 1] != ' '))
        return 0;
    for (size_t i = at + 2; i < text.len; i++) {
        if (text.ptr[i] != '`')
            continue;
        if (text.ptr[i - 1] == ' ')
            return 0;
        if (i + 1 == text.len || pdb_is_one_of(text.ptr[i + 1], " .,;:)"))
            return i;
    }
    return 0;
}

/* Our sentences put what is to be typed between backticks. */
static void put_prose(struct pdb_buf *out, struct pdb_str text)
{
    size_t done = 0;
    text = pdb_printable(out->arena, text);
    for (size_t at = 0; at < text.len; at++) {
        size_t end = code_end(text, at);
        if (!end)
            continue;
        put_words(out, pdb_str_slice(text, done, at));
        put_code(out, pdb_str_slice(text, at + 1, end));
        at = end;
        done = end + 1;
    }
    put_words(out, pdb_str_slice(text, done, text.len));
}

static void put_paragraph(struct pdb_buf *out, struct pdb_str text)
{
    put_prose(out, text);
    pdb_buf_text(out, text.len ? "\n\n" : "");
}

/* Those that found something; with --explain, all. */
static void put_checks(struct pdb_buf *out, const struct pdb_result *result,
                       const struct pdb_trust *trust)
{
    for (size_t i = 0; i < trust->checks.count; i++) {
        const struct pdb_check *check = &trust->checks.at[i];
        if (check->status != PDB_CHECK_WARN && check->status != PDB_CHECK_FAIL &&
            !pdb_is_explained(result))
            continue;
        pdb_buf_printf(out, "- **%s (%s):** ", check->name, pdb_check_status_name(check->status));
        put_prose(out, check->detail);
        pdb_buf_text(out, check->fix.len ? " " : "");
        put_prose(out, check->fix);
        pdb_buf_char(out, '\n');
    }
}

static void put_verdicts(struct pdb_buf *out, const struct pdb_result *result)
{
    struct pdb_arena *arena = out->arena;
    pdb_buf_printf(out, "### Profile diff: %s\n\n", pdb_verdict_words(result->trust.verdict));
    put_paragraph(out, pdb_words_verdict(&result->trust));
    put_paragraph(out, pdb_words_overall(arena, result, result->sets, &result->trust));
    put_paragraph(out, pdb_words_next(arena, result));
    for (size_t i = 0; i < result->parts.count; i++) {
        const struct pdb_part *part = &result->parts.at[i];
        pdb_buf_text(out, "#### ");
        put_code(out, pdb_words_part(arena, result, part));
        pdb_buf_printf(out, ": %s\n\n", pdb_verdict_words(part->trust.verdict));
        put_paragraph(out, part->trust.summary);
        put_paragraph(out, pdb_words_overall(arena, result, part->sets, &part->trust));
        size_t start = out->len;
        put_checks(out, result, &part->trust);
        pdb_buf_text(out, out->len > start ? "\n" : "");
    }
}

static void put_cell(struct pdb_buf *out, const struct pdb_table_column *column, size_t row)
{
    const struct pdb_table_cell *cell = &column->cells[row];
    bool bold = cell->mark != PDB_MARK_NONE && pdb_str_is(column->heading, "change");
    if (column->is_name)
        put_code(out, cell->text);
    else if (bold && cell->text.len)
        pdb_buf_printf(out, "**%.*s**", PDB_FMT(cell->text));
    else
        put_words(out, cell->text);
}

static void put_table(struct pdb_buf *out, const struct pdb_table *table)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        pdb_buf_text(out, "| ");
        put_words(out, table->columns.at[i].heading);
        pdb_buf_char(out, ' ');
    }
    pdb_buf_text(out, "|\n");
    for (size_t i = 0; i < table->columns.count; i++)
        pdb_buf_text(out, table->columns.at[i].numeric ? "|--:" : "|:--");
    pdb_buf_text(out, "|\n");
    for (size_t row = 0; row < table->rows; row++) {
        for (size_t i = 0; i < table->columns.count; i++) {
            pdb_buf_text(out, "| ");
            put_cell(out, &table->columns.at[i], row);
            pdb_buf_char(out, ' ');
        }
        pdb_buf_text(out, "|\n");
    }
}

static void put_rows(struct pdb_buf *out, const struct pdb_result *result)
{
    const struct pdb_render_options plain = {0};
    struct pdb_table table = pdb_table_of(out->arena, result, &plain);
    if (!result->rows) {
        pdb_buf_text(out, "No rows.\n");
    } else if (result->view == PDB_VIEW_TREE) {
        /* Every line holds figures, so no name can end the block. */
        pdb_buf_text(out, "```text\n");
        pdb_put_table(out, &table, &plain);
        pdb_buf_text(out, "```\n");
    } else if (result->view == PDB_VIEW_SOURCE) {
        pdb_buf_text(out, "```text\n");
        pdb_put_listing(out, result, &plain);
        pdb_buf_text(out, "```\n");
    } else {
        put_table(out, &table);
    }
    pdb_buf_char(out, '\n');
    put_paragraph(out, pdb_words_rows_cut(out->arena, result));
}

static void put_findings(struct pdb_buf *out, const struct pdb_result *result)
{
    struct pdb_arena *arena = out->arena;
    pdb_buf_printf(out, "### %s\n\n", pdb_words_findings(arena, result).ptr);
    for (size_t row = 0; row < result->rows; row++) {
        struct pdb_finding_words words = pdb_words_finding(arena, result, row);
        pdb_buf_printf(out, "#### %s ", words.cost.ptr);
        put_words(out, pdb_printable(arena, words.where));
        pdb_buf_text(out, words.name.len ? ": " : ": everything");
        put_code(out, words.name);
        pdb_buf_text(out, "\n\n");
        put_code(out, words.chart);
        pdb_buf_char(out, ' ');
        put_paragraph(out, words.what);
        put_words(out, pdb_printable(arena, words.detail));
        pdb_buf_text(out, "\n\n");
        put_code(out, words.statement);
        pdb_buf_text(out, "\n\n");
    }
    put_paragraph(out, pdb_words_rows_cut(arena, result));
}

static void put_item(struct pdb_buf *out, const char *lead, struct pdb_str text)
{
    if (!text.len)
        return;
    pdb_buf_printf(out, "- %s", lead);
    put_prose(out, text);
    pdb_buf_char(out, '\n');
}

static void put_sources(struct pdb_buf *out, const struct pdb_result *result)
{
    for (size_t side = 0; side < (result->diff ? PDB_SIDES : 1); side++) {
        pdb_buf_text(out, !result->diff ? "- " : side == PDB_NEW ? "- New " : "- Baseline ");
        put_code(out, result->sets[side].selector);
        pdb_buf_text(out, ": ");
        put_prose(out, pdb_words_set(out->arena, result, result->sets, side));
        if (side == PDB_NEW)
            put_prose(out, pdb_words_compared(out->arena, result, &result->trust));
        pdb_buf_char(out, '\n');
    }
    put_checks(out, result, &result->trust);
    if (pdb_is_explained(result))
        put_item(out, "", pdb_words_method(out->arena, &result->trust));
    pdb_buf_text(out, "- Statement: ");
    put_code(out, result->statement);
    pdb_buf_char(out, '\n');
    for (size_t i = 0; i < result->warnings.count; i++)
        put_item(out, "**Warning:** ", result->warnings.at[i]);
    pdb_buf_char(out, '\n');
}

enum pdb_status pdb_render_markdown(const struct pdb_result *result,
                                    const struct pdb_render_options *options, struct pdb_buf *out,
                                    struct pdb_error *err)
{
    (void)options, (void)err;
    if (result->trust.verdict != PDB_VERDICT_NONE)
        put_verdicts(out, result);
    if (result->view == PDB_VIEW_REGRESSIONS)
        put_findings(out, result);
    else if (!result->refused)
        put_rows(out, result);
    put_sources(out, result);
    return PDB_OK;
}
