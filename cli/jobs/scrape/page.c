/* The page of targets is written here and not by a script, so that curl can read it too. */
#include "cli/jobs/scrape/report.h"
#include "db/base/clock.h"
#include "db/text/units.h"
#include "db/text/utf8.h"
#include "grammar/literal.h"

static const char head[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>Targets - profdb</title>\n"
    "<link rel=\"icon\" href=\"static/icon.svg\">\n"
    "<link rel=\"stylesheet\" href=\"static/app.css\">\n"
    "<link rel=\"stylesheet\" href=\"static/targets.css\">\n"
    "<script type=\"module\" src=\"static/targets.js\"></script>\n"
    "<header class=\"top\"><h1><img src=\"static/icon.svg\" alt=\"\">profdb</h1>\n"
    "<nav><a href=\"./\">Overview</a><a href=\"explore\">Explore</a><a href=\"diff\">Diff</a>"
    "<a href=\"targets\" aria-current=\"page\">Targets</a></nav></header>\n"
    "<main class=\"stack targets\">\n";

static const char no_scraping[] =
    "<p class=\"card note\">This server scrapes nothing. To profile a Go process that imports "
    "<code>net/http/pprof</code>, start it as <code>profdb serve --scrape HOST:PORT</code>.</p>\n";

static const struct {
    const char *name, *style;
} healths[SCRAPE_HEALTHS] = {
    [SCRAPE_DOWN] = {"down", "bad"},
    [SCRAPE_PARTLY_UP] = {"partly up", "partly"},
    [SCRAPE_UP] = {"up", "good"},
    [SCRAPE_WAITING] = {"waiting", "untried"},
};

static void put_text(struct pdb_buf *page, struct pdb_str text)
{
    text = pdb_printable(page->arena, text);
    for (size_t i = 0; i < text.len; i++) {
        if (strchr("<>&\"", text.ptr[i]))
            pdb_buf_printf(page, "&#%d;", text.ptr[i]);
        else
            pdb_buf_char(page, text.ptr[i]);
    }
}

static void put_explore_link(struct pdb_buf *page, const struct pdb_labels *labels)
{
    struct pdb_buf query = {.arena = page->arena};
    pdb_buf_text(&query, "cpu{service=");
    pdb_put_quoted(&query, pdb_labels_get(labels, PDB_STR("service")), PDB_QUOTING_ITEM);
    pdb_buf_text(&query, ", instance=");
    pdb_put_quoted(&query, pdb_labels_get(labels, PDB_STR("instance")), PDB_QUOTING_ITEM);
    pdb_buf_text(&query, "}[1h]");
    pdb_buf_text(page, "<a href=\"./?q=");
    for (size_t i = 0; i < query.len; i++)
        pdb_buf_printf(page, "%%%02X", (unsigned char)query.ptr[i]);
    pdb_buf_text(page, "\">");
    put_text(page, pdb_labels_get(labels, PDB_STR("instance")));
    pdb_buf_text(page, "</a>");
}

static void put_other_labels(struct pdb_buf *page, const struct pdb_labels *labels)
{
    for (const struct pdb_label *label = labels->at; label < labels->at + labels->count; label++) {
        if (pdb_str_is(label->name, "service") || pdb_str_is(label->name, "instance"))
            continue;
        pdb_buf_text(page, " <code>");
        put_text(page, label->name);
        pdb_buf_char(page, '=');
        put_text(page, label->value);
        pdb_buf_text(page, "</code>");
    }
}

/* The words of a failed connection vary with its timing; those of wrong content say what it was. */
static bool fail_alike(const struct scrape_outcome *a, const struct scrape_outcome *b)
{
    return a->fault && b->fault && strcmp(a->fault, b->fault) == 0 && a->status == b->status &&
           (strcmp(a->fault, "content") != 0 || strcmp(a->cause, b->cause) == 0);
}

/* A line for each kind of failure, with the profiles that have it. */
static void put_causes(struct pdb_buf *page, const struct scrape_probe *probes)
{
    bool told[SCRAPE_KINDS] = {0};
    for (size_t first = 0; first < SCRAPE_KINDS; first++) {
        if (told[first] || !probes[first].last.fault)
            continue;
        pdb_buf_text(page, "<p><strong>");
        for (size_t kind = first; kind < SCRAPE_KINDS; kind++) {
            if (!fail_alike(&probes[first].last, &probes[kind].last))
                continue;
            told[kind] = true;
            pdb_buf_printf(page, "%s%s", kind > first ? ", " : "", scrape_kinds[kind].name);
        }
        pdb_buf_text(page, ":</strong> ");
        put_text(page, pdb_str_of(probes[first].last.cause));
        pdb_buf_text(page, "</p>");
    }
}

static void put_last_success(struct pdb_buf *page, const struct scrape_probe *probes)
{
    int64_t last = 0;
    for (size_t kind = 0; kind < SCRAPE_KINDS; kind++)
        last = PDB_MAX(last, probes[kind].succeeded);
    if (last)
        pdb_put_duration(page, pdb_time_floor(PDB_MAX(pdb_now() - last, 0), PDB_SECOND));
    pdb_buf_text(page, last ? " ago" : "none");
}

static void put_row(struct pdb_buf *page, const struct scrape_row *row, enum scrape_health health)
{
    const struct pdb_labels *labels = &row->target.labels;
    pdb_buf_printf(page, "<tr><td class=\"%s\"><strong>%s</strong><td>", healths[health].style,
                   healths[health].name);
    put_text(page, pdb_labels_get(labels, PDB_STR("service")));
    pdb_buf_text(page, "<td>");
    put_explore_link(page, labels);
    pdb_buf_text(page, "<td class=\"faint\"><code>");
    put_text(page, row->target.url);
    pdb_buf_text(page, "</code>");
    put_other_labels(page, labels);
    pdb_buf_text(page, "<td>");
    put_last_success(page, row->probes);
    pdb_buf_text(page, "<td>");
    put_causes(page, row->probes);
    pdb_buf_char(page, '\n');
}

static void put_summary(struct pdb_buf *page, const struct scrape_board *board)
{
    size_t counts[SCRAPE_HEALTHS] = {0};
    for (size_t i = 0; i < board->rows.count; i++)
        counts[scrape_health_of(&board->rows.at[i])]++;
    pdb_buf_printf(page, "<p class=\"counts\"><strong>%s, every %s</strong>",
                   pdb_plural(page->arena, board->rows.count, "target").ptr,
                   pdb_duration_text(page->arena, board->interval).ptr);
    for (size_t health = 0; health < SCRAPE_HEALTHS; health++)
        if (counts[health])
            pdb_buf_printf(page, " <span class=\"%s\">%zu %s</span>", healths[health].style,
                           counts[health], healths[health].name);
    pdb_buf_text(page, "</p>\n");
    for (size_t i = 0; i < board->files.count; i++) {
        if (board->files.at[i].trouble.status == PDB_OK)
            continue;
        pdb_buf_text(page, "<p class=\"bad\">");
        put_text(page, pdb_str_of(board->files.at[i].trouble.message));
        pdb_buf_text(page, "; what was last read from it still holds.</p>\n");
    }
}

static void put_table(struct pdb_buf *page, struct scrape_rows rows)
{
    pdb_buf_text(page, "<div class=\"card\"><table>\n<thead><tr><th>State<th>Service<th>Instance"
                       "<th>URL and labels<th>Last profile<th>Cause\n<tbody>\n");
    for (enum scrape_health health = 0; health < SCRAPE_HEALTHS; health++)
        for (size_t i = 0; i < rows.count; i++)
            if (scrape_health_of(&rows.at[i]) == health)
                put_row(page, &rows.at[i], health);
    pdb_buf_text(page, "</table></div>\n");
}

void scrape_put_page(struct pdb_buf *page, struct scrape_board *board)
{
    pdb_buf_text(page, head);
    if (board) {
        struct pdb_arena *hold = pdb_arena_child(page->arena);
        scrape_board_hold(hold, board);
        put_summary(page, board);
        put_table(page, board->rows);
        pdb_arena_free(hold);
    } else {
        pdb_buf_text(page, no_scraping);
    }
    pdb_buf_text(page, "</main>\n");
}
