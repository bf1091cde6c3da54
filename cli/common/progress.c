#include "cli/common/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/common/io.h"

enum { BAR_CELLS = 20 };
#define REDRAW_TIME (100 * PDB_MILLISECOND)

struct cli_progress cli_progress_start(const char *noun)
{
    int64_t now = pdb_monotonic();
    return (struct cli_progress){.noun = noun,
                                 .enabled = cli_is_smart_terminal(STDERR_FILENO),
                                 .started = now,
                                 .drawn = now};
}

void cli_progress_show(struct cli_progress *bar, size_t done, size_t total, double fraction)
{
    int64_t now = pdb_monotonic();
    if (!bar->enabled || now - bar->drawn < REDRAW_TIME || !(fraction > 0))
        return;
    fraction = PDB_MIN(fraction, 1);
    double seconds = (double)(now - bar->started) / PDB_SECOND, rate = (double)done / seconds;
    long left = (long)PDB_MIN(seconds * (1 - fraction) / fraction + 0.5, 1e6);
    char cells[BAR_CELLS + 1] = {0}, line[160];
    memset(cells, '-', BAR_CELLS);
    memset(cells, '#', (size_t)(fraction * BAR_CELLS));
    snprintf(line, sizeof line, "[%s] %3d%%  %zu/%zu %s  %.*f/%s  %ld:%02ld left", cells,
             (int)(fraction * 100), done, total, bar->noun, rate >= 1 && rate < 10,
             rate < 1 ? rate * 60 : rate, rate < 1 ? "min" : "s", left / 60, left % 60);
    /* A line that wrapped could not be erased. */
    fprintf(stderr, "\r%.*s\x1b[K", (int)cli_terminal_width(STDERR_FILENO) - 1, line);
    bar->visible = true;
    bar->drawn = now;
}

void cli_progress_clear(struct cli_progress *bar)
{
    if (bar->visible)
        fputs("\r\x1b[K", stderr);
    bar->visible = false;
}
