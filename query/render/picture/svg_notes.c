/* The words around a flame graph: its heading and its legend. */
#include "db/text/utf8.h"
#include "query/render/common/words.h"
#include "query/render/picture/svg.h"

/* A viewer picks the font, so lines wrap by a generous guess at a character's width. */
struct style {
    const char *class;
    size_t line_height;
    double character_width;
};

static const struct style headline = {"headline", 23, 8.8}, body = {"body", 19, 7.2},
                          note = {"note", 18, 6.6};

enum { MOST_LINES = 6, SWATCH_HEIGHT = 18 };

static void put_at(struct pdb_svg *svg, size_t x, size_t y, const char *class, struct pdb_str text)
{
    pdb_buf_printf(svg->out, "<text class=\"%s\" x=\"%zu\" y=\"%zu\">", class, x, y);
    pdb_put_markup_text(svg->out, text);
    pdb_buf_text(svg->out, "</text>\n");
}

static void put_paragraph(struct pdb_svg *svg, size_t indent, const struct style *style,
                          struct pdb_str text)
{
    size_t x = PDB_SVG_MARGIN + indent;
    size_t columns =
        (size_t)((double)(PDB_SVG_WIDTH - PDB_SVG_MARGIN - x) / style->character_width);
    text = pdb_printable(svg->out->arena, text);
    for (int lines = 1; text.len; lines++) {
        if (lines == MOST_LINES)
            text = pdb_shorten(svg->out->arena, text, columns);
        svg->y += style->line_height;
        put_at(svg, x, svg->y - 5, style->class, pdb_take_line(&text, columns));
    }
}

/* Gives its width. The text is ASCII. */
static size_t put_swatch(struct pdb_svg *svg, size_t x, uint32_t colour, enum pdb_mark mark,
                         const char *text)
{
    size_t width = PDB_MAX(46, 7 * strlen(text) + 12);
    pdb_buf_printf(svg->out,
                   "<rect class=\"swatch\" x=\"%zu\" y=\"%zu\" width=\"%zu\" height=\"%d\" "
                   "rx=\"3\" fill=\"#%06x\"/>",
                   x, svg->y, width, SWATCH_HEIGHT, (unsigned)colour);
    pdb_svg_stripes(svg->out, mark, (double)x, (double)svg->y, (double)width, SWATCH_HEIGHT);
    put_at(svg, x + width / 2, svg->y + 13, pdb_colour_is_dark(colour) ? "key light" : "key",
           pdb_str_of(text));
    return width;
}

static uint32_t verdict_colour(enum pdb_verdict verdict, enum pdb_palette palette)
{
    if (verdict == PDB_VERDICT_REGRESSED || verdict == PDB_VERDICT_IMPROVED)
        return pdb_change_colour(verdict == PDB_VERDICT_IMPROVED ? PDB_MARK_SHRANK : PDB_MARK_GREW,
                                 1, palette);
    return verdict == PDB_VERDICT_UNCHANGED || verdict == PDB_VERDICT_MIXED ? 0x57606a : 0xf5c144;
}

static void put_verdict(struct pdb_svg *svg, const struct pdb_set *sets,
                        const struct pdb_trust *trust)
{
    struct pdb_arena *arena = svg->out->arena;
    put_swatch(svg, PDB_SVG_MARGIN, verdict_colour(trust->verdict, svg->options->palette),
               PDB_MARK_NONE, pdb_verdict_words(trust->verdict));
    svg->y += SWATCH_HEIGHT + 5;
    put_paragraph(svg, 0, &headline, trust->summary);
    put_paragraph(svg, 0, &body, pdb_words_overall(arena, svg->result, sets, trust));
    for (size_t i = 0; i < trust->checks.count; i++) {
        const struct pdb_check *check = &trust->checks.at[i];
        if (!pdb_is_caution(trust, check))
            continue;
        put_paragraph(svg, 0, &body,
                      pdb_format(arena, "%s %.*s", pdb_words_check(arena, check).ptr,
                                 PDB_FMT(pdb_printable(arena, check->fix))));
    }
    svg->y += 6;
}

