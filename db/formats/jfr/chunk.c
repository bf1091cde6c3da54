#include "db/formats/jfr/chunk.h"

#include <inttypes.h>

enum { HEADER_SIZE = 68, COMPRESSED_INTEGERS = 1, STATE_SHIFT = 24 };
enum { METADATA_EVENT, POOL_EVENT };

bool pdb_jfr_is_unfinished(struct pdb_str bytes)
{
    struct pdb_reader in = pdb_reader_of(bytes);
    bool magic = pdb_str_equal(pdb_read_bytes(&in, PDB_JFR_MAGIC.len), PDB_JFR_MAGIC);
    pdb_read_big(&in, 4);
    uint64_t size = pdb_read_big(&in, 8);
    pdb_read_big(&in, 8);
    uint64_t metadata = pdb_read_big(&in, 8);
    return magic && !in.failed && (size == 0 || metadata == 0);
}

/* Big-endian: magic, major and minor version, size, offsets of the last pool and the metadata,
 * start, duration, start in ticks, ticks a second, flags. */
static enum pdb_status read_header(struct pdb_jfr_chunk *chunk, size_t *metadata_at,
                                   struct pdb_error *err)
{
    struct pdb_reader in = pdb_reader_of(chunk->bytes);
    if (!pdb_str_equal(pdb_read_bytes(&in, PDB_JFR_MAGIC.len), PDB_JFR_MAGIC))
        return pdb_fail(err, PDB_BAD_INPUT, "it does not start with \"FLR\"");
    unsigned major = (unsigned)pdb_read_big(&in, 2), minor = (unsigned)pdb_read_big(&in, 2);
    uint64_t size = pdb_read_big(&in, 8);
    pdb_read_big(&in, 8);
    uint64_t metadata = pdb_read_big(&in, 8);
    chunk->time = (int64_t)pdb_read_big(&in, 8);
    chunk->duration = (int64_t)pdb_read_big(&in, 8);
    pdb_read_big(&in, 8);
    chunk->ticks_per_second = (int64_t)pdb_read_big(&in, 8);
    uint64_t flags = pdb_read_big(&in, 4);
    chunk->compressed = flags & COMPRESSED_INTEGERS;
    chunk->live = flags >> STATE_SHIFT;
    if (in.failed)
        return pdb_fail(err, PDB_BAD_INPUT, "its header is cut short");
    if (major != 1 && major != 2)
        return pdb_fail(err, PDB_BAD_INPUT,
                        "version %u.%u cannot be read; record with JDK 8u262 or later", major,
                        minor);
    if (pdb_jfr_is_unfinished(chunk->bytes))
        return pdb_fail(err, PDB_BAD_INPUT,
                        "it was never finished; stop the recording, or use `jcmd PID JFR.dump`");
    if (size > chunk->bytes.len)
        return pdb_fail(err, PDB_BAD_INPUT,
                        "it is cut short: %zu of its %" PRIu64 " bytes are here", chunk->bytes.len,
                        size);
    if (metadata < HEADER_SIZE || metadata >= size || chunk->ticks_per_second <= 0 ||
        chunk->time < 0 || chunk->duration < 0)
        return pdb_fail(err, PDB_BAD_INPUT, "its header is damaged");
    chunk->bytes.len = size;
    *metadata_at = metadata;
    return PDB_OK;
}

/* An event is its size, which counts itself, a type id, and fields. */
bool pdb_jfr_next(const struct pdb_jfr_chunk *chunk, struct pdb_jfr_event *event)
{
    event->offset = PDB_MAX(event->end, (size_t)HEADER_SIZE);
    struct pdb_str rest = pdb_str_slice(chunk->bytes, event->offset, chunk->bytes.len);
    event->body = pdb_reader_of(rest);
    size_t size = pdb_jfr_read_int(chunk, &event->body);
    event->type_id = pdb_jfr_read_long(chunk, &event->body);
    if (event->body.failed || size > rest.len || size < rest.len - pdb_reader_left(&event->body))
        return false;
    event->body.end = (const uint8_t *)rest.ptr + size;
    event->end = event->offset + size;
    event->type =
        event->type_id > POOL_EVENT ? pdb_map_get(&chunk->type_by_id, event->type_id) : PDB_NONE;
    return true;
}

/* Entries have no size, so all are decoded, wanted or not. Of a repeated key, the first counts. */
static void read_pool(struct pdb_jfr_chunk *chunk, struct pdb_reader *in)
{
    uint32_t index = pdb_map_get(&chunk->type_by_id, pdb_jfr_read_long(chunk, in));
    for (size_t left = pdb_jfr_read_count(chunk, in); left > 0 && !in->failed; left--) {
        if (index == PDB_NONE || chunk->constants.count >= PDB_NONE - PDB_JFR_MAX_FIELDS) {
            in->failed = true;
            return;
        }
        struct pdb_jfr_type *type = &chunk->types.at[index];
        uint64_t key = pdb_jfr_read_long(chunk, in);
        if (type->fields.count == 0)
            continue;
        PDB_RESERVE(chunk->arena, chunk->constants, type->fields.count);
        pdb_jfr_read_record(chunk, in, type, chunk->constants.at + chunk->constants.count);
        uint32_t *first = pdb_map_slot(chunk->arena, &type->pool, key);
        if (*first == PDB_NONE) {
            *first = (uint32_t)chunk->constants.count;
            chunk->constants.count += type->fields.count;
        }
    }
}

/* Pool events also point back at one another. Meeting them in passing cannot go round in circles.
 */
static enum pdb_status read_pools(struct pdb_jfr_chunk *chunk, struct pdb_error *err)
{
    struct pdb_jfr_event event = {0};
    while (pdb_jfr_next(chunk, &event)) {
        if (event.type_id != POOL_EVENT)
            continue;
        struct pdb_reader *in = &event.body;
        for (int i = 0; i < 3; i++) /* its start, its duration and the way back */
            pdb_jfr_read_long(chunk, in);
        pdb_read_big(in, 1); /* why it was written */
        for (size_t left = pdb_jfr_read_count(chunk, in); left > 0 && !in->failed; left--)
            read_pool(chunk, in);
        if (in->failed)
            return pdb_fail(err, PDB_BAD_INPUT, "the constant pool at offset %zu is damaged",
                            event.offset);
    }
    if (event.offset < chunk->bytes.len)
        return pdb_fail(err, PDB_BAD_INPUT, "the event at offset %zu has an impossible size",
                        event.offset);
    return PDB_OK;
}

enum pdb_status pdb_jfr_open(struct pdb_arena *arena, struct pdb_str bytes,
                             struct pdb_jfr_chunk *chunk, struct pdb_error *err)
{
    *chunk = (struct pdb_jfr_chunk){arena, bytes};
    struct pdb_jfr_event metadata = {0};
    PDB_TRY(read_header(chunk, &metadata.end, err));
    if (!pdb_jfr_next(chunk, &metadata) || metadata.type_id != METADATA_EVENT)
        return pdb_fail(err, PDB_BAD_INPUT, "its metadata is not where its header says");
    PDB_TRY(pdb_jfr_read_metadata(chunk, metadata.body, err));
    return read_pools(chunk, err);
}
