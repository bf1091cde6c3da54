#include "db/ingest/path_labels.h"

/* Without empty parts and "." parts, so that ./a//b/ and a/b are alike. */
static struct pdb_str tidy(struct pdb_arena *arena, const char *path)
{
    struct pdb_buf out = {.arena = arena};
    struct pdb_str rest = pdb_str_of(path), part;
    while (pdb_str_next(&rest, '/', &part))
        if (part.len && !pdb_str_is(part, "."))
            pdb_buf_printf(&out, "%s%.*s", out.len || path[0] == '/' ? "/" : "", PDB_FMT(part));
    return pdb_buf_view(&out);
}

/* `*at` is on the opening brace, and is left on the closing one. */
static enum pdb_status take_name(struct pdb_arena *arena, const char **at, struct pdb_strs *names,
                                 struct pdb_error *err)
{
    struct pdb_str name = {*at + 1, strcspn(*at + 1, "{}/")};
    *at = name.ptr + name.len;
    if (**at != '}' || !name.len)
        return pdb_fail(err, PDB_BAD_QUERY, "each { needs a label's name and a }");
    if (pdb_strs_has(names, name))
        return pdb_fail(err, PDB_BAD_QUERY, "{%.*s} stands twice", PDB_FMT(name));
    PDB_PUSH(arena, *names, name);
    return PDB_OK;
}

enum pdb_status pdb_path_pattern_compile(struct pdb_arena *arena, const char *text,
                                         struct pdb_path_pattern *out, struct pdb_error *err)
{
    struct pdb_buf regex = {.arena = arena};
    *out = (struct pdb_path_pattern){0};
    pdb_buf_text(&regex, text[0] == '/' ? "(?s)^" : "(?s)(?:^|/)");
    for (const char *at = tidy(arena, text).ptr; *at; at++) {
        if (*at == '{') {
            PDB_TRY(take_name(arena, &at, &out->names, err));
            pdb_buf_text(&regex, "([^/]+)");
        } else if (strncmp(at, "**/", 3) == 0) {
            pdb_buf_text(&regex, "(?:.*/)?");
            at += 2;
        } else if (strncmp(at, "**", 2) == 0) {
            pdb_buf_text(&regex, ".*");
            at++;
        } else if (*at == '*' || *at == '?') {
            pdb_buf_text(&regex, *at == '*' ? "[^/]*" : "[^/]");
        } else {
            pdb_buf_printf(&regex, "%s%c", strchr("\\^$.|+()[]}", *at) ? "\\" : "", *at);
        }
    }
    if (!out->names.count)
        return pdb_fail(err, PDB_BAD_QUERY, "it names no label; write one as {service}");
    pdb_buf_text(&regex, "\\z");
    return pdb_regex_compile(arena, pdb_buf_view(&regex), false, &out->regex, err);
}

enum pdb_status pdb_path_labels(struct pdb_arena *arena, const struct pdb_path_pattern *pattern,
                                const char *path, struct pdb_labels *labels, bool *fits,
                                struct pdb_error *err)
{
    struct pdb_str text = tidy(arena, path);
    for (;;) {
        PDB_TRY(pdb_regex_match(pattern->regex, text, fits, err));
        size_t name_length = pdb_str_basename(text).len;
        if (*fits || name_length == text.len)
            break;
        text.len -= name_length + 1;
    }
    for (size_t i = 0; *fits && i < pattern->names.count; i++)
        pdb_labels_set(arena, labels, pattern->names.at[i],
                       pdb_regex_group(pattern->regex, text, i + 1));
    return PDB_OK;
}
