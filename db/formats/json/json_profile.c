#include "db/formats/json/json_profile.h"

/* The index of the quote that closes the string opened at `open`, or the length of the text. */
static size_t string_end(struct pdb_str text, size_t open)
{
    size_t at = open + 1;
    while (at < text.len && text.ptr[at] != '"')
        at += text.ptr[at] == '\\' ? 2 : 1;
    return PDB_MIN(at, text.len);
}

bool pdb_json_opens_with_key(struct pdb_str text, const char *key)
{
    text = pdb_str_trim(text);
    if (!pdb_str_starts(text, "{"))
        return false;
    struct pdb_str last_string = {0};
    for (size_t at = 1, depth = 1; at < text.len && depth > 0; at++) {
        char c = text.ptr[at];
        if (c == '"') {
            size_t end = string_end(text, at);
            last_string = pdb_str_slice(text, at + 1, end);
            at = end;
        } else if (c == '{' || c == '[') {
            depth++;
        } else if (c == '}' || c == ']') {
            depth--;
        } else if (c == ':' && depth == 1 && pdb_str_is(last_string, key)) {
            return true;
        }
    }
    return false;
}

enum pdb_status pdb_read_json(struct pdb_read *read, const struct pdb_json **root,
                              struct pdb_error *err)
{
    struct pdb_str text;
    PDB_TRY(pdb_input_all(read->input, &text, err));
    if (read->input->line > 0) { /* a title was passed over, and errors must count its lines */
        struct pdb_buf padded = {.arena = read->scratch};
        for (size_t i = 0; i < read->input->line; i++)
            pdb_buf_char(&padded, '\n');
        pdb_buf_str(&padded, text);
        text = pdb_buf_view(&padded);
    }
    enum pdb_status status =
        pdb_json_parse(read->scratch, text, read->options->limits.json_depth, root, err);
    if (status != PDB_LIMIT)
        return status;
    struct pdb_error cause = *err;
    return pdb_fail(err, PDB_LIMIT, "%s; raise that limit with --max-json-depth", cause.message);
}

int32_t pdb_json_position(const struct pdb_json *value, int first)
{
    int64_t position;
    if (!pdb_json_integer(value, &position) || position < first || position >= INT32_MAX)
        return 0;
    return (int32_t)position - first + 1;
}

static struct pdb_str script_name(struct pdb_str url)
{
    struct pdb_str path, packages = PDB_STR("node_modules/");
    if (!pdb_str_next(&url, '?', &path) || pdb_str_starts(path, "node:"))
        return path;
    for (size_t end = path.len; end >= packages.len; end--)
        if (pdb_str_equal(pdb_str_slice(path, end - packages.len, end), packages))
            return pdb_str_slice(path, end, path.len);
    size_t start = path.len;
    while (start > 0 && path.ptr[start - 1] != '/' && path.ptr[start - 1] != '\\')
        start--;
    return start < path.len ? pdb_str_slice(path, start, path.len) : path;
}

struct pdb_str pdb_anonymous_name(struct pdb_arena *arena, struct pdb_str url, int32_t line,
                                  int32_t column)
{
    struct pdb_buf name = {.arena = arena};
    pdb_buf_text(&name, url.len || line ? "(anonymous) " : "(anonymous)");
    if (url.len)
        pdb_buf_str(&name, script_name(url));
    if (line)
        pdb_buf_printf(&name, ":%d", line);
    if (line && column)
        pdb_buf_printf(&name, ":%d", column);
    return pdb_buf_view(&name);
}

enum pdb_status pdb_v8_frame(struct pdb_builder *builder, struct pdb_arena *scratch,
                             const struct pdb_json *node, uint32_t *id, struct pdb_error *err)
{
    const struct pdb_json *call = pdb_json_get(node, "callFrame");
    int first = call ? 0 : 1; /* the old form counts lines from 1 */
    if (!call)
        call = node;
    if (!pdb_json_get(call, "functionName"))
        return pdb_fail(err, PDB_BAD_INPUT, "it has no functionName");
    struct pdb_frame frame = {
        .name = pdb_json_string(pdb_json_get(call, "functionName")),
        .file = pdb_json_string(pdb_json_get(call, "url")),
    };
    *id = PDB_NONE;
    if (pdb_str_is(frame.name, "(root)"))
        return PDB_OK;
    frame.line = frame.start_line = pdb_json_position(pdb_json_get(call, "lineNumber"), first);
    if (frame.name.len == 0 || pdb_str_is(frame.name, "(anonymous function)"))
        frame.name =
            pdb_anonymous_name(scratch, frame.file, frame.line,
                               pdb_json_position(pdb_json_get(call, "columnNumber"), first));
    return pdb_builder_frame(builder, frame, id, err);
}

const struct pdb_json *pdb_v8_unwrap(const struct pdb_json *root)
{
    if (pdb_json_get(pdb_json_get(root, "result"), "profile"))
        root = pdb_json_get(root, "result");
    const struct pdb_json *inner = pdb_json_get(root, "profile");
    return pdb_json_get(inner, "nodes") || pdb_json_get(inner, "head") ? inner : root;
}
