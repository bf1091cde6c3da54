/* db/base/bytes.h: varints and fixed-width integers, written to a buffer and read within bounds. */
#ifndef PDB_BASE_BYTES_H
#define PDB_BASE_BYTES_H

#include <endian.h>

#include "db/base/str.h"

/* A read past the end gives zeros and sets `failed`, so a decoder checks once, when it is done. */
struct pdb_reader {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct pdb_reader pdb_reader_of(struct pdb_str bytes)
{
    const uint8_t *start = (const uint8_t *)(bytes.ptr ? bytes.ptr : "");
    return (struct pdb_reader){start, start + bytes.len, false};
}

static inline size_t pdb_reader_left(const struct pdb_reader *reader)
{
    return (size_t)(reader->end - reader->at);
}

static inline uint64_t pdb_zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t pdb_unzigzag(uint64_t code)
{
    return (int64_t)(code >> 1 ^ -(code & 1));
}

/* Little-endian, at any alignment. */
static inline uint64_t pdb_load64(const void *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return le64toh(value);
}

static inline uint32_t pdb_load32(const void *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return le32toh(value);
}

uint64_t pdb_read_long_varint(struct pdb_reader *reader);

/* Protobuf's form: seven bits a byte, low bits first, ten bytes at most. */
static inline uint64_t pdb_read_varint(struct pdb_reader *reader)
{
    if (reader->at < reader->end && *reader->at < 0x80)
        return *reader->at++;
    return pdb_read_long_varint(reader);
}

/* A zigzag varint. */
static inline int64_t pdb_read_signed(struct pdb_reader *reader)
{
    return pdb_unzigzag(pdb_read_varint(reader));
}

/* A varint that counts items of a byte or more, so no more than the bytes left. */
size_t pdb_read_count(struct pdb_reader *reader);
struct pdb_str pdb_read_bytes(struct pdb_reader *reader, uint64_t count);
/* A varint length and that many bytes. */
struct pdb_str pdb_read_str(struct pdb_reader *reader);
/* `width` bytes, up to 8, big-endian. */
uint64_t pdb_read_big(struct pdb_reader *reader, size_t width);

void pdb_put_varint(struct pdb_buf *buf, uint64_t value);
void pdb_put_signed(struct pdb_buf *buf, int64_t value);
void pdb_put_str(struct pdb_buf *buf, struct pdb_str str);
void pdb_put_big(struct pdb_buf *buf, uint64_t value, size_t width);

#endif
