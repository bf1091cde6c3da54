#include "db/model/function.h"

/* In place of a start line, which has 32 bits: a build id and an offset follow. */
#define HAS_BUILD (INT64_C(1) << 31)

void pdb_put_function(struct pdb_buf *buf, const struct pdb_frame *frame)
{
    if (frame->name.len || (!frame->build_id.len && !frame->offset)) {
        pdb_put_symbol(buf, frame);
        return;
    }
    pdb_put_str(buf, frame->name);
    pdb_put_str(buf, frame->file);
    pdb_put_str(buf, frame->module);
    pdb_put_varint(buf, frame->address);
    pdb_put_signed(buf, HAS_BUILD);
    pdb_put_str(buf, frame->build_id);
    pdb_put_varint(buf, frame->offset);
    pdb_put_varint(buf, frame->mapping_offset);
}

struct pdb_frame pdb_read_function(struct pdb_reader *in)
{
    struct pdb_frame frame = {.name = pdb_read_str(in)};
    frame.file = pdb_read_str(in);
    frame.module = pdb_read_str(in);
    frame.address = pdb_read_varint(in);
    int64_t start_line = pdb_read_signed(in);
    if (start_line != HAS_BUILD) {
        frame.start_line = (int32_t)start_line;
        return frame;
    }
    frame.build_id = pdb_read_str(in);
    frame.offset = pdb_read_varint(in);
    frame.mapping_offset = pdb_read_varint(in);
    return frame;
}

struct pdb_hash128 pdb_hash_function(struct pdb_buf *scratch, const struct pdb_frame *frame)
{
    scratch->len = 0;
    pdb_put_function(scratch, frame);
    return pdb_hash128(pdb_buf_view(scratch), 0);
}

struct pdb_frame pdb_frame_copy(struct pdb_arena *arena, struct pdb_frame frame)
{
    frame.name = pdb_str_copy(arena, frame.name);
    frame.file = pdb_str_copy(arena, frame.file);
    frame.module = pdb_str_copy(arena, frame.module);
    frame.build_id = pdb_str_copy(arena, frame.build_id);
    return frame;
}
