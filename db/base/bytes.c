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
    const uint8_t *at = reader->at, *end = reader->end;
    for (unsigned shift = 0; shift < 64 && at < end; shift += 7) {
        uint8_t byte = *at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            reader->at = at;
            return value;
        }
    }
    return give_up(reader);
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
    if (bytes.len == sizeof value)
        return __builtin_bswap64(pdb_load64(bytes.ptr));
    for (size_t i = 0; i < bytes.len; i++)
        value = value << 8 | (uint8_t)bytes.ptr[i];
    return value;
}

enum { LONGEST_VARINT = 10 };

static char *write_varint(char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    return at;
}

/* Varints and strings are written for every frame and label of an ingest, so this is inline. */
static char *room_for(struct pdb_buf *buf, size_t more)
{
    return buf->capacity - buf->len > more ? buf->ptr + buf->len : pdb_buf_reserve(buf, more);
}

static void end_at(struct pdb_buf *buf, char *end)
{
    *end = '\0';
    buf->len = (size_t)(end - buf->ptr);
}

void pdb_put_varint(struct pdb_buf *buf, uint64_t value)
{
    end_at(buf, write_varint(room_for(buf, LONGEST_VARINT), value));
}

void pdb_put_signed(struct pdb_buf *buf, int64_t value)
{
    pdb_put_varint(buf, pdb_zigzag(value));
}

void pdb_put_str(struct pdb_buf *buf, struct pdb_str str)
{
    char *at = write_varint(room_for(buf, LONGEST_VARINT + str.len), str.len);
    end_at(buf, str.len ? mempcpy(at, str.ptr, str.len) : at);
}

void pdb_put_big(struct pdb_buf *buf, uint64_t value, size_t width)
{
    uint64_t big = htobe64(value);
    pdb_buf_add(buf, (const char *)&big + sizeof big - width, width);
}
