#include <dlfcn.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <limits.h>
#include <lzma.h>
#include <pthread.h>
#include <zstd.h>
#include <zstd_errors.h>
#define ZLIB_CONST
#include <zlib.h>

#include "db/base/bytes.h"
#include "db/base/stop.h"
#include "db/formats/common/unpack.h"

enum {
    MAX_LAYERS = 4,
    /* libdeflate is three times as fast as zlib, but needs both forms in memory at once. */
    MAX_WHOLE_PACKED = 4 << 20,
    MAX_WHOLE_PLAIN = 32 << 20,
    DEFLATE_BEST_RATIO = 1032,
};

struct stream {
    struct pdb_input *packed;
    uint64_t offset; /* in the packed bytes */
    bool between;    /* two members or frames */
    z_stream zlib;
    ZSTD_DStream *zstd;
    lzma_stream xz;
};

/* Loaded on first use, since each library that is linked slows the start of every command. */
static struct {
    __typeof__(lzma_stream_decoder) *start;
    __typeof__(lzma_code) *code;
    __typeof__(lzma_end) *end;
} liblzma;

static bool is_gzip(struct pdb_str head)
{
    return pdb_str_starts(head, "\x1f\x8b");
}

static bool is_zstd(struct pdb_str head)
{
    uint32_t magic = head.len >= 4 ? pdb_load32(head.ptr) : 0;
    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static bool is_xz(struct pdb_str head)
{
    return pdb_str_starts(head, "\3757zXZ");
}

static void consume(struct stream *stream, size_t count)
{
    pdb_input_skip(stream->packed, count);
    stream->offset += count;
}

static enum pdb_status cut_off(const struct stream *stream, const char *kind, struct pdb_error *err)
{
    return pdb_fail(err, PDB_BAD_INPUT,
                    "the %s data is cut off at byte %" PRIu64 "; was it still being written?", kind,
                    stream->offset);
}

static enum pdb_status damaged(const struct stream *stream, const char *kind, const char *cause,
                               struct pdb_error *err)
{
    return pdb_fail(err, PDB_BAD_INPUT, "the %s data is damaged near byte %" PRIu64 ": %s", kind,
                    stream->offset, cause ? cause : "it cannot be unpacked");
}

/* Passes over the zeros that block devices pad with, and the line end that a shell may add. */
static enum pdb_status skip_padding(struct stream *stream, struct pdb_error *err)
{
    for (;;) {
        struct pdb_str bytes;
        PDB_TRY(pdb_input_peek(stream->packed, 1, &bytes, err));
        size_t count = 0;
        while (count < bytes.len && memchr("\0\r\n", bytes.ptr[count], 3))
            count++;
        if (!count)
            return PDB_OK;
        consume(stream, count);
    }
}

/* The next packed bytes, past any padding between members; none at the end of the input. */
static enum pdb_status peek_packed(struct stream *stream, struct pdb_str *bytes,
                                   struct pdb_error *err)
{
    if (stream->between)
        PDB_TRY(skip_padding(stream, err));
    return pdb_input_peek(stream->packed, 1, bytes, err);
}

static enum pdb_status fill_from_gzip(void *source, char *into, size_t room, size_t *count,
                                      struct pdb_error *err)
{
    struct stream *stream = source;
    z_stream *zlib = &stream->zlib;
    for (*count = 0; !*count;) {
        struct pdb_str bytes;
        PDB_TRY(peek_packed(stream, &bytes, err));
        if (stream->between && !bytes.len)
            break;
        zlib->next_in = (const Bytef *)bytes.ptr;
        zlib->avail_in = (uInt)PDB_MIN(bytes.len, UINT_MAX);
        zlib->next_out = (Bytef *)into;
        zlib->avail_out = (uInt)PDB_MIN(room, UINT_MAX);
        int result = inflate(zlib, Z_NO_FLUSH);
        consume(stream, (size_t)((const char *)zlib->next_in - bytes.ptr));
        *count = (size_t)((char *)zlib->next_out - into);
        stream->between = result == Z_STREAM_END;
        if (stream->between)
            inflateReset(zlib);
        else if (result == Z_MEM_ERROR)
            pdb_out_of_memory();
        else if (result == Z_BUF_ERROR)
            return cut_off(stream, "gzip", err);
        else if (result != Z_OK)
            return damaged(stream, "gzip", zlib->msg, err);
    }
    return PDB_OK;
}

static enum pdb_status fill_from_zstd(void *source, char *into, size_t room, size_t *count,
                                      struct pdb_error *err)
{
    struct stream *stream = source;
    ZSTD_outBuffer out = {into, room, 0};
    while (!out.pos) {
        struct pdb_str bytes;
        PDB_TRY(peek_packed(stream, &bytes, err));
        if (stream->between && !bytes.len)
            break;
        ZSTD_inBuffer in = {bytes.ptr, bytes.len, 0};
        size_t result = ZSTD_decompressStream(stream->zstd, &out, &in);
        consume(stream, in.pos);
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
            pdb_out_of_memory();
        if (ZSTD_isError(result))
            return damaged(stream, "zstd", ZSTD_getErrorName(result), err);
        stream->between = result == 0;
        if (!stream->between && !bytes.len && !out.pos)
            return cut_off(stream, "zstd", err);
    }
    *count = out.pos;
    return PDB_OK;
}

static enum pdb_status fill_from_xz(void *source, char *into, size_t room, size_t *count,
                                    struct pdb_error *err)
{
    struct stream *stream = source;
    lzma_stream *xz = &stream->xz;
    for (*count = 0; !*count;) {
        struct pdb_str bytes;
        PDB_TRY(peek_packed(stream, &bytes, err));
        if (stream->between && !bytes.len)
            break;
        /* A dictionary takes memory only as far as it is filled. */
        if (stream->between && liblzma.start(xz, UINT64_MAX, 0) != LZMA_OK)
            pdb_out_of_memory();
        xz->next_in = (const uint8_t *)bytes.ptr;
        xz->avail_in = bytes.len;
        xz->next_out = (uint8_t *)into;
        xz->avail_out = room;
        lzma_ret result = liblzma.code(xz, LZMA_RUN);
        consume(stream, bytes.len - xz->avail_in);
        *count = room - xz->avail_out;
        stream->between = result == LZMA_STREAM_END;
        if (result == LZMA_MEM_ERROR)
            pdb_out_of_memory();
        if (result == LZMA_BUF_ERROR)
            return cut_off(stream, "xz", err);
        if (result != LZMA_OK && !stream->between)
            return damaged(stream, "xz", NULL, err);
    }
    return PDB_OK;
}

static void load_liblzma(void)
{
    void *library = dlopen("liblzma.so.5", RTLD_NOW);
    if (library && (liblzma.code = dlsym(library, "lzma_code")) &&
        (liblzma.end = dlsym(library, "lzma_end")))
        liblzma.start = dlsym(library, "lzma_stream_decoder");
}

static void end_xz(void *xz)
{
    liblzma.end(xz);
}

static enum pdb_status open_xz(struct pdb_arena *arena, struct pdb_input **input,
                               struct pdb_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_liblzma);
    if (!liblzma.start)
        return pdb_fail(err, PDB_IO, "reading xz needs liblzma.so.5, which is not installed");
    struct stream *stream = PDB_NEW(arena, struct stream);
    stream->packed = *input;
    stream->between = true;
    pdb_arena_defer(arena, end_xz, &stream->xz);
    *input = pdb_input_of_source(arena, fill_from_xz, stream, stream->packed->limit);
    return PDB_OK;
}

