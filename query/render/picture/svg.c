/* A flame graph as one SVG file, with the root at the top. It has tooltips and no script. */
#include "query/render/picture/svg.h"

#include <math.h>

#include "db/text/utf8.h"
#include "query/render/common/renderers.h"
#include "query/render/common/words.h"

enum { ROW_HEIGHT = 18, PADDING = 3, GRAPH_WIDTH = PDB_SVG_WIDTH - 2 * PDB_SVG_MARGIN };

#define CHARACTER_WIDTH 6.65 /* of the common monospaced fonts at 11px */
#define THINNEST 0.2

static const char style_sheet[] =
    "text{font:11px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#1f2328}\n"
    ".headline,.body,.note,.key{font-family:system-ui,'Segoe UI',Helvetica,Arial,sans-serif}\n"
    ".headline{font-size:15px;font-weight:600}\n"
    ".body{font-size:13px}\n"
    ".note{font-size:12px;fill:#57606a}\n"
    ".side{font-weight:600}\n"
    ".key{text-anchor:middle}\n"
    ".light{fill:#fff}\n"
    ".swatch,.diff rect{stroke:#1f2328;stroke-opacity:.28;stroke-width:.6}\n"
    ".frames g:hover rect{stroke:#1f2328;stroke-opacity:1;stroke-width:1}\n";

/* One tree being drawn. */
struct flame {
    struct pdb_svg *svg;
    const struct pdb_outline *outline;
    const struct pdb_marker *marker; /* NULL for one set */
    struct pdb_display_unit unit;
    struct pdb_arena *scratch; /* for one frame */
};

static struct pdb_str amount_of(const struct flame *flame, const struct pdb_field *field,
                                size_t row)
{
    bool sign = flame->marker && field == flame->marker->delta;
    return pdb_words_amount(flame->scratch, pdb_cell_number(field, row), &flame->unit, sign);
}

static void describe_cost(const struct flame *flame, size_t row, struct pdb_buf *tip)
{
    const struct pdb_outline *outline = flame->outline;
    const struct pdb_field *share = pdb_result_field(outline->result, "total_percent");
    pdb_buf_printf(tip, "\ntotal %s", amount_of(flame, outline->total[0], row).ptr);
    if (!pdb_cell_is_null(share, row))
        pdb_buf_printf(tip, " (%s)",
                       pdb_words_percent(flame->scratch, pdb_cell_number(share, row), false).ptr);
    pdb_buf_printf(tip, ", self %s", amount_of(flame, outline->self[0], row).ptr);
}

/* It leads with the figure that colours the frame. */
static void describe_change(const struct flame *flame, size_t row, struct pdb_buf *tip)
{
    const struct pdb_marker *marker = flame->marker;
    double relative = pdb_cell_number(marker->relative, row);
    struct pdb_str change = pdb_cell_text(marker->change, row);
    pdb_buf_printf(tip, "\n%s (%s)",
                   isfinite(relative) ? pdb_words_relative(flame->scratch, relative).ptr : "from 0",
                   amount_of(flame, marker->delta, row).ptr);
    if (change.len && !pdb_str_is(change, "none"))
        pdb_buf_printf(tip, ": %.*s", PDB_FMT(change));
    else if (!marker->tested || pdb_cell_is_null(marker->q, row))
        pdb_buf_text(tip, ": not tested");
    else
        pdb_buf_text(tip, ": within noise, or under the floor");
    for (size_t side = 0; side < PDB_SIDES; side++)
        pdb_buf_printf(tip, "\n%s total %s", pdb_side_name(side),
                       pdb_words_amount(flame->scratch, pdb_compared_cost(marker, side, row),
                                        &flame->unit, false)
                           .ptr);
    pdb_buf_text(tip, ", as compared");
}

static void put_tooltip(const struct flame *flame, size_t row)
{
    struct pdb_buf *out = flame->svg->out;
    struct pdb_buf figures = {.arena = flame->scratch};
    (flame->marker ? describe_change : describe_cost)(flame, row, &figures);
    pdb_buf_text(out, "<title>");
    pdb_put_markup_text(out, pdb_cell_text(flame->outline->name, row));
    struct pdb_str rest = pdb_str_slice(pdb_buf_view(&figures), 1, figures.len), line;
    while (pdb_str_next(&rest, '\n', &line)) {
        pdb_buf_char(out, '\n');
        pdb_put_markup_text(out, line);
    }
    pdb_buf_text(out, "</title>");
}

