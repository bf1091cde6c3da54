#include "db/text/nearest.h"

enum { LONGEST = 96 }; /* names are compared this far */

static bool same_letter(char a, char b)
{
    char lower = (char)(a | 0x20);
    return a == b || (lower >= 'a' && lower <= 'z' && lower == (b | 0x20));
}

static size_t edit_distance(struct pdb_str a, struct pdb_str b)
{
    size_t rows[3][LONGEST + 1] = {{0}};
    a.len = PDB_MIN(a.len, LONGEST);
    b.len = PDB_MIN(b.len, LONGEST);
    for (size_t j = 0; j <= b.len; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.len; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b.len; j++) {
            size_t best = above[j - 1] + !same_letter(a.ptr[i - 1], b.ptr[j - 1]);
            best = PDB_MIN(best, PDB_MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a.ptr[i - 1] == b.ptr[j - 2] && a.ptr[i - 2] == b.ptr[j - 1])
                best = PDB_MIN(best, two_above[j - 2] + 1);
            row[j] = best;
        }
    }
    return rows[a.len % 3][b.len];
}

void pdb_nearest_offer(struct pdb_nearest *nearest, struct pdb_str name)
{
    size_t distance = edit_distance(nearest->word, name);
    if (!nearest->best.len || distance < nearest->distance) {
        nearest->best = name;
        nearest->distance = distance;
    }
}

bool pdb_nearest_is_close(const struct pdb_nearest *nearest)
{
    return nearest->best.len && nearest->distance <= 1 + nearest->word.len / 4;
}
