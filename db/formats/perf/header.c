#include "db/formats/perf/header.h"

#include "db/formats/common/words.h"
#include "db/formats/perf/line.h"

/* As perf pads each, with the blank before it. */
enum { ID_WIDTH = 6, TIME_WIDTH = 14, PERIOD_WIDTH = 11 };

/* "2371.776716:", in seconds. */
static bool parse_time(struct pdb_str word, int64_t *time)
{
    const char *point = pdb_ends_in(word, ':') ? memchr(word.ptr, '.', word.len) : NULL;
    if (!point)
        return false;
    size_t whole = (size_t)(point - word.ptr), places = word.len - whole - 2;
    int64_t seconds, fraction;
    if (places > 9 || !pdb_parse_digits(pdb_str_slice(word, 0, whole), &seconds) ||
        !pdb_parse_digits(pdb_str_slice(word, whole + 1, word.len - 1), &fraction) ||
        seconds >= INT64_MAX / PDB_SECOND)
        return false;
    for (; places < 9; places++)
        fraction *= 10;
    *time = seconds * PDB_SECOND + fraction;
    return true;
}

static bool is_event(struct pdb_str word)
{
    return word.len > 1 && pdb_ends_in(word, ':');
}

static bool is_id(struct pdb_str text)
{
    int64_t id;
    return pdb_parse_digits(text, &id) || pdb_str_is(text, "-1");
}

/* Three digits at least, which the "[1]" in a thread's name lacks. */
static bool is_cpu(struct pdb_str word)
{
    return word.len >= strlen("[000]") && *word.ptr == '[' && pdb_ends_in(word, ']') &&
           (is_id(pdb_str_slice(word, 1, word.len - 1)) || pdb_str_is(word, "[-01]"));
}

/* "tid" or "pid/tid". */
static bool parse_ids(struct pdb_str word, struct pdb_perf_header *header)
{
    const char *slash = memchr(word.ptr, '/', word.len);
    size_t cut = slash ? (size_t)(slash - word.ptr) : 0;
    struct pdb_str pid = pdb_str_slice(word, 0, cut);
    struct pdb_str tid = pdb_str_slice(word, cut + (slash != NULL), word.len);
    if (!is_id(tid) || (slash && !is_id(pid)))
        return false;
    header->pid = pid;
    header->tid = tid;
    return true;
}

static bool is_place(struct pdb_str word)
{
    return is_cpu(word) || parse_ids(word, &(struct pdb_perf_header){0});
}

/* `-F +tod` prints "2026-12-25 07:10:00.873862". */
static struct pdb_str without_time_of_day(struct pdb_str text)
{
    struct pdb_word clock = pdb_last_word(text);
    if (!pdb_str_contains(clock.text, ":") || !pdb_made_of(clock.text, "0123456789:."))
        return text;
    struct pdb_word date = pdb_last_word(pdb_str_slice(text, 0, text.len - clock.width));
    if (date.text.len == strlen("2026-12-25") && pdb_made_of(date.text, "0123456789-"))
        text.len -= date.width + clock.width;
    return text;
}

/* The first number of "tid" or "pid/tid" is padded, as that of a name like "worker 1/2" is not. */
static bool is_padded_id(struct pdb_word word)
{
    const char *slash = memchr(word.text.ptr, '/', word.text.len);
    return word.width - (slash ? (size_t)(word.text.ptr + word.text.len - slash) : 0) >= ID_WIDTH;
}

/* `comm` may hold blanks and numbers, so the fields after it are taken from the right. In a line
 * that is `padded` as perf pads it, so must an id be. */
