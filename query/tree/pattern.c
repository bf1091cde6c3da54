#include "query/tree/pattern.h"

void pdb_frame_pattern_init(struct pdb_arena *arena, struct pdb_str text, struct pdb_span span,
                            struct pdb_frame_pattern *out)
{
    *out = (struct pdb_frame_pattern){.text = text, .span = span};
    pdb_regex_compile(arena, text, false, &out->regex, &out->problem);
    struct pdb_error ignored;
    /* A Go method without its package, which is no frame's whole name. */
    if (!out->regex && pdb_str_starts(text, "(*") && !pdb_str_contains(text, "\\"))
        pdb_regex_compile(arena, pdb_format(arena, "\\Q%.*s", PDB_FMT(text)), false, &out->regex,
                          &ignored);
}

/* "render (cart.js)" without its file, which it has only where there is another `render`. */
static struct pdb_str without_file(struct pdb_str name)
{
    const char *open = pdb_str_ends(name, ")") ? memrchr(name.ptr, '(', name.len) : NULL;
    size_t at = open ? (size_t)(open - name.ptr) : 0;
    bool file = at > 1 && open[-1] == ' ' && memchr(open, '.', name.len - at);
    return file ? pdb_str_slice(name, 0, at - 1) : name;
}

static enum pdb_status match_text(struct pdb_frame_pattern *pattern, struct pdb_str text,
                                  bool *matched, struct pdb_error *err)
{
    *matched = pdb_str_equal(text, pattern->text);
    if (!*matched && pattern->regex)
        PDB_TRY(pdb_regex_match(pattern->regex, text, matched, err));
    pattern->tried = true;
    pattern->matched |= *matched;
    return PDB_OK;
}

/* `*name` becomes the part that matched. */
static enum pdb_status match_name(struct pdb_frame_pattern *pattern, struct pdb_str *name,
                                  bool *matched, struct pdb_error *err)
{
    struct pdb_str bare = without_file(*name);
    PDB_TRY(match_text(pattern, *name, matched, err));
    if (*matched || bare.len == name->len)
        return PDB_OK;
    PDB_TRY(match_text(pattern, bare, matched, err));
    *name = *matched ? bare : *name;
    return PDB_OK;
}

enum pdb_status pdb_frame_pattern_match(struct pdb_frame_pattern *pattern, struct pdb_str name,
                                        bool *matched, struct pdb_error *err)
{
    return match_name(pattern, &name, matched, err);
}

enum pdb_status pdb_frame_pattern_replace(struct pdb_frame_pattern *pattern, struct pdb_str name,
                                          struct pdb_str replacement, struct pdb_buf *out,
                                          struct pdb_error *err)
{
    bool matched;
    PDB_TRY(match_name(pattern, &name, &matched, err));
    if (matched && !pdb_str_equal(name, pattern->text))
        return pdb_regex_replace(pattern->regex, name, replacement, out, err);
    if (!matched) {
        pdb_buf_str(out, name);
        return PDB_OK;
    }
    struct pdb_regex *everything; /* so that the replacement means the same as with a regex */
    PDB_TRY(pdb_regex_compile(out->arena, PDB_STR("(?s)^.*"), false, &everything, err));
    return pdb_regex_replace(everything, name, replacement, out, err);
}

/* Whether text that is no regex reads as a pasted name, such as main.(*Cart).Price or f(char**),
 * and not as a slip: its brackets pair up, and it starts as neither a glob nor a group does. */
static bool reads_as_name(struct pdb_str text)
{
    int depth = 0;
    for (size_t i = 0; i < text.len && depth >= 0; i++)
        depth +=
            (text.ptr[i] == '(' || text.ptr[i] == '[') - (text.ptr[i] == ')' || text.ptr[i] == ']');
    return depth == 0 && text.len && !strchr("*+?([^", text.ptr[0]) &&
           !pdb_str_contains(text, "\\");
}

enum pdb_status pdb_frame_pattern_finish(struct pdb_arena *arena,
                                         const struct pdb_frame_pattern *pattern,
                                         struct pdb_strs *warnings, struct pdb_error *err)
{
    if (pattern->matched || !pattern->tried)
        return PDB_OK;
    if (pattern->regex) {
        PDB_PUSH(arena, *warnings,
                 pdb_format(arena, "no frame matches \"%.*s\"", PDB_FMT(pattern->text)));
        return PDB_OK;
    }
    if (reads_as_name(pattern->text)) {
        PDB_PUSH(arena, *warnings,
                 pdb_format(arena, "no frame has that whole name, and it is a %s",
                            pattern->problem.message));
        return PDB_OK;
    }
    pdb_fail(err, PDB_BAD_QUERY, "%s; nor is it the whole name of any frame",
             pattern->problem.message);
    return pattern->span.length ? pdb_error_place(err, pattern->span.offset, pattern->span.length)
                                : PDB_BAD_QUERY;
}
