#include "cli/client/messages.h"

#include <math.h>

#include "query/result/wire.h"

#define COUNTINGS "untold one-process separate-runs"

static enum pdb_status code_message(struct pdb_codec *codec, cli_coder *code, void *message,
                                    struct pdb_error *err)
{
    pdb_code_object(codec, NULL);
    code(codec, message);
    pdb_code_end(codec);
    return pdb_codec_finish(codec, err);
}

void cli_write_message(struct pdb_buf *out, cli_coder *code, void *message)
{
    struct pdb_error ignored; /* the reader finds the same fault */
    code_message(pdb_codec_writer(out), code, message, &ignored);
}

enum pdb_status cli_read_message(struct pdb_arena *arena, struct pdb_str text, cli_coder *code,
                                 void *message, struct pdb_error *err)
{
    return code_message(pdb_codec_reader(arena, text), code, message, err);
}

void cli_code_failure(struct pdb_codec *codec, void *message)
{
    struct pdb_error *error = message;
    struct pdb_str text = pdb_str_of(error->message);
    pdb_code_object(codec, "error");
    PDB_CODE_ENUM(codec, "status",
                  "ok io no_memory bad_input not_profile limit corrupt no_match bad_query stopped "
                  "unavailable",
                  &error->status);
    pdb_code_require(codec, "status", error->status != PDB_OK);
    pdb_code_text(codec, "message", &text);
    if (pdb_codec_arena(codec))
        pdb_fail(error, error->status, "%s", text.ptr);
    if (pdb_code_present(codec, "place", error->placed)) {
        error->placed = true;
        pdb_code_object(codec, "place");
        pdb_code_count(codec, "offset", &error->offset);
        pdb_code_count(codec, "length", &error->length);
        pdb_code_end(codec);
    }
    pdb_code_end(codec);
}

static void code_setting(struct pdb_codec *codec, const char *key, double *value)
{
    pdb_code_real(codec, key, value);
    pdb_code_require(codec, key, isfinite(*value) && *value >= 0);
}

static void code_shapes(struct pdb_codec *codec, struct pdb_shapes *shapes)
{
    size_t count = pdb_code_array(codec, "shapes", shapes->count);
    shapes->count = PDB_MIN(count, PDB_COUNT(shapes->at));
    pdb_code_require(codec, "shapes", count && count == shapes->count);
    for (size_t i = 0; i < shapes->count; i++)
        pdb_code_shape(codec, NULL, &shapes->at[i]);
    pdb_code_end(codec);
}

static void code_file(struct pdb_codec *codec, const char *key, struct pdb_file *file)
{
    pdb_code_object(codec, key);
    pdb_code_text(codec, "path", &file->path);
    pdb_code_texts(codec, "warnings", &file->warnings);
    pdb_code_uploads(codec, "profiles", &file->uploads);
    if (pdb_code_present(codec, "symbols", file->symbols.count))
        pdb_code_texts(codec, "symbols", &file->symbols);
    pdb_code_end(codec);
}

void cli_code_run_request(struct pdb_codec *codec, void *message)
{
    struct cli_run_request *request = message;
    struct pdb_engine *engine = &request->engine;
    pdb_code_text(codec, "statement", &request->statement);
    pdb_code_text(codec, "type", &engine->type);
    PDB_CODE_ENUM(codec, "counters", COUNTINGS, &engine->counting);
    code_setting(codec, "detectable_percent", &engine->detectable_percent);
    code_setting(codec, "caution", &engine->caution);
    pdb_code_flag(codec, "explain", &engine->explain);
    pdb_code_flag(codec, "label_names_only", &engine->label_names_only);
    code_shapes(codec, &request->shapes);
    PDB_CODE_VEC(codec, "files", request->files, code_file);
    pdb_code_require(codec, "files", request->files.count <= PDB_SIDES);
}

void cli_code_run_reply(struct pdb_codec *codec, void *message)
{
    struct cli_run_reply *reply = message;
    PDB_CODE_VEC(codec, "results", reply->results, pdb_code_result);
}

void cli_code_write_request(struct pdb_codec *codec, void *message)
{
    pdb_code_uploads(codec, "profiles", message);
}

static void code_receipt(struct pdb_codec *codec, const char *key, struct cli_receipt *receipt)
{
    pdb_code_object(codec, key);
    pdb_code_text(codec, "id", &receipt->id);
    pdb_code_flag(codec, "duplicate", &receipt->duplicate);
    pdb_code_flag(codec, "ambiguous", &receipt->ambiguous);
    pdb_code_end(codec);
}

void cli_code_write_reply(struct pdb_codec *codec, void *message)
{
    struct cli_write_reply *reply = message;
    PDB_CODE_VEC(codec, "receipts", reply->receipts, code_receipt);
}

/* It is an array, as names would take much of a request. */
static void code_listed(struct pdb_codec *codec, const char *key, struct pdb_listed *listed)
{
    struct pdb_str id = pdb_id_bytes(&listed->id);
    pdb_code_require(codec, key, pdb_code_array(codec, key, 4) == 4);
    pdb_code_text(codec, NULL, &id);
    pdb_code_require(codec, "id", id.len == sizeof listed->id.bytes);
    if (id.len == sizeof listed->id.bytes)
        memmove(listed->id.bytes, id.ptr, id.len);
    pdb_code_integer(codec, NULL, &listed->time);
    PDB_CODE_ENUM(codec, NULL, COUNTINGS, &listed->told);
    pdb_code_flag(codec, NULL, &listed->held);
    pdb_code_end(codec);
}

