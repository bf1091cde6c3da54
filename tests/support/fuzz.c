#include "tests/support/fuzz.h"

#include "db/base/bytes.h"
#include "db/base/hash.h"
#include "db/formats/format.h"
#include "db/formats/otlp/otlp.h"
#include "db/symbols/lookup.h"
#include "db/text/json.h"
#include "grammar/editing/spans.h"
#include "grammar/parse.h"
#include "grammar/print.h"

static bool is_sound(const struct pdb_profile *profile)
{
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct pdb_sample sample = profile->samples.at[i];
        if (sample.start + sample.depth > profile->stacks.count || sample.above > i ||
            sample.label_set >= profile->label_sets.count)
            return false;
    }
    for (size_t i = 0; i < profile->stacks.count; i++)
        if (profile->stacks.at[i] >= profile->frames.count)
            return false;
    return profile->default_column < profile->columns.count && profile->duration >= 0;
}

static struct pdb_str as_pprof(struct pdb_arena *arena, const struct pdb_profile *profile)
{
    struct pdb_buf out = {.arena = arena};
    pdb_write_pprof(profile, false, &out);
    return pdb_buf_view(&out);
}

/* Low limits keep each run short, and let the fuzzer reach them. */
static const struct pdb_limits limits = {
    .size = 4 << 20, .depth = 512, .name = 4096, .labels = 8, .json_depth = 256};

static const char *try_refusal(enum pdb_status status, const struct pdb_error *err)
{
    bool named = status == PDB_BAD_INPUT || status == PDB_NOT_PROFILE || status == PDB_LIMIT;
    return named && err->status == status && *err->message ? NULL : "a refusal has its cause";
}

static const char *try_keeping(struct pdb_arena *arena, const struct pdb_profile *profile)
{
    struct pdb_profile again;
    struct pdb_error err;
    if (!is_sound(profile))
        return "a profile's indexes are in range";
    struct pdb_str written = as_pprof(arena, profile);
    if (pdb_read_memory(arena, written, &(struct pdb_read_options){0}, &again, &err) != PDB_OK)
        return "what is written as pprof can be read";
    return pdb_str_equal(written, as_pprof(arena, &again)) ? NULL
                                                           : "pprof keeps a profile as it is";
}

static const char *try_profile(struct pdb_arena *arena, const char *format, struct pdb_str input)
{
    struct pdb_read_options options = {.format = format, .uploaded = true, .limits = limits};
    struct pdb_profile profile;
    struct pdb_error err = {0};
    enum pdb_status status = pdb_read_memory(arena, input, &options, &profile, &err);
    return status == PDB_OK ? try_keeping(arena, &profile) : try_refusal(status, &err);
}

static const char *try_otlp(struct pdb_arena *arena, struct pdb_str input)
{
    struct pdb_otlp read;
    struct pdb_error err = {0};
    bool json = pdb_str_starts(input, "{");
    enum pdb_status status = pdb_read_otlp(arena, input, json, limits, &read, &err);
    if (status != PDB_OK)
        return try_refusal(status, &err);
    const char *broken = read.rejected ? try_refusal(read.reason.status, &read.reason) : NULL;
    for (size_t i = 0; i < read.profiles.count && !broken; i++)
        broken = try_keeping(arena, &read.profiles.at[i]);
    return broken;
}

/* The input lacks the checksum at a table's end, which no change would get past. */
static const char *try_symbols(struct pdb_arena *arena, struct pdb_str input)
{
    struct pdb_buf bytes = {.arena = arena};
    struct pdb_symbol_table table;
    struct pdb_offsets offsets = {0};
    struct pdb_error err = {0};
    pdb_buf_str(&bytes, input);
    pdb_put_big(&bytes, pdb_hash(input, 0), sizeof(uint64_t));
    enum pdb_status status =
        pdb_symbols_accept(arena, pdb_buf_view(&bytes), limits.size, &table, &err);
    if (status != PDB_OK)
        return try_refusal(status, &err);
    for (uint64_t offset = 0x1100; offset < 0x1400; offset += 0x10)
        PDB_PUSH(arena, offsets, offset);
    struct pdb_inlining *found = PDB_RAW_ARRAY(arena, struct pdb_inlining, offsets.count);
    return pdb_symbols_look_up(arena, &table, &offsets, found, &err) == PDB_OK
               ? NULL
               : "no lookup fails in a table that was accepted";
}

static const char *try_query(struct pdb_arena *arena, struct pdb_str input)
{
    struct pdb_scope scope = {.arena = arena, .now = 1767225600 * PDB_SECOND};
    struct pdb_source source = {.text = input};
    struct pdb_script script, again;
    struct pdb_error err = {0};
    pdb_scope_bind(&scope, PDB_STR("a"), PDB_STR("1"), &err);
    pdb_is_unfinished(arena, input);
    struct pdb_buf spans = {.arena = arena};
    const struct pdb_json *parts;
    pdb_put_spans(&spans, input, 0);
    if (pdb_json_parse(arena, pdb_buf_view(&spans), 8, &parts, &err) != PDB_OK)
        return "any text's spans are JSON";
    if (pdb_parse_script(arena, &scope, &source, &script, &err) != PDB_OK) {
        pdb_error_text(arena, &err, &source, 1);
        return err.status == PDB_BAD_QUERY && err.offset <= input.len ? NULL
                                                                      : "an error lies in the text";
    }
    for (size_t i = 0; i < script.count; i++) {
        struct pdb_scope fresh = {.arena = arena, .now = scope.now};
        source.text = pdb_statement_text(arena, &script.at[i]);
        if (pdb_parse_script(arena, &fresh, &source, &again, &err) != PDB_OK || again.count != 1)
            return "a printed statement parses";
        if (!pdb_str_equal(source.text, pdb_statement_text(arena, &again.at[0])))
            return "a printed statement means the same";
    }
    return NULL;
}

const char *fuzz_one(const char *target, struct pdb_str input)
{
    struct pdb_arena *arena = pdb_arena_root();
    bool query = strcmp(target, "query") == 0;
    const char *broken = query                            ? try_query(arena, input)
                         : strcmp(target, "symbols") == 0 ? try_symbols(arena, input)
                         : strcmp(target, "otlp") == 0    ? try_otlp(arena, input)
                                                          : try_profile(arena, target, input);
    /* Again by detection, which runs every format's sniffer. */
    if (!query && !broken)
        broken = try_profile(arena, NULL, input);
    pdb_arena_free(arena);
    return broken;
}
