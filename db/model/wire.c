#include "db/model/wire.h"

static void code_label(struct pdb_codec *codec, const char *key, struct pdb_label *label)
{
    pdb_code_array(codec, key, 0);
    pdb_code_text(codec, NULL, &label->name);
    pdb_code_text(codec, NULL, &label->value);
    pdb_code_end(codec);
}

void pdb_code_labels(struct pdb_codec *codec, const char *key, struct pdb_labels *labels)
{
    PDB_CODE_VEC(codec, key, *labels, code_label);
}

void pdb_code_type(struct pdb_codec *codec, const char *key, struct pdb_type *type)
{
    pdb_code_object(codec, key);
    pdb_code_text(codec, "family", &type->family);
    pdb_code_text(codec, "name", &type->name);
    pdb_code_text(codec, "unit", &type->unit);
    pdb_code_text(codec, "period_type", &type->period_type);
    pdb_code_text(codec, "period_unit", &type->period_unit);
    pdb_code_flag(codec, "gauge", &type->gauge);
    pdb_code_flag(codec, "fractional", &type->fractional);
    pdb_code_end(codec);
}

/* An array, since there is one for each node of a tree. */
void pdb_code_frame(struct pdb_codec *codec, const char *key, struct pdb_frame *frame)
{
    int64_t address = (int64_t)frame->address, line = frame->line, start = frame->start_line;
    int64_t offset = (int64_t)frame->offset, mapping_offset = (int64_t)frame->mapping_offset;
    pdb_code_array(codec, key, 0);
    pdb_code_repeating_text(codec, NULL, &frame->name);
    pdb_code_repeating_text(codec, NULL, &frame->file);
    pdb_code_repeating_text(codec, NULL, &frame->module);
    pdb_code_integer(codec, NULL, &address);
    pdb_code_integer(codec, NULL, &line);
    pdb_code_integer(codec, NULL, &start);
    pdb_code_flag(codec, NULL, &frame->inlined);
    pdb_code_repeating_text(codec, NULL, &frame->build_id);
    pdb_code_integer(codec, NULL, &offset);
    pdb_code_integer(codec, NULL, &mapping_offset);
    pdb_code_end(codec);
    frame->offset = (uint64_t)offset;
    frame->mapping_offset = (uint64_t)mapping_offset;
    frame->address = (uint64_t)address;
    frame->line = (int32_t)line;
    frame->start_line = (int32_t)start;
}