void cli_code_listing(struct pdb_codec *codec, void *message)
{
    struct pdb_listing *listing = message;
    PDB_CODE_VEC(codec, "listed", *listing, code_listed);
}

void cli_code_pick_request(struct pdb_codec *codec, void *message)
{
    struct cli_pick_request *request = message;
    pdb_code_text(codec, "selector", &request->selector);
    if (pdb_code_present(codec, "after", request->after.len))
        pdb_code_text(codec, "after", &request->after);
    request->sifts = pdb_code_present(codec, "listed", request->sifts);
    if (request->sifts)
        cli_code_listing(codec, &request->wanted);
}

void cli_code_remove_reply(struct pdb_codec *codec, void *message)
{
    struct cli_remove_reply *reply = message;
    pdb_code_count(codec, "profiles", &reply->removal.profiles);
    pdb_code_count(codec, "removed", &reply->removal.removed);
    pdb_code_count(codec, "bytes", &reply->removal.bytes);
    pdb_code_integer(codec, "oldest", &reply->removal.oldest);
    pdb_code_integer(codec, "newest", &reply->removal.newest);
    pdb_code_texts(codec, "services", &reply->removal.services);
    pdb_code_texts(codec, "warnings", &reply->warnings);
}

/* The id and the time become a path on the client's machine. */
static void code_exported(struct pdb_codec *codec, const char *key, struct pdb_exported *file)
{
    pdb_code_object(codec, key);
    pdb_code_text(codec, "id", &file->id);
    pdb_code_require(codec, "id", strspn(file->id.ptr, "0123456789abcdef") == file->id.len);
    pdb_code_integer(codec, "time", &file->time);
    pdb_code_require(codec, "time", file->time >= 0);
    pdb_code_text(codec, "pprof", &file->pprof);
    pdb_code_end(codec);
}

void cli_code_export_reply(struct pdb_codec *codec, void *message)
{
    struct cli_export_reply *reply = message;
    pdb_code_text(codec, "after", &reply->export.after);
    pdb_code_flag(codec, "paused", &reply->export.paused);
    pdb_code_count(codec, "done", &reply->export.done);
    pdb_code_count(codec, "total", &reply->export.total);
    pdb_code_texts(codec, "damage", &reply->export.damage);
    if (pdb_code_present(codec, "builds", reply->export.builds.keys.count))
        pdb_code_texts(codec, "builds", &reply->export.builds.keys);
    PDB_CODE_VEC(codec, "files", reply->files, code_exported);
    if (pdb_code_present(codec, "listed", reply->listing.count))
        cli_code_listing(codec, &reply->listing);
    pdb_code_texts(codec, "warnings", &reply->warnings);
}

static void code_service(struct pdb_codec *codec, const char *key, struct pdb_service_share *share)
{
    pdb_code_object(codec, key);
    pdb_code_text(codec, "name", &share->name);
    pdb_code_count(codec, "profiles", &share->profiles);
    pdb_code_count(codec, "series", &share->series);
    pdb_code_count(codec, "sample_bytes", &share->sample_bytes);
    pdb_code_count(codec, "nodes", &share->nodes);
    pdb_code_end(codec);
}

static void code_label(struct pdb_codec *codec, const char *key, struct pdb_label_share *share)
{
    pdb_code_object(codec, key);
    pdb_code_text(codec, "name", &share->name);
    pdb_code_flag(codec, "on_samples", &share->on_samples);
    pdb_code_count(codec, "values", &share->values);
    pdb_code_count(codec, "series", &share->series);
    pdb_code_end(codec);
}

static void code_space(struct pdb_codec *codec, const char *key, struct pdb_space *space)
{
    pdb_code_object(codec, key);
    pdb_code_text(codec, "name", &space->name);
    pdb_code_count(codec, "records", &space->records);
    pdb_code_count(codec, "bytes", &space->bytes);
    pdb_code_end(codec);
}

void cli_code_survey(struct pdb_codec *codec, void *message)
{
    struct pdb_survey *survey = message;
    pdb_code_count(codec, "profiles", &survey->profiles);
    pdb_code_count(codec, "series", &survey->series);
    pdb_code_count(codec, "trees", &survey->trees);
    pdb_code_count(codec, "roll_ups", &survey->roll_ups);
    pdb_code_count(codec, "file_bytes", &survey->file_bytes);
    pdb_code_count(codec, "used_bytes", &survey->used_bytes);
    PDB_CODE_VEC(codec, "tables", survey->tables, code_space);
    PDB_CODE_VEC(codec, "parts", survey->parts, code_space);
    pdb_code_integer(codec, "oldest", &survey->oldest);
    pdb_code_integer(codec, "newest", &survey->newest);
    PDB_CODE_VEC(codec, "services", survey->services, code_service);
    PDB_CODE_VEC(codec, "labels", survey->labels, code_label);
}

void cli_code_symbols(struct pdb_codec *codec, void *message)
{
    struct cli_symbols_message *symbols = message;
    pdb_code_text(codec, "build_id", &symbols->build_id);
    pdb_code_text(codec, "table", &symbols->table);
    pdb_code_texts(codec, "builds", &symbols->builds);
    pdb_code_flag(codec, "changed", &symbols->changed);
}
