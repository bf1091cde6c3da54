/* db/clickhouse/link/binary.h: ClickHouse's RowBinary. Strings, and the counts of arrays, are as in
 * db/base/bytes.h; numbers are little-endian. */
#ifndef PDB_CLICKHOUSE_LINK_BINARY_H
#define PDB_CLICKHOUSE_LINK_BINARY_H

#include "db/base/bytes.h"
#include "db/model/id.h"
#include "db/model/labels.h"

/* Of 64 bits, signed or not. */
void ch_put(struct pdb_buf *buf, uint64_t number);
void ch_put_all(struct pdb_buf *buf, const uint64_t *numbers, size_t count);
/* A few of them, one after another. */
#define CH_PUT(buf, ...) \
    ch_put_all(buf, (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / 8)
/* With their count first. */
void ch_put_array(struct pdb_buf *buf, const void *numbers, size_t count);

uint64_t ch_get(struct pdb_reader *in);
double ch_get_real(struct pdb_reader *in);
struct pdb_id ch_get_id(struct pdb_reader *in);
/* Of a Map, which keeps the order that they were written in. Their text stays in the reply. */
struct pdb_labels ch_get_labels(struct pdb_arena *arena, struct pdb_reader *in);

static inline int64_t ch_get_signed(struct pdb_reader *in)
{
    return (int64_t)ch_get(in);
}

/* An array of 64-bit numbers, where it lies in a reply. */
struct ch_array {
    const char *bytes;
    size_t count;
};

struct ch_array ch_get_array(struct pdb_reader *in);

static inline uint64_t ch_at(struct ch_array array, size_t index)
{
    return pdb_load64(array.bytes + 8 * index);
}

#endif
