#include "db/formats/perf/layout.h"

#include "db/formats/common/text.h"
#include "db/formats/perf/header.h"
#include "db/formats/perf/line.h"

static bool has_evident_frame(const struct pdb_perf_header *header)
{
    struct pdb_str frame = header->frame;
    /* The field before it leaves one or two blanks more than the padding. */
    return frame.len &&
           (pdb_perf_is_evident_frame(frame) ||
            pdb_perf_is_aligned_frame(pdb_str_slice(frame, 1, frame.len)) ||
            (frame.len > 2 && pdb_perf_is_aligned_frame(pdb_str_slice(frame, 2, frame.len))));
}

static struct pdb_str next_data_line(const struct pdb_read *read, struct pdb_str *rest)
{
    for (struct pdb_str line; pdb_text_next_line(read->input, rest, &line);) {
        struct pdb_str after = *rest, next = PDB_STR("");
        if (pdb_str_starts(pdb_str_trim(line), "#"))
            pdb_text_next_line(read->input, &after, &next);
        if (line.len && !pdb_perf_is_comment(line, next))
            return line;
    }
    return PDB_STR("");
}

static bool starts_samples(const struct pdb_perf_header *header, struct pdb_str line,
                           struct pdb_str next)
{
    bool timed = header->time >= 0;
    if (header->record.len || header->metric || (!timed && !header->event.len))
        return false;
    return (timed && header->tid.len && header->event.len) || has_evident_frame(header) ||
           ((!pdb_perf_is_warning(line) || (timed && header->tid.len)) &&
            pdb_perf_is_evident_frame(next));
}

/* Without time or event, only perf's exact padding says that a line is a header. */
static bool starts_plain_samples(const struct pdb_perf_header *header, struct pdb_str line,
                                 struct pdb_str next)
{
    if (header->frame.len)
        return *line.ptr != '\t';
    return !pdb_perf_is_evident_frame(line) && pdb_perf_is_aligned_frame(next) && *next.ptr == '\t';
}

/* All samples have the same fields. So if one has no id, what looked like another's ends its name.
 */
static bool any_lacks_id(const struct pdb_read *read, struct pdb_str line, struct pdb_str rest)
{
    for (struct pdb_str next; line.len; line = next) {
        struct pdb_perf_header header;
        next = next_data_line(read, &rest);
        pdb_perf_parse_header(line, &header);
        if (header.time >= 0 && !header.tid.len && starts_samples(&header, line, next))
            return true;
    }
    return false;
}

bool pdb_perf_find_layout(const struct pdb_read *read, struct pdb_str head,
                          struct pdb_perf_layout *layout)
{
    enum { SEARCHED_LINES = 2048 };
    struct pdb_str rest = head, line = next_data_line(read, &rest), above = {0};
    size_t lines = 0, frames = 0;
    bool plain = false;
    *layout = (struct pdb_perf_layout){0};
    for (; line.len && lines < SEARCHED_LINES; lines++) {
        struct pdb_str next = next_data_line(read, &rest);
        struct pdb_perf_header header;
        pdb_perf_parse_header(line, &header);
        struct pdb_perf_layout found = {(size_t)(line.ptr - head.ptr),
                                        true,
                                        header.time >= 0,
                                        header.event.len > 0,
                                        header.tid.len > 0,
                                        header.frame.len > 0};
        bool frame = *line.ptr == '\t' && pdb_perf_is_aligned_frame(line);
        if (!frame && starts_samples(&header, line, next)) {
            *layout = found;
            layout->ids &= header.padded_id || !any_lacks_id(read, next, rest);
            if (!header.comm.len && pdb_perf_name_runs_on(above, line, &header))
                layout->title_size = (size_t)(above.ptr - head.ptr);
            return true;
        }
        if (!plain && (plain = starts_plain_samples(&header, line, next)))
            *layout = found;
        frames += (pdb_perf_is_aligned_frame(line) && pdb_perf_is_evident_frame(line)) ||
                  has_evident_frame(&header);
        above = line;
        line = next;
    }
    return frames * 3 > lines;
}

/* What `perf script --header` prints of a recording with no samples. */
static bool is_header_alone(const struct pdb_read *read, struct pdb_str head)
{
    return pdb_str_starts(head, "# ========") && !next_data_line(read, &head).len;
}

/* Without a time, an id and an event, one header proves little: prose and code have words that end
 * in colons. So frames, or headers of the same event, must make up much of what follows. */
static bool is_borne_out(const struct pdb_read *read, struct pdb_str rest)
{
    enum { SEARCHED_LINES = 256 };
    struct pdb_perf_header first, header;
    struct pdb_str line = next_data_line(read, &rest);
    pdb_perf_parse_header(line, &first);
    size_t lines = 0, fitting = 0;
    for (; line.len && lines < SEARCHED_LINES; line = next_data_line(read, &rest)) {
        pdb_perf_parse_header(line, &header);
        bool same = first.tid.len && header.tid.len && first.event.len &&
                    pdb_str_equal(first.event, header.event);
        lines += !pdb_perf_is_trailer(line) && !pdb_str_contains(line, "PERF_RECORD_");
        fitting += same || pdb_perf_is_evident_frame(line) || has_evident_frame(&header);
    }
    return fitting * 4 >= lines;
}

bool pdb_perf_sniff(struct pdb_read *read, struct pdb_str head)
{
    enum { LONG_TITLE = 4096 };
    struct pdb_perf_layout layout;
    if (is_header_alone(read, head))
        return true;
    if (!pdb_is_text(head) || pdb_opens_json_object(head) ||
        !pdb_perf_find_layout(read, head, &layout))
        return false;
    if (!(layout.time && layout.ids && layout.event) &&
        !is_borne_out(read, pdb_str_slice(head, layout.title_size, head.len)))
        return false;
    /* A README may quote a sample; a recording has more than a title above it only in comments. */
    struct pdb_str title = pdb_str_slice(head, 0, layout.title_size);
    size_t prose = 0;
    for (struct pdb_str line; (line = next_data_line(read, &title)).len;) {
        if (pdb_str_starts(line, "```"))
            return false;
        prose += pdb_perf_is_warning(line) || pdb_perf_is_evident_frame(line) ||
                         pdb_str_contains(line, "PERF_RECORD_")
                     ? 0
                     : line.len;
    }
    return prose <= PDB_MIN(LONG_TITLE, 256 + head.len - layout.title_size);
}
