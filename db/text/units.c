#include "db/text/units.h"

#include <math.h>
#include <stdio.h>

enum { MAX_DECIMALS = 9 };

/* A multiple of a unit, and the sizes from which it is used alone and in a table. The pages
 * read the same rows, from units.json. */
struct multiple {
    const char *unit, *symbol;
    double size, alone_from, table_from;
};

static const struct multiple multiples[] =
#include "db/text/units.inc"
    ;

static struct pdb_display_unit multiple_for(struct pdb_str unit, double value, bool table)
{
    struct pdb_display_unit found = {"", 1, 0};
    for (const struct multiple *at = multiples; at < multiples + PDB_COUNT(multiples); at++)
        if (pdb_str_is(unit, at->unit) && fabs(value) >= (table ? at->table_from : at->alone_from))
            found = (struct pdb_display_unit){at->symbol, at->size, 0};
    return found;
}

static int decimals_for(double value, int digits)
{
    if (value == 0 || !isfinite(value))
        return 0;
    int decimals = digits - 1 - (int)floor(log10(fabs(value)));
    return PDB_MAX(0, PDB_MIN(decimals, MAX_DECIMALS));
}

void pdb_put_grouped(struct pdb_buf *buf, double value, int decimals)
{
    char text[400]; /* the largest double has 309 digits */
    snprintf(text, sizeof text, "%.*f", PDB_MIN(decimals, MAX_DECIMALS), fabs(value));
    if (value < 0 && strpbrk(text, "123456789"))
        pdb_buf_char(buf, '-');
    size_t whole = strspn(text, "0123456789");
    for (size_t i = 0; i < whole; i++) {
        if (i && (whole - i) % 3 == 0)
            pdb_buf_char(buf, ',');
        pdb_buf_char(buf, text[i]);
    }
    pdb_buf_text(buf, text + whole);
}

struct pdb_str pdb_count_text(struct pdb_arena *arena, uint64_t count)
{
    struct pdb_buf buf = {.arena = arena};
    pdb_put_grouped(&buf, (double)count, 0);
    return pdb_buf_view(&buf);
}

struct pdb_str pdb_plural(struct pdb_arena *arena, uint64_t count, const char *noun)
{
    const char *ending = pdb_str_ends(pdb_str_of(noun), "ch") ? "es" : "s";
    return pdb_format(arena, "%s %s%s", pdb_count_text(arena, count).ptr, noun,
                      count == 1 ? "" : ending);
}

static void put_trimmed(struct pdb_buf *buf, double value, int decimals)
{
    while (decimals && fmod(round(value * pow(10, decimals)), 10) == 0)
        decimals--;
    pdb_put_grouped(buf, value, decimals);
}

void pdb_put_amount(struct pdb_buf *buf, double value, struct pdb_str unit)
{
    struct pdb_display_unit multiple = multiple_for(unit, value, false);
    put_trimmed(buf, value / multiple.size, decimals_for(value / multiple.size, 3));
    if (*multiple.symbol) {
        pdb_buf_printf(buf, " %s", multiple.symbol);
    } else if (unit.len && !pdb_str_is(unit, "count") && !pdb_str_is(unit, "none")) {
        pdb_buf_char(buf, ' ');
        pdb_buf_str(buf, unit);
    }
}

struct pdb_str pdb_amount_text(struct pdb_arena *arena, double value, struct pdb_str unit)
{
    struct pdb_buf buf = {.arena = arena};
    pdb_put_amount(&buf, value, unit);
    return pdb_buf_view(&buf);
}

struct pdb_display_unit pdb_display_unit(struct pdb_str unit, double largest)
{
    struct pdb_display_unit multiple = multiple_for(unit, largest, true);
    multiple.decimals = decimals_for(largest / multiple.size, 4);
    return multiple;
}

void pdb_put_in_unit(struct pdb_buf *buf, double value, const struct pdb_display_unit *unit)
{
    value /= unit->size;
    if (value != 0 && fabs(value) * pow(10, unit->decimals) < 1)
        put_trimmed(buf, value, decimals_for(value, 1));
    else
        pdb_put_grouped(buf, value, unit->decimals);
    if (*unit->symbol)
        pdb_buf_printf(buf, " %s", unit->symbol);
}
