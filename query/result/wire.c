#include "query/result/wire.h"

#include "db/model/wire.h"

static void code_name(struct pdb_codec *codec, const char *key, const char **name)
{
    struct pdb_str text = pdb_str_of(*name);
    pdb_code_text(codec, key, &text);
    *name = text.ptr;
}

/* `items` for a writer, and room for so many for a reader. */
static void *room(struct pdb_codec *codec, const void *items, size_t count, size_t size)
{
    return pdb_codec_arena(codec) ? pdb_alloc(pdb_codec_arena(codec), count, size) : (void *)items;
}

static void code_number(struct pdb_codec *codec, const char *key, bool real, union pdb_cell *cell)
{
    if (real)
        pdb_code_real(codec, key, &cell->real);
    else
        pdb_code_integer(codec, key, &cell->integer);
}

static void code_set(struct pdb_codec *codec, struct pdb_set *set)
{
    pdb_code_object(codec, NULL);
    pdb_code_text(codec, "selector", &set->selector);
    pdb_code_integer(codec, "from", &set->from);
    pdb_code_integer(codec, "to", &set->to);
    pdb_code_count(codec, "profiles", &set->profiles);
    pdb_code_flag(codec, "has_total", &set->has_total);
    pdb_code_flag(codec, "real", &set->total.real);
    code_number(codec, "total", set->total.real, &set->total.value);
    if (pdb_code_present(codec, "origins", set->origins)) {
        set->origins = room(codec, set->origins, 1, sizeof *set->origins);
        pdb_code_object(codec, "origins");
        for (size_t i = 0; i < PDB_ORIGIN_LABELS; i++)
            pdb_code_texts(codec, pdb_origin_labels[i], &set->origins->values[i]);
        pdb_code_end(codec);
    }
    pdb_code_end(codec);
}

static void code_sets(struct pdb_codec *codec, struct pdb_set *sets)
{
    pdb_code_array(codec, "sets", PDB_SIDES);
    for (size_t side = 0; side < PDB_SIDES; side++)
        code_set(codec, &sets[side]);
    pdb_code_end(codec);
}

static void code_check(struct pdb_codec *codec, const char *key, struct pdb_check *check)
{
    pdb_code_object(codec, key);
    code_name(codec, "name", &check->name);
    PDB_CODE_ENUM(codec, "status", "ok warn fail waived unknown", &check->status);
    pdb_code_text(codec, "detail", &check->detail);
    pdb_code_text(codec, "fix", &check->fix);
    pdb_code_text(codec, "stage", &check->stage);
    pdb_code_end(codec);
}

static void code_trust(struct pdb_codec *codec, struct pdb_trust *trust)
{
    pdb_code_object(codec, "trust");
    PDB_CODE_ENUM(codec, "verdict",
                  "none unchanged mixed improved regressed inconclusive mismatch comparison",
                  &trust->verdict);
    pdb_code_text(codec, "summary", &trust->summary);
    pdb_code_text(codec, "next", &trust->next);
    pdb_code_text(codec, "compared", &trust->compared);
    pdb_code_real(codec, "detectable_percent", &trust->detectable_percent);
    pdb_code_real(codec, "ruled_out_percent", &trust->ruled_out_percent);
    pdb_code_text(codec, "scale_mode", &trust->scale_mode);
    pdb_code_real(codec, "factor", &trust->factor);
    pdb_code_text(codec, "basis", &trust->basis);
    pdb_code_real(codec, "relative", &trust->relative);
    pdb_code_real(codec, "low", &trust->low);
    pdb_code_real(codec, "high", &trust->high);
    pdb_code_text(codec, "replicate_unit", &trust->replicate_unit);
    pdb_code_count(codec, "baseline_replicates", &trust->replicates[PDB_BASELINE]);
    pdb_code_count(codec, "new_replicates", &trust->replicates[PDB_NEW]);
    PDB_CODE_VEC(codec, "checks", trust->checks, code_check);
    pdb_code_end(codec);
}

static void code_part(struct pdb_codec *codec, const char *key, struct pdb_part *part)
{
    pdb_code_object(codec, key);
    pdb_code_text(codec, "value", &part->value);
    code_sets(codec, part->sets);
    code_trust(codec, &part->trust);
    pdb_code_end(codec);
}

static void code_step(struct pdb_codec *codec, const char *key, struct pdb_step *step)
{
    pdb_code_object(codec, key);
    code_name(codec, "name", &step->name);
    pdb_code_integer(codec, "elapsed", &step->elapsed);
    pdb_code_text(codec, "detail", &step->detail);
    pdb_code_end(codec);
}

