#include "db/symbols/table.h"

#include "db/base/bytes.h"
#include "db/base/hash.h"

#define MAGIC "profdb symbols 1\n"

enum { HASH_BYTES = 8, MOST_SEGMENTS = 1024, LONGEST_TEXT = 1024 };

const char *pdb_detail_name(enum pdb_detail detail)
{
    static const char *const names[PDB_DETAILS] = {"exported names only", "names only",
                                                   "names and lines"};
    return names[detail];
}

/* perf cuts an id to 20 bytes, and older ones fill a shorter id with zeros. */
struct pdb_str pdb_build_key(struct pdb_arena *arena, struct pdb_str build_id)
{
    enum { KEPT = 40 };
    struct pdb_buf key = {.arena = arena};
    for (size_t i = 0; i < build_id.len; i++) {
        char c = build_id.ptr[i];
        pdb_buf_char(&key, c >= 'A' && c <= 'F' ? (char)(c - 'A' + 'a') : c);
    }
    struct pdb_str text = pdb_buf_view(&key);
    if (strspn(text.ptr, "0123456789abcdef") < text.len)
        return build_id;
    text.len = PDB_MIN(text.len, KEPT);
    while (text.len && text.ptr[text.len - 1] == '0')
        text.len--;
    return text;
}

bool pdb_is_symbol_table(struct pdb_str head)
{
    return pdb_str_starts(head, MAGIC);
}

struct pdb_str pdb_symbols_encode(struct pdb_arena *arena, const struct pdb_symbol_table *table)
{
    struct pdb_buf out = {.arena = arena};
    pdb_buf_text(&out, MAGIC);
    pdb_put_str(&out, table->build_id);
    pdb_put_str(&out, table->name);
    pdb_put_varint(&out, (uint64_t)table->detail << 1 | table->layout_is_inferred);
    pdb_put_varint(&out, table->segments.count);
    for (size_t i = 0; i < table->segments.count; i++) {
        pdb_put_varint(&out, table->segments.at[i].offset);
        pdb_put_varint(&out, table->segments.at[i].address);
        pdb_put_varint(&out, table->segments.at[i].size);
    }
    pdb_put_varint(&out, table->blocks.count);
    for (size_t i = 0; i < table->blocks.count; i++) {
        pdb_put_varint(&out, table->blocks.at[i].address);
        pdb_put_varint(&out, table->blocks.at[i].size);
        pdb_put_str(&out, table->blocks.at[i].packed);
    }
    pdb_put_big(&out, pdb_hash(pdb_buf_view(&out), 0), HASH_BYTES);
    return pdb_buf_view(&out);
}

static void read_segments(struct pdb_arena *arena, struct pdb_reader *in, struct pdb_segments *out)
{
    size_t count = pdb_read_count(in);
    in->failed |= count > MOST_SEGMENTS;
    while (out->count < count && !in->failed) {
        struct pdb_segment segment = {.offset = pdb_read_varint(in)};
        segment.address = pdb_read_varint(in);
        segment.size = pdb_read_varint(in);
        PDB_PUSH(arena, *out, segment);
    }
}

static void read_blocks(struct pdb_arena *arena, struct pdb_reader *in,
                        struct pdb_symbol_table *out)
{
    for (size_t count = pdb_read_count(in), i = 0; i < count && !in->failed; i++) {
        struct pdb_symbol_block block = {.address = pdb_read_varint(in)};
        uint64_t size = pdb_read_varint(in);
        block.size = (size_t)size;
        block.packed = pdb_read_str(in);
        in->failed |=
            size > PDB_MOST_BLOCK_BYTES || (i && block.address <= out->blocks.at[i - 1].address);
        PDB_PUSH(arena, out->blocks, block);
    }
}

enum pdb_status pdb_symbols_decode(struct pdb_arena *arena, struct pdb_str bytes,
                                   struct pdb_symbol_table *out, struct pdb_error *err)
{
    *out = (struct pdb_symbol_table){0};
    if (!pdb_is_symbol_table(bytes))
        return pdb_fail(err, PDB_BAD_INPUT,
                        "it is no table of symbols from this version of profdb");
    struct pdb_str body = pdb_str_slice(bytes, 0, bytes.len - HASH_BYTES);
    struct pdb_reader in = pdb_reader_of(pdb_str_slice(bytes, body.len, bytes.len));
    if (pdb_read_big(&in, HASH_BYTES) != pdb_hash(body, 0))
        return pdb_fail(err, PDB_BAD_INPUT, "the table of symbols is cut off or damaged");
    in = pdb_reader_of(body);
    pdb_read_bytes(&in, strlen(MAGIC));
    out->build_id = pdb_read_str(&in);
    out->name = pdb_read_str(&in);
    uint64_t flags = pdb_read_varint(&in);
    read_segments(arena, &in, &out->segments);
    read_blocks(arena, &in, out);
    if (in.failed || pdb_reader_left(&in) || flags >> 1 >= PDB_DETAILS || !out->build_id.len ||
        PDB_MAX(out->build_id.len, out->name.len) > LONGEST_TEXT)
        return pdb_fail(err, PDB_BAD_INPUT, "the table of symbols is malformed");
    out->detail = (enum pdb_detail)(flags >> 1);
    out->layout_is_inferred = flags & 1;
    return PDB_OK;
}

static size_t unpacked_size(const struct pdb_symbol_table *table)
{
    size_t size = 0;
    for (size_t i = 0; i < table->blocks.count; i++)
        size += table->blocks.at[i].size;
    return size;
}

bool pdb_symbols_merge(struct pdb_symbol_table *table, const struct pdb_symbol_table *other)
{
    bool layout = table->layout_is_inferred && !other->layout_is_inferred;
    bool names = other->detail != table->detail ? other->detail > table->detail
                                                : unpacked_size(other) > unpacked_size(table);
    if (layout) {
        table->name = other->name;
        table->segments = other->segments;
        table->layout_is_inferred = false;
    }
    if (names) {
        table->detail = other->detail;
        table->blocks = other->blocks;
    }
    return layout || names;
}

uint64_t pdb_address_at(const struct pdb_segments *segments, uint64_t offset)
{
    for (size_t i = 0; i < segments->count; i++)
        if (offset - segments->at[i].offset < segments->at[i].size)
            return offset - segments->at[i].offset + segments->at[i].address;
    return 0;
}