static void put_sides(struct pdb_svg *svg, const struct pdb_set *sets,
                      const struct pdb_trust *trust)
{
    for (size_t side = 0; side < PDB_SIDES; side++) {
        put_at(svg, PDB_SVG_MARGIN, svg->y + note.line_height - 5, "note side",
               pdb_str_of(pdb_side_name(side)));
        struct pdb_buf line = {.arena = svg->out->arena};
        pdb_buf_str(&line, pdb_words_source(line.arena, svg->result, sets, side));
        if (side == PDB_NEW)
            pdb_buf_str(&line, pdb_words_compared(line.arena, svg->result, trust));
        put_paragraph(svg, 68, &note, pdb_buf_view(&line));
    }
}

void pdb_svg_heading(struct pdb_svg *svg, const struct pdb_part *part)
{
    const struct pdb_result *result = svg->result;
    const struct pdb_set *sets = part ? part->sets : result->sets;
    const struct pdb_trust *trust = part ? &part->trust : &result->trust;
    struct pdb_arena *arena = svg->out->arena;
    if (part) {
        put_paragraph(svg, 0, &headline, pdb_words_part(arena, result, part));
        svg->y += 3;
    } else if (!result->diff) {
        put_paragraph(svg, 0, &headline, result->statement);
    }
    if (result->diff) {
        put_verdict(svg, sets, trust);
        put_sides(svg, sets, trust);
        if (!part)
            put_paragraph(svg, 0, &note, result->statement);
    } else {
        put_paragraph(svg, 0, &note, pdb_words_set(arena, result, sets, 0));
    }
    svg->y += 10;
}

static void put_swatches(struct pdb_svg *svg, const struct pdb_marker *marker)
{
    const struct {
        enum pdb_mark mark;
        double relative;
        const char *text;
        size_t gap;
    } keys[] = {
        {PDB_MARK_SHRANK, -0.5, "-50% or more", 2},
        {PDB_MARK_SHRANK, -0.2, "-20%", 2},
        {PDB_MARK_SHRANK, -0.05, "-5%", 2},
        {PDB_MARK_NONE, 0, marker->raw ? "under 0.1%" : "within noise", 2},
        {PDB_MARK_GREW, 0.05, "+5%", 2},
        {PDB_MARK_GREW, 0.2, "+20%", 2},
        {PDB_MARK_GREW, 0.5, "+50%", 2},
        {PDB_MARK_GREW, 1, "+100% or more", 20},
        {PDB_MARK_NEW, 0, "only in new", 6},
        {PDB_MARK_GONE, 0, "only in baseline", 6},
        {PDB_MARK_MOVED, 0, "moved", 0},
    };
    size_t x = PDB_SVG_MARGIN;
    for (size_t i = 0; i < PDB_COUNT(keys); i++) {
        uint32_t colour = pdb_change_colour(keys[i].mark, keys[i].relative, svg->options->palette);
        x += put_swatch(svg, x, colour, keys[i].mark, keys[i].text) + keys[i].gap;
    }
    svg->y += SWATCH_HEIGHT + 4;
}

static const char *colour_meaning(const struct pdb_marker *marker)
{
    if (!marker->tested)
        return "Nothing could be tested, so colour is the raw change in a path's total, noise and "
               "all.";
    if (marker->raw)
        return "Colour is the change in a path's total, noise included.";
    return "Colour is the change in a path's total, where it is beyond noise.";
}

void pdb_svg_legend(struct pdb_svg *svg, const struct pdb_marker *marker)
{
    struct pdb_arena *arena = svg->out->arena;
    struct pdb_str type = pdb_printable(arena, svg->result->type.name);
    if (marker) {
        put_swatches(svg, marker);
        put_paragraph(svg, 0, &note,
                      pdb_format(arena, "%s Width is the %.*s of both sides together, as compared.",
                                 colour_meaning(marker), PDB_FMT(type)));
    } else {
        put_paragraph(svg, 0, &note,
                      pdb_format(arena,
                                 "Width is a frame's total %.*s, with that of the frames below it. "
                                 "Colour only tells packages apart.",
                                 PDB_FMT(type)));
    }
    svg->y += 8;
}
