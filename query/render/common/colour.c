#include "query/render/common/colour.h"

#include <math.h>

#include "db/base/hash.h"

struct ramp {
    uint32_t light, middle, dark;
};

static const struct palette {
    uint32_t same, came, went, moved;
    struct ramp grew, shrank;
} palettes[] = {
    [PDB_PALETTE_BLUE] = {0xffffff,
                          0xffac48,
                          0xb298f0,
                          0xfaeaaa,
                          {0xfde3de, 0xf47c6a, 0xb3161c},
                          {0xdeebfb, 0x6aa6ea, 0x17489e}},
    [PDB_PALETTE_GREEN] = {0xd5d8dc,
                           0xffac48,
                           0xb298f0,
                           0xfaeaaa,
                           {0xfbd5ce, 0xf47c6a, 0xb3161c},
                           {0xcfeed3, 0x62bf78, 0x14692e}},
};

static uint32_t blend(uint32_t from, uint32_t to, double part)
{
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double start = from >> shift & 0xff, end = to >> shift & 0xff;
        colour |= (uint32_t)lround(start + (end - start) * part) << shift;
    }
    return colour;
}

/* `part` runs from 0 to 1. */
static uint32_t along(const struct ramp *ramp, double part)
{
    return part < 0.5 ? blend(ramp->light, ramp->middle, 2 * part)
                      : blend(ramp->middle, ramp->dark, 2 * part - 1);
}

uint32_t pdb_change_colour(enum pdb_mark mark, double relative, enum pdb_palette palette)
{
    const struct palette *colours = &palettes[palette];
    /* The root spreads out the small changes, which are the common ones. */
    double part = sqrt(fmin(fabs(relative), 1));
    switch (mark) {
    case PDB_MARK_GREW:
        return along(&colours->grew, part);
    case PDB_MARK_SHRANK:
        return along(&colours->shrank, part);
    case PDB_MARK_NEW:
        return colours->came;
    case PDB_MARK_GONE:
        return colours->went;
    case PDB_MARK_MOVED:
        return colours->moved;
    default:
        return colours->same;
    }
}

uint32_t pdb_faint_colour(enum pdb_mark mark, enum pdb_palette palette)
{
    return blend(palettes[palette].same, pdb_change_colour(mark, 0, palette), 0.4);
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
    static const struct ramp warm = {0xf7cf5c, 0xf7a35c, 0xef7b68};
    double hue = (double)(pdb_hash(package_of(name), 0) % 256) / 255;
    double tint = (double)(pdb_hash(name, 1) % 256) / 255;
    return blend(along(&warm, hue), 0xffffff, 0.3 * tint);
}

bool pdb_colour_is_dark(uint32_t colour)
{
    return 299 * (colour >> 16) + 587 * (colour >> 8 & 0xff) + 114 * (colour & 0xff) < 128000;
}