static void parse_task(struct pdb_str text, bool padded, struct pdb_perf_header *header)
{
    text = without_time_of_day(text);
    struct pdb_word last = pdb_last_word(text);
    struct pdb_str before = pdb_str_slice(text, 0, text.len - last.width);
    bool misc = last.text.len <= 3 && pdb_made_of(last.text, "KUHGgMESp");
    if (misc && is_place(pdb_last_word(before).text))
        last = pdb_last_word(text = before);
    if (is_cpu(last.text))
        last = pdb_last_word(text = pdb_str_slice(text, 0, text.len - last.width));
    header->task = pdb_str_trim(text);
    header->padded_id = is_padded_id(last) || last.width == text.len;
    if ((!padded || header->padded_id) && parse_ids(last.text, header))
        text.len -= last.width;
    header->comm = pdb_str_trim(text);
}

/* With no time between them, a period differs from an id only by its padding, or by coming after
 * a field that follows the id. */
static void parse_untimed_task(struct pdb_str text, struct pdb_perf_header *header)
{
    struct pdb_word last = pdb_last_word(text);
    struct pdb_str before = pdb_str_slice(text, 0, text.len - last.width);
    struct pdb_word earlier = pdb_last_word(before);
    bool after_ids = is_cpu(earlier.text) || (is_place(earlier.text) && is_padded_id(earlier) &&
                                              pdb_str_contains(earlier.text, "/"));
    if ((after_ids || last.width >= PERIOD_WIDTH - !before.len) &&
        pdb_parse_digits(last.text, &header->period))
        text = before;
    parse_task(text, true, header);
}

/* `sched:sched_switch`, but not `cycles:ppp`, whose letters are modifiers. */
static bool is_tracepoint(struct pdb_str event)
{
    struct pdb_str group;
    pdb_str_next(&event, ':', &group);
    return event.len && !pdb_made_of(event, "ukhIGHpPSDWebRX");
}

static void set_event(struct pdb_str word, struct pdb_str rest, struct pdb_perf_header *header)
{
    header->event = pdb_str_slice(word, 0, word.len - 1);
    header->metric = pdb_str_is(header->event, "metric");
    header->has_text = rest.len && is_tracepoint(header->event);
}

static void parse_after_time(struct pdb_str rest, struct pdb_perf_header *header)
{
    struct pdb_str from = rest;
    struct pdb_word word = pdb_take_word(&rest);
    struct pdb_str next = pdb_first_word(rest).text;
    if (pdb_str_starts(word.text, "PERF_RECORD_")) {
        header->record = word.text;
        return;
    }
    if ((word.width < PDB_PERF_ADDRESS_WIDTH || is_event(next)) &&
        pdb_parse_digits(word.text, &header->period)) {
        from = rest;
        word = pdb_take_word(&rest);
    }
    if (is_event(word.text)) {
        set_event(word.text, rest, header);
        from = rest;
    }
    header->frame = pdb_perf_own_frame(from);
}

/* Whether what looks like a time is part of a name such as "py 3.11: io": it lies within the room
 * for `comm`, and an id and a time come after it. */
static bool lies_in_name(struct pdb_str line, struct pdb_str rest)
{
    int64_t time;
    if (pdb_str_trim(pdb_str_slice(line, 0, line.len - rest.len)).len > PDB_PERF_LONGEST_COMM)
        return false;
    for (struct pdb_str earlier = {0}; rest.len;) {
        struct pdb_str word = pdb_take_word(&rest).text;
        if (is_event(word))
            return earlier.len && is_place(earlier) && parse_time(word, &time);
        earlier = word;
    }
    return false;
}

static bool parse_timed(struct pdb_str line, struct pdb_perf_header *header)
{
    for (struct pdb_str rest = line; rest.len;) {
        struct pdb_str before = pdb_str_slice(line, 0, line.len - rest.len);
        struct pdb_word time = pdb_take_word(&rest);
        if (parse_time(time.text, &header->time) && !lies_in_name(line, rest)) {
            parse_after_time(rest, header);
            bool padded =
                time.width > time.text.len + 1 || pdb_first_word(rest).width >= PERIOD_WIDTH;
            parse_task(before, time.width >= TIME_WIDTH && padded, header);
            return true;
        }
    }
    return false;
}

/* A word of `comm` or of a symbol can end in a colon too. An event is followed by nothing, by a
 * frame, or, if its name has a colon (`sched:sched_switch`), by anything. */
