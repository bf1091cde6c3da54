#include "db/model/id.h"

#include "db/base/bytes.h"

struct pdb_str pdb_id_digits(char digits[PDB_ID_DIGITS], struct pdb_id id)
{
    for (size_t i = 0; i < PDB_ID_DIGITS; i++)
        digits[i] = "0123456789abcdef"[id.bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return (struct pdb_str){digits, PDB_ID_DIGITS};
}

struct pdb_str pdb_id_text(struct pdb_arena *arena, struct pdb_id id)
{
    return pdb_id_digits(pdb_alloc(arena, PDB_ID_DIGITS + 1, 1), id);
}

void pdb_put_symbol(struct pdb_buf *buf, const struct pdb_frame *frame)
{
    pdb_put_str(buf, frame->name);
    pdb_put_str(buf, frame->file);
    pdb_put_str(buf, frame->module);
    pdb_put_varint(buf, frame->name.len ? 0 : frame->address);
    pdb_put_signed(buf, frame->start_line);
}

struct pdb_hash128 pdb_hash_symbol(struct pdb_buf *scratch, const struct pdb_frame *frame)
{
    scratch->len = 0;
    pdb_put_symbol(scratch, frame);
    return pdb_hash128(pdb_buf_view(scratch), 0);
}
