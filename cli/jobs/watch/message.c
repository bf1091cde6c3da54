#include "cli/jobs/watch/message.h"

#include "cli/source/commits.h"
#include "db/text/json_write.h"
#include "db/text/utf8.h"
#include "query/render/common/finding.h"
#include "query/render/common/rows.h"
#include "query/render/common/words.h"
#include "query/render/data/json.h"

enum { WIDEST_NAME = 200 };

/* As code, which chats leave alone. Slack reads <...> even there, and others may read a mention. */
static void put_name(struct pdb_buf *out, const char *lead, struct pdb_str name)
{
    if (!name.len)
        return;
    name = pdb_shorten(out->arena, pdb_printable(out->arena, name), WIDEST_NAME);
    pdb_buf_printf(out, "%s`", lead);
    for (const char *at = name.ptr; at < name.ptr + name.len; at++) {
        const char *spelt = *at == '<'   ? "&lt;"
                            : *at == '>' ? "&gt;"
                            : *at == '&' ? "&amp;"
                            : *at == '@' ? "@\u200b"
                            : *at == '`' ? "'"
                                         : NULL;
        pdb_buf_str(out, spelt ? pdb_str_of(spelt) : (struct pdb_str){at, 1});
    }
    pdb_buf_char(out, '`');
}

/* A profile names its own unit. */
static bool is_plain(struct pdb_str unit)
{
    return strspn(unit.ptr, "abcdefghijklmnopqrstuvwxyz/") == unit.len;
}

static union pdb_cell cell_in(const struct pdb_result *result, const char *name, size_t row)
{
    return pdb_result_field(result, name)->cells[row];
}

static struct pdb_str words_of(struct pdb_arena *arena, const struct pdb_result *result, size_t row)
{
    struct pdb_finding_words words = pdb_words_finding(arena, result, row);
    struct pdb_str from = pdb_text_in(result, "from_version", row);
    struct pdb_str to = pdb_text_in(result, "to_version", row);
    struct pdb_buf out = {.arena = arena};
    pdb_buf_str(&out, words.cost);
    put_name(&out, " ", pdb_text_in(result, "type", row));
    put_name(&out, " for ", pdb_text_in(result, "service", row));
    put_name(&out, ", in ", words.name);
    pdb_buf_text(&out, words.name.len ? "" : ", in everything");
    if (is_plain(pdb_str_copy(arena, pdb_text_in(result, "unit", row))))
        pdb_buf_printf(&out, ": a %.*s", PDB_FMT(words.what));
    if (to.len && !pdb_str_equal(from, to)) {
        put_name(&out, ", with ", to);
        put_name(&out, " in place of ", from);
    }
    put_name(&out, ". The likeliest commit is ",
             pdb_text_head(pdb_text_in(result, "commit", row), PDB_SHORT_COMMIT));
    put_name(&out, ", ", pdb_text_in(result, "subject", row));
    if (pdb_str_contains(pdb_text_in(result, "detail", row), CLI_NO_COMMIT_TOUCHED))
        pdb_buf_text(&out, ". " CLI_NO_COMMIT_TOUCHED);
    pdb_buf_char(&out, '.');
    return pdb_buf_view(&out);
}

struct watch_finding watch_finding_of(struct pdb_arena *arena, const struct pdb_result *result,
                                      size_t row)
{
    struct pdb_buf json = {.arena = arena};
    pdb_put_json_row(&json, result, row);
    return (struct watch_finding){
        .service = pdb_text_in(result, "service", row),
        .type = pdb_text_in(result, "type", row),
        .kind = pdb_text_in(result, "kind", row),
        .name = pdb_text_in(result, "name", row),
        .version = pdb_text_in(result, "to_version", row),
        .statement = pdb_text_in(result, "statement", row),
        .time = cell_in(result, "time", row).integer,
        .before = cell_in(result, "before", row).real,
        .after = cell_in(result, "after", row).real,
        .cost_percent = cell_in(result, "cost_percent", row).real,
        .index = row,
        .row = pdb_buf_view(&json),
        .words = words_of(arena, result, row),
    };
}

struct pdb_str watch_text(struct pdb_arena *arena, const struct watch_finding *finding, bool gone)
{
    return pdb_format(arena, "%s %.*s", gone ? "Gone, and the cost is back. It was" : "Regression:",
                      PDB_FMT(finding->words));
}

void watch_put_message(struct pdb_buf *out, const struct watch_finding *finding, bool gone)
{
    pdb_buf_text(out, "{\"id\":");
    pdb_put_json_string(out, finding->id);
    pdb_buf_printf(out, ",\"status\":\"%s\",\"text\":", gone ? "gone" : "open");
    pdb_put_json_string(out, watch_text(out->arena, finding, gone));
    pdb_buf_char(out, ',');
    pdb_buf_str(out, pdb_str_slice(finding->row, 1, finding->row.len));
}
