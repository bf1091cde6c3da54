#include "cli/jobs/watch/ledger.h"

#include "db/text/codec.h"
#include "db/text/scan.h"

#define PREFIX "finding/"

static void code_finding(struct pdb_codec *codec, struct watch_finding *finding)
{
    pdb_code_object(codec, NULL);
    pdb_code_integer(codec, "noted", &finding->noted);
    pdb_code_integer(codec, "found", &finding->found);
    pdb_code_integer(codec, "seen", &finding->seen);
    pdb_code_text(codec, "service", &finding->service);
    pdb_code_text(codec, "type", &finding->type);
    pdb_code_text(codec, "kind", &finding->kind);
    pdb_code_text(codec, "name", &finding->name);
    pdb_code_text(codec, "version", &finding->version);
    pdb_code_text(codec, "statement", &finding->statement);
    pdb_code_integer(codec, "time", &finding->time);
    pdb_code_real(codec, "before", &finding->before);
    pdb_code_real(codec, "after", &finding->after);
    pdb_code_real(codec, "cost_percent", &finding->cost_percent);
    pdb_code_text(codec, "row", &finding->row);
    pdb_code_text(codec, "words", &finding->words);
    pdb_code_end(codec);
}

/* Notes come by key, so that of a finding's going follows the finding, and takes its place. */
static enum pdb_status add_note(struct pdb_arena *arena, struct watch_findings *findings,
                                struct pdb_note note, struct pdb_error *err)
{
    struct pdb_str rest = note.key, id;
    if (!pdb_take_prefix(&rest, PREFIX) || !pdb_str_next(&rest, '/', &id) ||
        (rest.len && !pdb_str_is(rest, "gone")))
        return PDB_OK;
    struct watch_finding finding = {pdb_str_copy(arena, id), .gone = rest.len > 0};
    struct pdb_codec *codec = pdb_codec_reader(arena, note.value);
    code_finding(codec, &finding);
    if (pdb_codec_finish(codec, err) != PDB_OK)
        return pdb_error_prefix(err, "the note %.*s", PDB_FMT(note.key));
    findings->count -= findings->count && pdb_str_equal(findings->at[findings->count - 1].id, id);
    PDB_PUSH(arena, *findings, finding);
    return PDB_OK;
}

static int by_age(const void *a, const void *b, void *unused)
{
    const struct watch_finding *x = a, *y = b;
    (void)unused;
    return x->found != y->found ? PDB_ORDER(x->found, y->found) : pdb_str_compare(x->id, y->id);
}

enum pdb_status watch_read_ledger(struct pdb_arena *arena, struct pdb_store *store,
                                  struct watch_ledger *out, struct pdb_error *err)
{
    *out = (struct watch_ledger){0};
    PDB_TRY(pdb_store_notes(arena, store, &out->notes, err));
    for (size_t i = 0; i < out->notes.count; i++) {
        struct pdb_note note = out->notes.at[i];
        out->digest = pdb_hash(note.value, pdb_hash(note.key, out->digest));
        PDB_TRY(add_note(arena, &out->findings, note, err));
    }
    pdb_sort(out->findings.at, out->findings.count, sizeof *out->findings.at, by_age, NULL);
    return PDB_OK;
}

struct pdb_str watch_note(const struct watch_ledger *ledger, struct pdb_str key)
{
    for (size_t i = 0; i < ledger->notes.count; i++)
        if (pdb_str_equal(ledger->notes.at[i].key, key))
            return ledger->notes.at[i].value;
    return PDB_STR("");
}

struct pdb_str watch_told_key(struct pdb_arena *arena, struct pdb_str id, bool gone,
                              struct pdb_str hook)
{
    return pdb_format(arena, PREFIX "%s/told/%s/%s", id.ptr, gone ? "gone" : "open", hook.ptr);
}

enum pdb_status watch_record(struct pdb_arena *arena, struct pdb_store *store,
                             struct watch_finding finding, struct pdb_error *err)
{
    struct pdb_str key =
        pdb_format(arena, PREFIX "%s%s", finding.id.ptr, finding.gone ? "/gone" : "");
    struct pdb_buf value = {.arena = arena};
    struct pdb_codec *codec = pdb_codec_writer(&value);
    code_finding(codec, &finding);
    PDB_TRY(pdb_codec_finish(codec, err));
    return store->ops->set_note(store, (struct pdb_note){key, pdb_buf_view(&value)}, err);
}

/* In the order of their keys, so that one that is left half done is not told again. */
enum pdb_status watch_forget(struct pdb_arena *arena, struct pdb_store *store,
                             const struct watch_ledger *ledger, struct pdb_str id,
                             struct pdb_error *err)
{
    const char *prefix = pdb_format(arena, PREFIX "%s", id.ptr).ptr;
    for (size_t i = 0; i < ledger->notes.count; i++)
        if (pdb_str_starts(ledger->notes.at[i].key, prefix))
            PDB_TRY(store->ops->set_note(store, (struct pdb_note){ledger->notes.at[i].key}, err));
    return PDB_OK;
}