static uint32_t change_colour(const struct pdb_marker *marker, size_t row, enum pdb_palette palette)
{
    enum pdb_mark mark = pdb_mark_of(marker, row), one_sided = pdb_one_sided_mark(marker, row);
    if (one_sided == PDB_MARK_NONE)
        return pdb_change_colour(mark, pdb_cell_number(marker->relative, row), palette);
    return mark == PDB_MARK_NONE ? pdb_faint_colour(one_sided, palette)
                                 : pdb_change_colour(one_sided, 0, palette);
}

static uint32_t colour_of(const struct flame *flame, size_t row)
{
    const struct pdb_outline *outline = flame->outline;
    if (flame->marker)
        return change_colour(flame->marker, row, flame->svg->options->palette);
    if (outline->parent[row] == PDB_NONE || outline->other->cells[row].integer)
        return pdb_plain_colour();
    return pdb_name_colour(pdb_cell_text(outline->name, row));
}

/* Where the part of a name after its next qualifier starts: past "net/", "http." or "std::". It is
 * 0 if there is none before an argument list, or if all that follows is like a file's ".java". */
static size_t past_qualifier(struct pdb_str name)
{
    for (size_t i = 1; i + strlen(".java") < name.len && !memchr("(<[ ", name.ptr[i], 4); i++)
        if (memchr("/.:", name.ptr[i], 3) && !memchr("/.:0123456789", name.ptr[i + 1], 13))
            return i + 1;
    return 0;
}

/* A name that is too long loses its qualifiers first, and then its end. */
static struct pdb_str fit_name(struct pdb_arena *arena, struct pdb_str name, size_t columns)
{
    while (pdb_text_head(name, columns).len < name.len) {
        size_t skip = past_qualifier(name);
        if (!skip)
            return pdb_format(arena, "%.*s…", PDB_FMT(pdb_text_head(name, columns - 1)));
        name = pdb_str_slice(name, skip, name.len);
    }
    return name;
}

/* The stripes lean one way for each side, so that colour is not all that tells them apart. */
static void put_pattern(struct pdb_buf *out, const char *id, int degrees)
{
    pdb_buf_printf(out,
                   "<pattern id=\"%s\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\" "
                   "patternTransform=\"rotate(%d)\">"
                   "<path d=\"M0 0h2v6H0z\" fill=\"#fff\" opacity=\".3\"/></pattern>\n",
                   id, degrees);
}

static void put_label(const struct flame *flame, size_t row, double x, double y, double width,
                      bool light)
{
    struct pdb_buf *out = flame->svg->out;
    double columns = (width - 2 * PADDING) / CHARACTER_WIDTH;
    if (columns < 3)
        return;
    struct pdb_str name = pdb_printable(flame->scratch, pdb_cell_text(flame->outline->name, row));
    pdb_buf_text(out, light ? "<text class=\"light\"" : "<text");
    pdb_svg_attribute(out, "x", x + PADDING);
    pdb_svg_attribute(out, "y", y + 12);
    pdb_buf_char(out, '>');
    pdb_put_markup_text(out, fit_name(flame->scratch, name, (size_t)columns));
    pdb_buf_text(out, "</text>");
}

static void put_frame(const struct flame *flame, size_t row, double x, double width)
{
    struct pdb_buf *out = flame->svg->out;
    double y = (double)(flame->svg->y + (size_t)flame->outline->depth[row] * ROW_HEIGHT);
    double drawn = width - fmin(1, width / 4);
    uint32_t colour = colour_of(flame, row);
    pdb_buf_text(out, "<g>");
    put_tooltip(flame, row);
    pdb_buf_text(out, "<rect");
    pdb_svg_attribute(out, "x", x);
    pdb_svg_attribute(out, "y", y);
    pdb_svg_attribute(out, "width", drawn);
    pdb_buf_printf(out, " height=\"%d\" rx=\"2\" fill=\"#%06x\"/>", ROW_HEIGHT - 1,
                   (unsigned)colour);
    if (flame->marker)
        pdb_svg_stripes(out, pdb_one_sided_mark(flame->marker, row), x, y, drawn, ROW_HEIGHT - 1);
    put_label(flame, row, x, y, width, pdb_colour_is_dark(colour));
    pdb_buf_text(out, "</g>\n");
    pdb_arena_reset(flame->scratch);
}

