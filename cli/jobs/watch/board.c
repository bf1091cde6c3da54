#include "cli/jobs/watch/board.h"

#include "cli/http/server/metrics.h"
#include "cli/jobs/watch/message.h"
#include "db/text/json_write.h"

struct watch_view watch_publish(struct watch_board *board, struct watch_view view)
{
    pthread_mutex_lock(&board->lock);
    struct watch_view old = board->view;
    board->view = view;
    pthread_mutex_unlock(&board->lock);
    return old;
}

static void unlock(void *lock)
{
    pthread_mutex_unlock(lock);
}

/* Until the arena that it gives is freed. */
static struct pdb_arena *hold(struct pdb_arena *parent, struct watch_board *board)
{
    struct pdb_arena *arena = pdb_arena_child(parent);
    pthread_mutex_lock(&board->lock);
    pdb_arena_defer(arena, unlock, &board->lock);
    return arena;
}

static int by_cost(const void *a, const void *b, void *unused)
{
    const struct watch_finding *x = a, *y = b;
    (void)unused;
    int order = PDB_ORDER(y->cost_percent, x->cost_percent);
    return order ? order : pdb_str_compare(x->id, y->id);
}

static struct watch_findings open_findings(struct pdb_arena *arena, const struct watch_view *view)
{
    struct watch_findings open = {0};
    for (size_t i = 0; i < view->findings.count; i++)
        if (!view->findings.at[i].gone)
            PDB_PUSH(arena, open, view->findings.at[i]);
    pdb_sort(open.at, open.count, sizeof *open.at, by_cost, NULL);
    return open;
}

/* Two steps of one function are one series. */
static void put_costs(struct pdb_buf *page, struct pdb_arena *arena, struct watch_findings open)
{
    struct pdb_intern series = {0};
    double *costs = PDB_ARRAY(arena, double, open.count);
    for (size_t i = 0; i < open.count; i++) {
        struct pdb_buf name = {.arena = arena};
        pdb_buf_text(&name, "profdb_regression_cost_percent{");
        http_put_metric_label(&name, "service", open.at[i].service);
        http_put_metric_label(&name, "type", open.at[i].type);
        http_put_metric_label(&name, "kind", open.at[i].kind);
        http_put_metric_label(&name, "name", open.at[i].name);
        costs[pdb_intern(arena, &series, pdb_buf_view(&name))] += open.at[i].cost_percent;
    }
    http_put_metric_heading(page, "regression_cost_percent", "gauge",
                            "What an open finding adds to its service.");
    for (size_t i = 0; i < series.keys.count; i++)
        pdb_buf_printf(page, "%s} %g\n", series.keys.at[i].ptr, costs[i]);
}

static void put_deliveries(struct pdb_buf *page, const struct watch_board *board)
{
    http_put_metric_heading(page, "webhook_waiting", "gauge",
                            "Messages that a webhook has yet to accept.");
    for (size_t i = 0; i < board->webhooks.count; i++)
        pdb_buf_printf(page, "profdb_webhook_waiting{webhook=\"%zu\"} %zu\n", i + 1,
                       atomic_load(&board->webhooks.at[i].waiting));
    http_put_metric_heading(page, "webhook_failures_total", "counter", "Deliveries that failed.");
    for (size_t i = 0; i < board->webhooks.count; i++)
        pdb_buf_printf(page, "profdb_webhook_failures_total{webhook=\"%zu\"} %zu\n", i + 1,
                       atomic_load(&board->webhooks.at[i].failures));
}

void watch_put_metrics(struct pdb_buf *page, struct watch_board *board)
{
    if (!board)
        return;
    struct pdb_arena *held = hold(page->arena, board);
    put_costs(page, held, open_findings(held, &board->view));
    http_put_metric(page, "watch_services_due", "gauge",
                    "Services with profiles that have not been looked at.", board->view.due);
    pdb_arena_free(held);
    http_put_metric(page, "watch_looks_total", "counter", "Looks at one service.", board->looks);
    http_put_metric(page, "watch_failures_total", "counter",
                    "Looks, and counts of new profiles, that failed.", board->failures);
    put_deliveries(page, board);
}

void watch_put_findings(struct pdb_buf *json, struct watch_board *board)
{
    struct pdb_arena *held = board ? hold(json->arena, board) : NULL;
    struct watch_view view = board ? board->view : (struct watch_view){0};
    struct watch_findings open = open_findings(held, &view);
    const char *state = !board                       ? "off"
                        : board->failing             ? "failing"
                        : view.unseen || !view.arena ? "starting"
                                                     : "on";
    pdb_buf_printf(json, "{\"watching\":\"%s\",\"findings\":[", state);
    for (size_t i = 0; i < open.count; i++) {
        pdb_buf_text(json, i ? "," : "");
        watch_put_message(json, &open.at[i], false);
    }
    pdb_buf_text(json, "],\"warnings\":[");
    for (size_t i = 0; i < view.warnings.count; i++) {
        pdb_buf_text(json, i ? "," : "");
        pdb_put_json_string(json, view.warnings.at[i]);
    }
    pdb_buf_text(json, "]}\n");
    pdb_arena_free(held);
}
