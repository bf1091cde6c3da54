#include "db/clickhouse/link/binary.h"

void ch_put_all(struct pdb_buf *buf, const uint64_t *numbers, size_t count)
{
    char *at = pdb_buf_reserve(buf, 8 * count);
    for (size_t i = 0; i < count; i++)
        memcpy(at + 8 * i, &(uint64_t){htole64(numbers[i])}, 8);
    buf->len += 8 * count;
}

void ch_put(struct pdb_buf *buf, uint64_t number)
{
    ch_put_all(buf, &number, 1);
}

void ch_put_array(struct pdb_buf *buf, const void *numbers, size_t count)
{
    pdb_put_varint(buf, count);
    ch_put_all(buf, numbers, count);
}

uint64_t ch_get(struct pdb_reader *in)
{
    struct pdb_str bytes = pdb_read_bytes(in, 8);
    return bytes.len ? pdb_load64(bytes.ptr) : 0;
}

double ch_get_real(struct pdb_reader *in)
{
    double real;
    memcpy(&real, &(uint64_t){ch_get(in)}, sizeof real);
    return real;
}

struct pdb_id ch_get_id(struct pdb_reader *in)
{
    struct pdb_id id = {0};
    struct pdb_str bytes = pdb_read_bytes(in, sizeof id.bytes);
    if (bytes.len)
        memcpy(id.bytes, bytes.ptr, sizeof id.bytes);
    return id;
}

struct pdb_labels ch_get_labels(struct pdb_arena *arena, struct pdb_reader *in)
{
    size_t count = pdb_read_count(in);
    struct pdb_labels labels = {PDB_RAW_ARRAY(arena, struct pdb_label, count), count, count};
    for (size_t i = 0; i < count; i++) {
        labels.at[i].name = pdb_read_str(in);
        labels.at[i].value = pdb_read_str(in);
    }
    return labels;
}

struct ch_array ch_get_array(struct pdb_reader *in)
{
    struct pdb_str bytes = pdb_read_bytes(in, 8 * (uint64_t)pdb_read_count(in));
    return (struct ch_array){bytes.ptr, bytes.len / 8};
}
