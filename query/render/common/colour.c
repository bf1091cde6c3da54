#include "query/render/common/colour.h"

#include <math.h>

#include "db/base/hash.h"

/* The pages read the same rows, from colours.json, and page/colour.js blends them alike. */
static const struct {
    const char *name;
    uint8_t light[3], dark[3];
} colours[] =
#include "query/render/common/colours.inc"
    ;

static uint32_t colour_named(const char *name)
{
    size_t i = 0;
    while (strcmp(colours[i].name, name) != 0)
        i++;
    const uint8_t *rgb = colours[i].light;
    return (uint32_t)(rgb[0] << 16 | rgb[1] << 8 | rgb[2]);
}

static uint32_t blend(uint32_t from, uint32_t to, double part)
{
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double start = from >> shift & 0xff, end = to >> shift & 0xff;
        colour |= (uint32_t)lround(start + (end - start) * part) << shift;
    }
    return colour;
}

static uint32_t neutral(enum pdb_palette palette)
{
    return colour_named(palette == PDB_PALETTE_GREEN ? "grey" : "white");
}

uint32_t pdb_change_colour(enum pdb_mark mark, double relative, enum pdb_palette palette)
{
    /* The power spreads out the small changes, which are the common ones. */
    double part = 0.1 + 0.9 * pow(fmin(fabs(log2(1 + relative)), 1), 0.7);
    switch (mark) {
    case PDB_MARK_GREW:
        return blend(neutral(palette), colour_named("red"), part);
    case PDB_MARK_SHRANK:
        return blend(neutral(palette),
                     colour_named(palette == PDB_PALETTE_GREEN ? "green" : "blue"), part);
    case PDB_MARK_NEW:
        return colour_named("only in new");
    case PDB_MARK_GONE:
        return colour_named("only in baseline");
    case PDB_MARK_MOVED:
        return colour_named("moved");
    default:
        return neutral(palette);
    }
}

uint32_t pdb_faint_colour(enum pdb_mark mark, enum pdb_palette palette)
{
    return blend(neutral(palette), pdb_change_colour(mark, 0, palette), 0.4);
}

uint32_t pdb_plain_colour(void)
{
    return colour_named("grey");
}

static struct pdb_str package_of(struct pdb_str name)
{
    size_t end = 0;
    while (end < name.len && !memchr("./:(<_ ", name.ptr[end], 7))
        end++;
    return pdb_str_slice(name, 0, end);
}

uint32_t pdb_name_colour(struct pdb_str name)
{
    double hue = (double)(pdb_hash(package_of(name), 0) % 256) / 255;
    double tint = (double)(pdb_hash(name, 1) % 256) / 255;
    uint32_t warm = blend(colour_named("warm red"), colour_named("warm yellow"), hue);
    return blend(warm, colour_named("warm tint"), tint / 4);
}

bool pdb_colour_is_dark(uint32_t colour)
{
    return 299 * (colour >> 16) + 587 * (colour >> 8 & 0xff) + 114 * (colour & 0xff) <= 140000;
}
