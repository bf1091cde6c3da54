#include "grammar/source.h"

#include "db/text/utf8.h"

enum { EXCERPT_WIDTH = 100, EXCERPT_LEAD = 60 };

struct pdb_source pdb_source_after(const struct pdb_source *before, const char *name,
                                   struct pdb_str text)
{
    /* One more, since the end of `before` is a place too. */
    return (struct pdb_source){name, text, before->base + before->text.len + 1};
}

static bool ends_line(struct pdb_str text, size_t at)
{
    return text.ptr[at] == '\n' ||
           (text.ptr[at] == '\r' && (at + 1 == text.len || text.ptr[at + 1] != '\n'));
}

struct pdb_position pdb_error_position(const struct pdb_error *err,
                                       const struct pdb_source *sources, size_t count)
{
    for (size_t i = 0; err->placed && i < count; i++) {
        struct pdb_str text = sources[i].text;
        if (err->offset < sources[i].base || err->offset - sources[i].base > text.len)
            continue;
        struct pdb_position position = {&sources[i], 1, 1};
        for (size_t at = 0; at < err->offset - sources[i].base; position.column++) {
            if (ends_line(text, at))
                position = (struct pdb_position){&sources[i], position.line + 1, 0};
            pdb_utf8_next(text, &at);
        }
        return position;
    }
    return (struct pdb_position){0};
}

static struct pdb_str shown(struct pdb_arena *arena, struct pdb_str text, size_t from, size_t to)
{
    struct pdb_buf buf = {.arena = arena};
    for (size_t at = from; at < to; at++)
        pdb_buf_char(&buf, text.ptr[at] == '\t' || text.ptr[at] == '\r' ? ' ' : text.ptr[at]);
    return pdb_printable(arena, pdb_buf_view(&buf));
}

static void put_excerpt(struct pdb_buf *buf, struct pdb_str text, size_t offset, size_t length)
{
    size_t start = offset, end = offset;
    while (start > 0 && !ends_line(text, start - 1))
        start--;
    while (end < text.len && !ends_line(text, end))
        end++;
    struct pdb_str before = shown(buf->arena, text, start, offset);
    struct pdb_str after = shown(buf->arena, text, offset, end);
    bool fits = pdb_text_width(before) + pdb_text_width(after) <= EXCERPT_WIDTH;
    struct pdb_str lead = fits ? before : pdb_text_tail(before, EXCERPT_LEAD);
    struct pdb_str rest = pdb_text_head(after, EXCERPT_WIDTH - pdb_text_width(lead));
    const char *cut = lead.len < before.len ? "..." : "";
    pdb_buf_printf(buf, "\n  %s%.*s%.*s%s\n  %*s^", cut, PDB_FMT(lead), PDB_FMT(rest),
                   rest.len < after.len ? "..." : "", (int)(strlen(cut) + pdb_text_width(lead)),
                   "");

    struct pdb_str marked = shown(buf->arena, text, offset, offset + PDB_MIN(length, end - offset));
    for (size_t n = PDB_MIN(pdb_text_width(marked), pdb_text_width(rest)); n > 1; n--)
        pdb_buf_char(buf, '~');
}

struct pdb_str pdb_error_text(struct pdb_arena *arena, const struct pdb_error *err,
                              const struct pdb_source *sources, size_t count)
{
    struct pdb_position position = pdb_error_position(err, sources, count);
    const struct pdb_source *source = position.source;
    struct pdb_buf buf = {.arena = arena};
    if (source && source->name) {
        pdb_put_printable(&buf, pdb_str_of(source->name));
        pdb_buf_char(&buf, ':');
    }
    if (source)
        pdb_buf_printf(&buf, "%zu:%zu: ", position.line, position.column);
    struct pdb_str rest = pdb_str_of(err->message), line;
    for (const char *separator = ""; pdb_str_next(&rest, '\n', &line); separator = "\n") {
        pdb_buf_text(&buf, separator);
        pdb_put_printable(&buf, line);
    }
    if (source)
        put_excerpt(&buf, source->text, err->offset - source->base, err->length);
    return pdb_buf_view(&buf);
}
