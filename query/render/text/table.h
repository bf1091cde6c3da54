/* query/render/text/table.h: a result's rows as people read them, for text and Markdown. */
#ifndef PDB_QUERY_RENDER_TEXT_TABLE_H
#define PDB_QUERY_RENDER_TEXT_TABLE_H

#include "query/render/common/renderers.h"
#include "query/render/common/rows.h"

struct pdb_table_cell {
    struct pdb_str text;   /* printable */
    struct pdb_str indent; /* in front of a tree's name */
    enum pdb_mark mark;
};

struct pdb_table_column {
    struct pdb_str heading;
    bool numeric;
    bool is_name; /* the text came from a profile or a user */
    bool cuttable;
    int spare; /* a narrow terminal drops the highest first, and never 0 */
    struct pdb_table_cell *cells;
};

struct pdb_table {
    size_t rows;
    PDB_VEC(struct pdb_table_column) columns;
};

struct pdb_table pdb_table_of(struct pdb_arena *arena, const struct pdb_result *result,
                              const struct pdb_render_options *options);

/* Gives the table of a `tree` its indents and bars, and puts the largest siblings first.
 * The names are its last column. */
void pdb_table_make_tree(struct pdb_arena *arena, struct pdb_table *table,
                         const struct pdb_outline *outline, size_t width);

/* Appends the table in aligned columns. */
void pdb_put_table(struct pdb_buf *out, const struct pdb_table *table,
                   const struct pdb_render_options *options);

/* Appends `text` in the terminal style that the SGR parameters `style` give, if colour is on. */
void pdb_put_styled(struct pdb_buf *out, struct pdb_str text, const char *style,
                    const struct pdb_render_options *options);
void pdb_put_repeated(struct pdb_buf *out, const char *text, size_t count);

/* Appends the rows of `source` as a listing, in which every line starts with figures or blanks. */
void pdb_put_listing(struct pdb_buf *out, const struct pdb_result *result,
                     const struct pdb_render_options *options);

/* Appends a chart of a `series`. */
void pdb_put_chart(struct pdb_buf *out, const struct pdb_result *result,
                   const struct pdb_render_options *options);

#endif
