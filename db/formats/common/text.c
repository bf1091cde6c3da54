#include "db/formats/common/text.h"

#include <strings.h>

#include "db/text/scan.h"

enum {
    TEXT_EVIDENCE = 1024,
    FIRST_HEAD = 64 * 1024,
    ENOUGH_LINES = 32,
    QUOTED_BYTES = 60,
};

bool pdb_is_text(struct pdb_str head)
{
    size_t size = PDB_MIN(head.len, TEXT_EVIDENCE), controls = 0;
    for (size_t i = 0; i < size; i++) {
        char c = head.ptr[i];
        controls += (uint8_t)c < ' ' && !pdb_is_blank(c) && c != '\x1b' && c != '\x1a';
    }
    return controls <= 1 + size / 32;
}

bool pdb_opens_json_object(struct pdb_str text)
{
    const char *wanted = "{\"";
    for (size_t i = 0; i < text.len && *wanted; i++)
        if (!pdb_is_blank(text.ptr[i]) && text.ptr[i] != *wanted++)
            return false;
    return !*wanted;
}

struct pdb_str pdb_line_content(struct pdb_str line)
{
    /* DOS ends a file with Ctrl-Z. */
    while (line.len && (pdb_is_blank(line.ptr[line.len - 1]) || line.ptr[line.len - 1] == '\x1a'))
        line.len--;
    pdb_take_prefix(&line, "\xef\xbb\xbf");
    return line;
}

bool pdb_line_is_idle(struct pdb_str line)
{
    /* Ruby's frames can start "#<Class:". */
    return !line.len || (line.ptr[0] == '#' && !pdb_str_starts(line, "#<"));
}

bool pdb_text_next_line(const struct pdb_input *input, struct pdb_str *rest, struct pdb_str *line)
{
    if (!rest->len)
        return false;
    const char *end = memchr(rest->ptr, input->line_end, rest->len);
    size_t length = end ? (size_t)(end - rest->ptr) : rest->len;
    *line = pdb_line_content(pdb_str_slice(*rest, 0, length));
    *rest = pdb_str_slice(*rest, length + (end != NULL), rest->len);
    return true;
}

static bool has_enough_lines(const struct pdb_input *input, struct pdb_str head)
{
    size_t count = 0;
    for (struct pdb_str line; count < ENOUGH_LINES && pdb_text_next_line(input, &head, &line);)
        count += !pdb_line_is_idle(pdb_str_trim(line));
    return count == ENOUGH_LINES;
}

/* The size of a head depends only on the bytes, never on how a pipe delivered them. */
enum pdb_status pdb_peek_head(struct pdb_input *input, struct pdb_str *head, struct pdb_error *err)
{
    for (size_t size = FIRST_HEAD;; size *= 4) {
        PDB_TRY(pdb_input_peek(input, size + 1, head, err));
        bool whole = head->len <= size;
        head->len = PDB_MIN(head->len, size);
        if (!pdb_is_text(*head) || pdb_opens_json_object(*head))
            return PDB_OK;
        /* Old Macs end lines with CR alone; an editor may since have added a last LF. */
        struct pdb_str inner = pdb_str_trim(*head);
        bool old_mac = !memchr(inner.ptr, '\n', inner.len) && memchr(inner.ptr, '\r', inner.len);
        input->line_end = old_mac ? '\r' : '\n';
        if (whole)
            return PDB_OK;
        const char *last_end = memrchr(head->ptr, input->line_end, head->len);
        size_t lines = last_end ? (size_t)(last_end + 1 - head->ptr) : 0;
        bool enough = has_enough_lines(input, pdb_str_slice(*head, 0, lines));
        if (enough)
            head->len = lines;
        if (enough || size >= PDB_LONGEST_HEAD)
            return PDB_OK;
    }
}

void pdb_text_skip_title(struct pdb_read *read, struct pdb_str head, size_t size)
{
    struct pdb_str rest = pdb_str_slice(head, 0, size), line, first = {0};
    size_t first_number = 0, last_number = 0;
    while (pdb_text_next_line(read->input, &rest, &line)) {
        read->input->line++;
        line = pdb_str_trim(line);
        if (pdb_line_is_idle(line))
            continue;
        last_number = read->input->line;
        if (!first_number) {
            first_number = last_number;
            first = line;
        }
    }
    const char *quoted = pdb_text_quote(read->scratch, first);
    if (first_number < last_number)
        pdb_builder_note(read->builder, "passed over lines %zu to %zu, above the data: %s",
                         first_number, last_number, quoted);
    else if (first_number)
        pdb_builder_note(read->builder, "passed over line %zu, above the data: %s", first_number,
                         quoted);
    pdb_input_skip(read->input, size);
}

void pdb_tally_line(const struct pdb_read *read, struct pdb_line_tally *tally)
{
    if (!tally->count++)
        tally->first = read->input->line;
}

void pdb_note_lines(struct pdb_read *read, struct pdb_line_tally tally, const char *what)
{
    if (tally.count)
        pdb_builder_note(read->builder, "%s: %zu, from line %zu on", what, tally.count,
                         tally.first);
}

const char *pdb_text_quote(struct pdb_arena *arena, struct pdb_str line)
{
    struct pdb_buf quoted = {.arena = arena};
    line = pdb_str_trim(line);
    size_t shown = PDB_MIN(line.len, QUOTED_BYTES);
    while (shown && shown < line.len && (line.ptr[shown] & 0xc0) == 0x80)
        shown--;
    pdb_buf_char(&quoted, '"');
    for (size_t i = 0; i < shown; i++) {
        if ((uint8_t)line.ptr[i] < ' ' || line.ptr[i] == 0x7f)
            pdb_buf_printf(&quoted, "\\x%02x", line.ptr[i]);
        else
            pdb_buf_char(&quoted, line.ptr[i]);
    }
    pdb_buf_text(&quoted, shown < line.len ? "...\"" : "\"");
    return quoted.ptr;
}