/* `next_x` is where each row's next child goes. */
static void put_frames(const struct flame *flame, size_t root, const double *weights,
                       double *next_x)
{
    const struct pdb_outline *outline = flame->outline;
    size_t levels = 1;
    pdb_buf_printf(flame->svg->out, "<g class=\"frames%s\">\n", flame->marker ? " diff" : "");
    put_frame(flame, root, next_x[root] = PDB_SVG_MARGIN, GRAPH_WIDTH);
    for (size_t row = root + 1; row < outline->end[root];) {
        double width = weights[row] > 0 ? GRAPH_WIDTH * weights[row] / weights[root] : 0;
        next_x[row] = next_x[outline->parent[row]];
        next_x[outline->parent[row]] += width;
        if (width < THINNEST) {
            row = outline->end[row];
            continue;
        }
        put_frame(flame, row, next_x[row], width);
        levels = PDB_MAX(levels, outline->depth[row] + 1);
        row++;
    }
    pdb_buf_text(flame->svg->out, "</g>\n");
    flame->svg->y += levels * ROW_HEIGHT + PDB_SVG_MARGIN;
}

/* With under three profiles a side the noise is not known, and white would hide everything. */
static struct pdb_marker marker_for(const struct pdb_svg *svg, size_t from, size_t to,
                                    const struct pdb_trust *trust)
{
    struct pdb_marker marker = pdb_marker_of(svg->result, from, to, svg->options->colour_noise);
    if (trust->verdict == PDB_VERDICT_INCONCLUSIVE && isnan(trust->detectable_percent)) {
        marker.tested = false;
        marker.raw = true;
    }
    return marker;
}

static void put_trees(struct pdb_svg *svg, const struct pdb_outline *outline)
{
    const struct pdb_result *result = svg->result;
    struct pdb_arena *arena = svg->out->arena;
    const double *weights = pdb_outline_weights(arena, outline);
    double *next_x = PDB_RAW_ARRAY(arena, double, result->rows);
    struct flame flame = {svg, outline, NULL, pdb_unit_of(result, result->sets),
                          pdb_arena_child(arena)};
    struct pdb_marker marker;
    for (size_t root = 0; root < result->rows; root = outline->end[root]) {
        const struct pdb_part *part = pdb_outline_part(outline, root);
        if (part)
            pdb_svg_heading(svg, part);
        if (result->diff) {
            marker =
                marker_for(svg, root, outline->end[root], part ? &part->trust : &result->trust);
            flame.marker = &marker;
        }
        pdb_svg_legend(svg, flame.marker);
        put_frames(&flame, root, weights, next_x);
    }
}

enum pdb_status pdb_render_svg(const struct pdb_result *result,
                               const struct pdb_render_options *options, struct pdb_buf *out,
                               struct pdb_error *err)
{
    struct pdb_outline outline;
    PDB_TRY(pdb_outline_of(out->arena, result, "a flame graph", &outline, err));

    /* The height comes first in the file, and is known last. */
    struct pdb_buf body = {.arena = out->arena};
    struct pdb_svg svg = {&body, result, options, PDB_SVG_MARGIN};
    pdb_svg_heading(&svg, NULL);
    put_trees(&svg, &outline);

    pdb_buf_printf(out,
                   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
                   "viewBox=\"0 0 %d %zu\">\n<title>",
                   PDB_SVG_WIDTH, svg.y, PDB_SVG_WIDTH, svg.y);
    pdb_put_markup_text(out, result->statement);
    pdb_buf_printf(out,
                   "</title>\n<style>\n%s</style>\n"
                   "<rect width=\"100%%\" height=\"100%%\" fill=\"#f8f9fb\"/>\n",
                   style_sheet);
    if (result->diff) {
        put_pattern(out, "new", 45);
        put_pattern(out, "gone", -45);
    }
    pdb_buf_str(out, pdb_buf_view(&body));
    pdb_buf_text(out, "</svg>\n");
    return PDB_OK;
}