static bool parse_untimed(struct pdb_str line, struct pdb_perf_header *header)
{
    enum { MOST_CANDIDATES = 4 };
    size_t candidates = 0;
    for (struct pdb_str rest = line; rest.len && candidates < MOST_CANDIDATES;) {
        struct pdb_str before = pdb_str_slice(line, 0, line.len - rest.len);
        struct pdb_str word = pdb_take_word(&rest).text;
        if (!is_event(word))
            continue;
        candidates++;
        struct pdb_str event = pdb_str_slice(word, 0, word.len - 1);
        bool qualified = pdb_str_contains(event, ":") && !pdb_str_contains(event, "::");
        struct pdb_str next = rest;
        if (rest.len && !qualified && !pdb_str_is(event, "metric") &&
            (!pdb_perf_is_hex(pdb_take_word(&next).text) || !pdb_perf_own_frame(rest).len ||
             is_event(pdb_take_word(&next).text)))
            continue;
        set_event(word, rest, header);
        header->frame = pdb_perf_own_frame(rest);
        parse_untimed_task(before, header);
        return true;
    }
    return false;
}

/* Folded stacks with their counts set in a column also end in a padded number. */
static bool is_frame_beyond_doubt(struct pdb_str text)
{
    bool evident = pdb_perf_is_evident_frame(text);
    struct pdb_word address = pdb_take_word(&text), symbol = pdb_first_word(text);
    bool aligned =
        address.width >= PDB_PERF_ADDRESS_WIDTH && address.width <= PDB_PERF_ADDRESS_WIDTH + 2;
    return (evident || aligned) && symbol.text.len && symbol.width == symbol.text.len + 1 &&
           !pdb_is_digit(*symbol.text.ptr);
}

void pdb_perf_parse_header(struct pdb_str line, struct pdb_perf_header *header)
{
    *header = (struct pdb_perf_header){.time = -1, .period = -1};
    if (parse_timed(line, header) || parse_untimed(line, header))
        return;
    struct pdb_str after_comm = line;
    pdb_take_word(&after_comm);
    header->frame = pdb_perf_own_frame(after_comm);
    if (!is_frame_beyond_doubt(header->frame))
        header->frame.len = 0;
    size_t task = header->frame.len ? (size_t)(header->frame.ptr - line.ptr) : line.len;
    parse_untimed_task(pdb_str_slice(line, 0, task), header);
}

bool pdb_perf_name_runs_on(struct pdb_str start, struct pdb_str line,
                           const struct pdb_perf_header *header)
{
    enum { WIDEST_ID = 8 };
    if (!start.len || *start.ptr == '#' || !header->tid.len || pdb_perf_is_warning(start))
        return false;
    size_t rest = header->comm.len ? (size_t)(header->comm.ptr + header->comm.len - line.ptr) : 0;
    struct pdb_str id = header->pid.len ? header->pid : header->tid;
    /* With no call chain, perf pads the whole name to one more than the longest. */
    return start.len + strlen("\n") + rest <= PDB_PERF_LONGEST_COMM + (*start.ptr == ' ') &&
           (rest || id.ptr - line.ptr <= WIDEST_ID);
}

bool pdb_perf_is_comment(struct pdb_str line, struct pdb_str next)
{
    if (!pdb_str_starts(pdb_str_trim(line), "#"))
        return false;
    struct pdb_perf_header header;
    pdb_perf_parse_header(line, &header);
    if (header.comm.len > PDB_PERF_LONGEST_COMM)
        return true;
    if (!header.tid.len && header.time < 0 && !header.event.len && !header.frame.len)
        return header.comm.len < 2 || !pdb_perf_is_aligned_frame(next);
    if (header.comm.ptr + header.comm.len - line.ptr == PDB_PERF_LONGEST_COMM + 1)
        return *line.ptr != ' ';
    return !pdb_perf_is_aligned_frame(next) && !pdb_perf_is_evident_frame(next);
}
