#include "db/ingest/upload.h"

#include <zstd.h>

#include "db/model/wire.h"

enum { MOST_LABELS = 1024, ZSTD_LEVEL = 3 };

/* With gzip, this would take as long as all the rest of an upload. */
static struct pdb_str compress(struct pdb_arena *arena, struct pdb_buf *plain)
{
    size_t most = ZSTD_compressBound(plain->len);
    char *packed = PDB_RAW_ARRAY(plain->arena, char, most);
    size_t size = ZSTD_compress(packed, most, plain->ptr, plain->len, ZSTD_LEVEL);
    if (ZSTD_isError(size))
        pdb_out_of_memory();
    return pdb_str_copy(arena, (struct pdb_str){packed, size});
}

struct pdb_upload pdb_upload_of(struct pdb_arena *arena, const struct pdb_prepared *prepared)
{
    struct pdb_upload upload = {pdb_id_text(arena, prepared->id), *prepared->origin};
    struct pdb_buf plain = {.arena = pdb_arena_child(arena)};
    pdb_write_pprof(prepared->profile, false, &plain);
    upload.pprof = compress(arena, &plain);
    upload.origin.labels = pdb_labels_copy(arena, &upload.origin.labels);
    pdb_arena_free(plain.arena);
    return upload;
}

static enum pdb_status read_upload(struct pdb_arena *arena, const struct pdb_upload *upload,
                                   struct pdb_limits limits, struct pdb_prepared *out,
                                   struct pdb_error *err)
{
    struct pdb_read_options options = {.format = "pprof", .uploaded = true, .limits = limits};
    struct pdb_profile *profile = PDB_NEW(arena, struct pdb_profile);
    PDB_TRY(pdb_read_memory(arena, upload->pprof, &options, profile, err));
    PDB_TRY(pdb_prepare(arena, profile, &upload->origin, out, err));
    if (!pdb_str_equal(pdb_id_text(arena, out->id), upload->id))
        return pdb_fail(err, PDB_BAD_INPUT, "it does not match its id, so it changed on its way");
    return PDB_OK;
}

enum pdb_status pdb_read_uploads(struct pdb_arena *arena, const struct pdb_uploads *uploads,
                                 struct pdb_limits limits, struct pdb_prepared ***out,
                                 struct pdb_error *err)
{
    *out = PDB_ARRAY(arena, struct pdb_prepared *, uploads->count);
    for (size_t i = 0; i < uploads->count; i++) {
        (*out)[i] = PDB_NEW(arena, struct pdb_prepared);
        if (read_upload(arena, &uploads->at[i], limits, (*out)[i], err) != PDB_OK)
            return pdb_error_prefix(err, "the server refuses profile %.32s", uploads->at[i].id.ptr);
    }
    return PDB_OK;
}

static void code_upload(struct pdb_codec *codec, const char *key, struct pdb_upload *upload)
{
    struct pdb_labels *labels = &upload->origin.labels;
    pdb_code_object(codec, key);
    pdb_code_text(codec, "id", &upload->id);
    pdb_code_labels(codec, "labels", labels);
    for (size_t i = 0; i < labels->count; i++)
        pdb_code_require(codec, "labels", i < MOST_LABELS && labels->at[i].name.len);
    pdb_code_integer(codec, "time", &upload->origin.time);
    pdb_code_integer(codec, "fallback_time", &upload->origin.fallback_time);
    pdb_code_text(codec, "pprof", &upload->pprof);
    pdb_code_end(codec);
}

void pdb_code_uploads(struct pdb_codec *codec, const char *key, struct pdb_uploads *uploads)
{
    PDB_CODE_VEC(codec, key, *uploads, code_upload);
}
