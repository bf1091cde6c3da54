/* db/formats/otlp/message.h: the fields of a message that has passed otlp_check(). */
#ifndef PDB_FORMATS_OTLP_MESSAGE_H
#define PDB_FORMATS_OTLP_MESSAGE_H

#include "db/formats/otlp/schema.h"

/* By field, the last value of each. `bytes` has a NULL `ptr` for one that is not there. */
struct otlp_message {
    uint64_t number[OTLP_FIELDS];
    struct pdb_str bytes[OTLP_FIELDS];
};

static inline struct otlp_message otlp_message_of(struct pdb_str bytes)
{
    struct otlp_message message = {0};
    struct pdb_reader reader = pdb_reader_of(bytes);
    for (struct pdb_wire_field field; pdb_next_field(&reader, &field);) {
        if (field.number >= OTLP_FIELDS)
            continue;
        message.bytes[field.number] = field.bytes;
        message.number[field.number] =
            field.wire == PDB_WIRE_64 ? pdb_load64(field.bytes.ptr) : field.value;
    }
    return message;
}

/* The values of a repeated field. */
struct otlp_items {
    struct pdb_reader fields, packed;
    unsigned number;
    struct pdb_str bytes; /* of the one just taken */
    uint64_t value;       /* likewise */
};

static inline struct otlp_items otlp_items_of(struct pdb_str message, unsigned number)
{
    return (struct otlp_items){.fields = pdb_reader_of(message), .number = number};
}

/* Takes a message, a string or a packed run. */
static inline bool otlp_next(struct otlp_items *items)
{
    for (struct pdb_wire_field field; pdb_next_field(&items->fields, &field);) {
        items->bytes = field.bytes;
        if (field.number == items->number)
            return true;
    }
    return false;
}

static inline bool otlp_next_varint(struct otlp_items *items)
{
    while (items->packed.at == items->packed.end) {
        if (!otlp_next(items))
            return false;
        items->packed = pdb_reader_of(items->bytes);
    }
    items->value = pdb_read_varint(&items->packed);
    return true;
}

#endif
