#include "db/base/bytes.h"

static uint64_t give_up(struct pdb_reader *reader)
{
    reader->at = reader->end;
    reader->failed = true;
    return 0;
}

uint64_t pdb_read_long_varint(struct pdb_reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
        uint8_t byte = *reader->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return give_up(reader);
}

int64_t pdb_read_signed(struct pdb_reader *reader)
{
    return pdb_unzigzag(pdb_read_varint(reader));
}

size_t pdb_read_count(struct pdb_reader *reader)
{
    uint64_t count = pdb_read_varint(reader);
    return count <= pdb_reader_left(reader) ? count : give_up(reader);
}

struct pdb_str pdb_read_bytes(struct pdb_reader *reader, uint64_t count)
{
    if (count > pdb_reader_left(reader))
        count = give_up(reader);
    struct pdb_str bytes = {(const char *)reader->at, count};
    reader->at += count;
    return bytes;
}

struct pdb_str pdb_read_str(struct pdb_reader *reader)
{
    return pdb_read_bytes(reader, pdb_read_varint(reader));
}

uint64_t pdb_read_big(struct pdb_reader *reader, size_t width)
{
    struct pdb_str bytes = pdb_read_bytes(reader, width);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.len; i++)
        value = value << 8 | (uint8_t)bytes.ptr[i];
    return value;
}

void pdb_put_varint(struct pdb_buf *buf, uint64_t value)
{
    uint8_t bytes[10];
    size_t count = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[count++] = (uint8_t)(value | 0x80);
    bytes[count++] = (uint8_t)value;
    pdb_buf_add(buf, bytes, count);
}

void pdb_put_signed(struct pdb_buf *buf, int64_t value)
{
    pdb_put_varint(buf, pdb_zigzag(value));
}

void pdb_put_str(struct pdb_buf *buf, struct pdb_str str)
{
    pdb_put_varint(buf, str.len);
    pdb_buf_str(buf, str);
}

void pdb_put_big(struct pdb_buf *buf, uint64_t value, size_t width)
{
    uint64_t big = htobe64(value);
    pdb_buf_add(buf, (const char *)&big + sizeof big - width, width);
}
