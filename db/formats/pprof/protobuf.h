/* db/formats/pprof/protobuf.h: the protocol buffer wire format, as far as pprof uses it. */
#ifndef PDB_FORMATS_PPROF_PROTOBUF_H
#define PDB_FORMATS_PPROF_PROTOBUF_H

#include "db/base/bytes.h"

enum pdb_wire { PDB_WIRE_VARINT = 0, PDB_WIRE_64 = 1, PDB_WIRE_BYTES = 2, PDB_WIRE_32 = 5 };

struct pdb_wire_field {
    uint64_t number;
    enum pdb_wire wire;
    uint64_t value;       /* 0 unless it is a varint */
    struct pdb_str bytes; /* the value's encoding: a varint reads as a packed list of one */
};

/* Gives what follows the varint, or NULL if it is malformed. Unlike pdb_read_varint(), it lets the
 * position stay in a register, and takes the two bytes of most ids without a call. */
static inline const uint8_t *pdb_take_varint(const uint8_t *at, const uint8_t *end, uint64_t *value)
{
    if (at < end && at[0] < 0x80) {
        *value = at[0];
        return at + 1;
    }
    if (end - at >= 2 && at[1] < 0x80) {
        *value = (at[0] & 0x7fU) | (uint64_t)at[1] << 7;
        return at + 2;
    }
    struct pdb_reader reader = {at, end, false};
    *value = pdb_read_long_varint(&reader);
    return reader.failed ? NULL : reader.at;
}

/* False at the end of the message, or with `reader->failed` set if it is malformed. */
static inline __attribute__((always_inline)) bool pdb_next_field(struct pdb_reader *reader,
                                                                 struct pdb_wire_field *field)
{
    const uint8_t *end = reader->end;
    uint64_t tag, size = 0;
    if (reader->at == end)
        return false;
    const uint8_t *start = pdb_take_varint(reader->at, end, &tag), *at = start;
    *field = (struct pdb_wire_field){.number = tag >> 3, .wire = (enum pdb_wire)(tag & 7)};
    if (at && field->wire == PDB_WIRE_VARINT)
        at = pdb_take_varint(at, end, &field->value);
    else if (at && field->wire == PDB_WIRE_BYTES)
        start = at = pdb_take_varint(at, end, &size);
    else if (field->wire == PDB_WIRE_64 || field->wire == PDB_WIRE_32)
        size = field->wire == PDB_WIRE_64 ? 8 : 4;
    else
        at = NULL;
    if (!at || !field->number || size > (size_t)(end - at)) {
        reader->failed = true;
        return false;
    }
    reader->at = at + size;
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