/* Gives the cell as it was read, or as it was. */
static union pdb_cell code_cell(struct pdb_codec *codec, const struct pdb_field *field,
                                union pdb_cell cell)
{
    if (field->kind == PDB_FIELD_TEXT) {
        if (!pdb_code_present(codec, NULL, cell.text))
            return cell;
        struct pdb_str *text = room(codec, cell.text, 1, sizeof *text);
        pdb_code_repeating_text(codec, NULL, text);
        cell.text = text;
    } else if (field->kind == PDB_FIELD_LABELS) {
        if (!pdb_code_present(codec, NULL, cell.labels))
            return cell;
        struct pdb_labels *labels = room(codec, cell.labels, 1, sizeof *labels);
        pdb_code_labels(codec, NULL, labels);
        cell.labels = labels;
    } else {
        code_number(codec, NULL, field->real, &cell);
    }
    return cell;
}

/* Gives the number of cells. */
static size_t code_field(struct pdb_codec *codec, size_t rows, struct pdb_field *field)
{
    pdb_code_object(codec, NULL);
    pdb_code_text(codec, "name", &field->name);
    PDB_CODE_ENUM(codec, "kind", "text labels flag time duration number amount rate percent ratio",
                  &field->kind);
    pdb_code_flag(codec, "real", &field->real);
    pdb_code_flag(codec, "is_label", &field->is_label);
    size_t count = pdb_code_array(codec, "cells", rows);
    pdb_code_require(codec, "cells", count == rows);
    field->cells = room(codec, field->cells, count, sizeof *field->cells);
    for (size_t row = 0; row < count; row++)
        field->cells[row] = code_cell(codec, field, field->cells[row]);
    pdb_code_end(codec);
    pdb_code_end(codec);
    return count;
}

static void code_rows(struct pdb_codec *codec, struct pdb_result *result)
{
    pdb_code_count(codec, "rows", &result->rows);
    pdb_code_count(codec, "rows_cut", &result->rows_cut);
    size_t count = pdb_code_array(codec, "fields", result->fields.count);
    result->fields.at = room(codec, result->fields.at, count, sizeof *result->fields.at);
    result->fields.count = result->fields.capacity = count;
    for (size_t i = 0; i < count; i++)
        if (code_field(codec, result->rows, &result->fields.at[i]) != result->rows)
            result->rows = 0;
    pdb_code_end(codec);

    if (!pdb_code_present(codec, "frames", result->frames))
        return;
    pdb_code_labels(codec, "builds", &result->builds);
    count = pdb_code_array(codec, "frames", result->rows);
    pdb_code_require(codec, "frames", count == result->rows);
    result->frames = room(codec, result->frames, count, sizeof *result->frames);
    for (size_t row = 0; row < count; row++)
        pdb_code_frame(codec, NULL, &result->frames[row]);
    pdb_code_end(codec);
}

/* Renderers index by depth. */
static bool is_in_preorder(const struct pdb_result *tree)
{
    const struct pdb_field *depth = pdb_result_field(tree, "depth");
    int64_t deepest = 0;
    for (size_t row = 0; row < tree->rows; row++) {
        if (!depth || depth->cells[row].integer < 0 || depth->cells[row].integer > deepest)
            return false;
        deepest = depth->cells[row].integer + 1;
    }
    return true;
}

/* All but `table`. */
static void code_members(struct pdb_codec *codec, struct pdb_result *result)
{
    PDB_CODE_ENUM(codec, "view",
                  "default top tree callers callees lines sum series changes profiles types "
                  "labels values unnamed regressions source commits",
                  &result->view);
    pdb_code_text(codec, "statement", &result->statement);
    pdb_code_type(codec, "type", &result->type);
    pdb_code_integer(codec, "period", &result->period);
    pdb_code_flag(codec, "diff", &result->diff);
    pdb_code_flag(codec, "by_total", &result->by_total);
    pdb_code_flag(codec, "refused", &result->refused);
    code_sets(codec, result->sets);
    code_trust(codec, &result->trust);
    pdb_code_text(codec, "each", &result->each);
    PDB_CODE_VEC(codec, "parts", result->parts, code_part);
    pdb_code_integer(codec, "step", &result->step);
    code_rows(codec, result);
    pdb_code_require(codec, "depth", result->view != PDB_VIEW_TREE || is_in_preorder(result));
    pdb_code_texts(codec, "warnings", &result->warnings);
    PDB_CODE_VEC(codec, "steps", result->steps, code_step);
}

void pdb_code_result(struct pdb_codec *codec, const char *key, struct pdb_result *result)
{
    pdb_code_object(codec, key);
    code_members(codec, result);
    if (pdb_code_present(codec, "table", result->table)) {
        result->table = room(codec, result->table, 1, sizeof *result->table);
        pdb_code_object(codec, "table");
        code_members(codec, result->table);
        pdb_code_end(codec);
    }
    pdb_code_end(codec);
}

void pdb_code_shape(struct pdb_codec *codec, const char *key, enum pdb_shape *shape)
{
    PDB_CODE_ENUM(codec, key, "data text picture page stacks raw", shape);
}
