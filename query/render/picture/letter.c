/* Mail readers drop scripts, style sheets and SVG, so this is tables with styles of their own. */
#include "query/render/picture/letter.h"

#include "query/render/common/finding.h"
#include "query/render/common/words.h"

#define CODE "font-family:ui-monospace,Menlo,Consolas,monospace;overflow-wrap:anywhere;"
#define FAINT "color:#59636e;font-size:13px;"

enum { BLOCK_BYTES = 3, BAR_PIXELS = 5 };

static void put_element(struct pdb_buf *out, const char *tag, const char *style,
                        struct pdb_str text)
{
    if (!text.len)
        return;
    pdb_buf_printf(out, "<%s style=\"%s\">", tag, style);
    pdb_put_markup_text(out, text);
    pdb_buf_printf(out, "</%s>\n", tag);
}

/* The chart is in the eight block characters, whose last bytes count from 1. */
static void put_chart(struct pdb_buf *out, struct pdb_str chart)
{
    pdb_buf_text(out,
                 "<table class=\"chart\" role=\"img\" aria-label=\"A chart of the cost over time\" "
                 "cellpadding=\"0\" cellspacing=\"0\" style=\"margin:8px 0\"><tr>\n");
    for (size_t at = BLOCK_BYTES - 1; at < chart.len; at += BLOCK_BYTES)
        pdb_buf_printf(out,
                       "<td valign=\"bottom\" style=\"padding-right:1px\"><div style=\"width:8px;"
                       "border-top:%dpx solid #cf222e\"></div></td>\n",
                       (chart.ptr[at] & 0xf) * BAR_PIXELS - BAR_PIXELS + 1);
    pdb_buf_text(out, "</tr></table>\n");
}

static void put_finding(struct pdb_buf *out, const struct pdb_finding_words *words)
{
    pdb_buf_text(out, "<div style=\"border-top:1px solid #d1d9e0;padding:14px 0\">\n"
                      "<h2 style=\"font-size:17px;margin:0\">");
    put_element(out, "span", "color:#cf222e", words->cost);
    pdb_put_markup_text(out, words->where);
    pdb_buf_text(out, words->name.len ? ": " : ": everything");
    put_element(out, "code", CODE, words->name);
    pdb_buf_text(out, "</h2>\n");
    put_element(out, "div", FAINT, words->what);
    put_chart(out, words->chart);
    put_element(out, "p", "margin:8px 0;overflow-wrap:anywhere", words->detail);
    put_element(out, "div", CODE "font-size:12px;background:#f6f8fa;padding:8px", words->statement);
    pdb_buf_text(out, "</div>\n");
}

void pdb_put_letter(struct pdb_buf *out, const struct pdb_result *result)
{
    struct pdb_arena *arena = out->arena;
    struct pdb_str title = pdb_words_findings(arena, result);
    pdb_buf_printf(out,
                   "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width\">\n<title>%s</title>\n"
                   "</head>\n<body style=\"background:#fff\">\n<div style=\"max-width:720px;"
                   "margin:auto;padding:8px;color:#1f2328;font:15px/1.45 system-ui,sans-serif\">\n",
                   title.ptr);
    put_element(out, "h1", "font-size:22px;margin:8px 0 0", title);
    put_element(out, "p", FAINT "margin:4px 0 14px",
                pdb_words_source(arena, result, result->sets, 0));
    for (size_t row = 0; row < result->rows; row++) {
        struct pdb_finding_words words = pdb_words_finding(arena, result, row);
        put_finding(out, &words);
    }
    put_element(out, "p", FAINT, pdb_words_rows_cut(arena, result));
    for (size_t i = 0; i < result->warnings.count; i++)
        put_element(out, "p", "color:#9a6700;font-size:13px;margin:4px 0",
                    pdb_format(arena, "Warning: %.*s", PDB_FMT(result->warnings.at[i])));
    pdb_buf_text(out, "</div>\n</body>\n</html>\n");
}
