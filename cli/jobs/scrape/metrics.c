#include "cli/http/server/metrics.h"
#include "cli/jobs/scrape/report.h"

/* Leaves the braces open. */
static void put_start(struct pdb_buf *page, const char *name, const struct scrape_target *target)
{
    pdb_buf_printf(page, "profdb_%s{", name);
    http_put_metric_label(page, "service", pdb_labels_get(&target->labels, PDB_STR("service")));
    http_put_metric_label(page, "instance", pdb_labels_get(&target->labels, PDB_STR("instance")));
    http_put_metric_label(page, "target", target->url);
}

static void put_health(struct pdb_buf *page, struct scrape_rows rows)
{
    http_put_metric_heading(page, "scrape_up", "gauge",
                            "Whether the last fetch of each of a target's profiles worked.");
    for (const struct scrape_row *row = rows.at; row < rows.at + rows.count; row++) {
        if (scrape_health_of(row) == SCRAPE_WAITING)
            continue;
        put_start(page, "scrape_up", &row->target);
        pdb_buf_printf(page, "} %d\n", scrape_health_of(row) == SCRAPE_UP);
    }
}

static void put_causes(struct pdb_buf *page, struct scrape_rows rows)
{
    http_put_metric_heading(page, "scrape_failing", "gauge",
                            "1 for each profile whose last fetch failed, with the cause.");
    for (const struct scrape_row *row = rows.at; row < rows.at + rows.count; row++) {
        for (size_t kind = 0; kind < SCRAPE_KINDS; kind++) {
            const struct scrape_outcome *last = &row->probes[kind].last;
            if (!last->fault)
                continue;
            put_start(page, "scrape_failing", &row->target);
            pdb_buf_printf(page, ",profile=\"%s\",cause=\"%s\"", scrape_kinds[kind].name,
                           last->fault);
            if (last->status)
                pdb_buf_printf(page, ",status=\"%ld\"", last->status);
            pdb_buf_text(page, "} 1\n");
        }
    }
}

static void put_totals(struct pdb_buf *page, const struct scrape_board *board)
{
    http_put_metric(page, "scrape_targets", "gauge", "Targets to scrape.", board->rows.count);
    http_put_metric(page, "scrapes_total", "counter", "Fetches of a profile.", board->scrapes);
    http_put_metric_heading(page, "scrape_failures_total", "counter", "Those that failed.");
    for (size_t i = 0; i < SCRAPE_FAULTS; i++)
        pdb_buf_printf(page, "profdb_scrape_failures_total{cause=\"%s\"} %zu\n", scrape_faults[i],
                       board->failures[i]);
    size_t bad_files = 0;
    for (size_t i = 0; i < board->files.count; i++)
        bad_files += board->files.at[i].trouble.status != PDB_OK;
    http_put_metric(page, "scrape_bad_files", "gauge",
                    "Files of targets, or of the token, that cannot be read now.", bad_files);
}

void scrape_put_metrics(struct pdb_buf *page, struct scrape_board *board)
{
    if (!board)
        return;
    struct pdb_arena *hold = pdb_arena_child(page->arena);
    scrape_board_hold(hold, board);
    put_totals(page, board);
    put_health(page, board->rows);
    put_causes(page, board->rows);
    pdb_arena_free(hold);
}
