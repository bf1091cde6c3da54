/* db/formats/protobuf.h: the protocol buffer wire format, as far as pprof uses it. */
#ifndef PDB_FORMATS_PROTOBUF_H
#define PDB_FORMATS_PROTOBUF_H

#include "db/base/bytes.h"

enum pdb_wire { PDB_WIRE_VARINT = 0, PDB_WIRE_64 = 1, PDB_WIRE_BYTES = 2, PDB_WIRE_32 = 5 };

struct pdb_field {
    uint64_t number;
    enum pdb_wire wire;
    uint64_t value;       /* 0 unless it is a varint */
    struct pdb_str bytes; /* the value's encoding: a varint reads as a packed list of one */
};

/* Ids and string indexes mostly take one or two bytes, in no order that a branch could learn. */
static inline uint64_t pdb_read_short_varint(struct pdb_reader *reader)
{
    const uint8_t *at = reader->at;
    if (reader->end - at < 2 || (at[0] & at[1] & 0x80))
        return pdb_read_varint(reader);
    uint64_t second = at[0] >> 7;
    reader->at += 1 + second;
    return (at[0] & 0x7fU) | ((uint64_t)at[1] << 7 & -second);
}

/* False at the end of the message, or with `reader->failed` set if it is malformed. */
static inline bool pdb_next_field(struct pdb_reader *reader, struct pdb_field *field)
{
    if (reader->at == reader->end || reader->failed)
        return false;
    uint64_t tag = pdb_read_varint(reader), size = 0;
    const uint8_t *start = reader->at;
    *field = (struct pdb_field){.number = tag >> 3, .wire = (enum pdb_wire)(tag & 7)};
    if (field->wire == PDB_WIRE_VARINT) {
        field->value = pdb_read_short_varint(reader);
    } else if (field->wire == PDB_WIRE_BYTES) {
        size = pdb_read_varint(reader);
        start = reader->at;
    } else if (field->wire == PDB_WIRE_64 || field->wire == PDB_WIRE_32) {
        size = field->wire == PDB_WIRE_64 ? 8 : 4;
    } else {
        reader->failed = true;
    }
    if (reader->failed || !field->number || size > pdb_reader_left(reader)) {
        reader->failed = true;
        return false;
    }
    reader->at += size;
    field->bytes = (struct pdb_str){(const char *)start, (size_t)(reader->at - start)};
    return true;
}

/* A zero is left out, as its absence means the same. */
static inline void pdb_put_number_field(struct pdb_buf *out, unsigned number, uint64_t value)
{
    if (!value)
        return;
    pdb_put_varint(out, number << 3 | PDB_WIRE_VARINT);
    pdb_put_varint(out, value);
}

static inline void pdb_put_bytes_field(struct pdb_buf *out, unsigned number, struct pdb_str bytes)
{
    pdb_put_varint(out, number << 3 | PDB_WIRE_BYTES);
    pdb_put_str(out, bytes);
}

#endif
