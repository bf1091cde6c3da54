/* The pieces of markup that frames and the legend share. */
#include <math.h>

#include "db/text/json_write.h"
#include "query/render/picture/svg.h"

enum { THINNEST_STRIPED = 3 };

void pdb_svg_attribute(struct pdb_buf *out, const char *name, double value)
{
    pdb_buf_printf(out, " %s=\"", name);
    pdb_put_json_number(out, round(value * 100) / 100);
    pdb_buf_char(out, '"');
}

void pdb_svg_stripes(struct pdb_buf *out, enum pdb_mark mark, double x, double y, double width,
                     double height)
{
    if ((mark != PDB_MARK_NEW && mark != PDB_MARK_GONE) || width < THINNEST_STRIPED)
        return;
    pdb_buf_text(out, "<rect");
    pdb_svg_attribute(out, "x", x);
    pdb_svg_attribute(out, "y", y);
    pdb_svg_attribute(out, "width", width);
    pdb_svg_attribute(out, "height", height);
    pdb_buf_printf(out, " rx=\"2\" fill=\"url(#%s)\"/>", mark == PDB_MARK_NEW ? "new" : "gone");
}