static void end_stream(void *thing)
{
    struct stream *stream = thing;
    inflateEnd(&stream->zlib);
    ZSTD_freeDStream(stream->zstd);
}

static struct pdb_input *open_stream(struct pdb_arena *arena, struct pdb_input *packed, bool gzip)
{
    struct stream *stream = PDB_NEW(arena, struct stream);
    stream->packed = packed;
    pdb_arena_defer(arena, end_stream, stream);
    if (gzip ? inflateInit2(&stream->zlib, MAX_WBITS + 16) != Z_OK
             : !(stream->zstd = ZSTD_createDStream()))
        pdb_out_of_memory();
    /* As `zstd --long` asks. A window takes memory only as far as it is filled. */
    if (!gzip)
        ZSTD_DCtx_setParameter(stream->zstd, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return pdb_input_of_source(arena, gzip ? fill_from_gzip : fill_from_zstd, stream,
                               packed->limit);
}

/* The usual case: one small, sound member, which ends with its plain size. Otherwise NULL. */
static struct pdb_input *gunzip_whole(struct pdb_arena *arena, struct pdb_str bytes, size_t limit)
{
    if (bytes.len < 4 || bytes.len >= MAX_WHOLE_PACKED)
        return NULL;
    size_t size = pdb_load32(bytes.ptr + bytes.len - 4), used;
    if (size > PDB_MIN(limit, MAX_WHOLE_PLAIN) || size / DEFLATE_BEST_RATIO > bytes.len)
        return NULL;
    char *plain = pdb_alloc_raw(arena, size + 1, 1);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        pdb_out_of_memory();
    enum libdeflate_result result =
        libdeflate_gzip_decompress_ex(inflater, bytes.ptr, bytes.len, plain, size, &used, NULL);
    libdeflate_free_decompressor(inflater);
    if (result == LIBDEFLATE_SUCCESS && used == bytes.len)
        return pdb_input_of_bytes(arena, (struct pdb_str){plain, size}, limit);
    pdb_resize(arena, plain, size + 1, 0, 1);
    return NULL;
}

enum pdb_status pdb_decompress(struct pdb_arena *arena, struct pdb_input **input,
                               struct pdb_error *err)
{
    for (size_t layers = 0;; layers++) {
        struct pdb_str head;
        PDB_TRY(pdb_input_peek(*input, 5, &head, err));
        bool gzip = is_gzip(head);
        if (!gzip && !is_zstd(head) && !is_xz(head))
            return PDB_OK;
        if (layers == MAX_LAYERS)
            return pdb_fail(err, PDB_BAD_INPUT, "it is compressed more than %d times over",
                            MAX_LAYERS);
        /* The limit is on the plain bytes. Inner layers keep it too, or one could run for ever
         * and give nothing. */
        (*input)->endless = layers == 0;
        if (is_xz(head)) {
            PDB_TRY(open_xz(arena, input, err));
            continue;
        }
        struct pdb_input *plain = NULL;
        if (gzip && (*input)->limit >= MAX_WHOLE_PACKED) {
            PDB_TRY(pdb_input_peek(*input, MAX_WHOLE_PACKED, &head, err));
            plain = gunzip_whole(arena, head, (*input)->limit);
        }
        *input = plain ? plain : open_stream(arena, *input, gzip);
    }
}

static void end_deflating(void *stream)
{
    deflateEnd(stream);
}

/* One call of libdeflate cannot be stopped. Here the buffer heeds a stop, and its own limit. */
static void put_gzip_in_pieces(struct pdb_buf *out, struct pdb_str bytes)
{
    enum { PIECE = 1 << 18, GZIP_WINDOW = 16 + MAX_WBITS };
    struct pdb_arena *scratch = pdb_arena_child(out->arena);
    z_stream *stream = PDB_NEW(scratch, z_stream);
    if (deflateInit2(stream, 6, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        pdb_out_of_memory();
    pdb_arena_defer(scratch, end_deflating, stream);
    for (int code = Z_OK; code != Z_STREAM_END;) {
        size_t left = bytes.len - stream->total_in;
        stream->next_in = (const Bytef *)bytes.ptr + stream->total_in;
        stream->avail_in = (uInt)PDB_MIN(left, PIECE);
        stream->next_out = (Bytef *)pdb_buf_reserve(out, PIECE);
        stream->avail_out = PIECE;
        code = deflate(stream, left <= PIECE ? Z_FINISH : Z_NO_FLUSH);
        out->len += PIECE - stream->avail_out;
    }
    out->ptr[out->len] = '\0';
    pdb_arena_free(scratch);
}

void pdb_put_gzip(struct pdb_buf *out, struct pdb_str bytes)
{
    if (pdb_heeded_stop() && bytes.len > MAX_WHOLE_PACKED) {
        put_gzip_in_pieces(out, bytes);
        return;
    }
    size_t most = libdeflate_gzip_compress_bound(NULL, bytes.len);
    char *into = pdb_buf_reserve(out, most);
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(6);
    if (!deflater)
        pdb_out_of_memory();
    out->len += libdeflate_gzip_compress(deflater, bytes.ptr, bytes.len, into, most);
    out->ptr[out->len] = '\0';
    libdeflate_free_compressor(deflater);
}
