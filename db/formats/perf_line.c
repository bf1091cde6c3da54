#include "db/formats/perf_line.h"

#include "db/formats/text.h"

/* With the blank before them. Padding is all that tells some fields from others. */
enum { PERIOD_WIDTH = 11, ADDRESS_WIDTH = 17 };

struct word {
    struct pdb_str text; /* empty if there is none */
    size_t width;        /* with the blanks before it */
};

static struct word take_first(struct pdb_str *rest)
{
    size_t start = 0;
    while (start < rest->len && pdb_is_blank(rest->ptr[start]))
        start++;
    size_t end = start;
    while (end < rest->len && !pdb_is_blank(rest->ptr[end]))
        end++;
    struct word word = {pdb_str_slice(*rest, start, end), end};
    *rest = pdb_str_slice(*rest, end, rest->len);
    return word;
}

static struct word first_of(struct pdb_str text)
{
    return take_first(&text);
}

static struct word last_of(struct pdb_str text)
{
    size_t start = text.len;
    while (start && !pdb_is_blank(text.ptr[start - 1]))
        start--;
    size_t padded = start;
    while (padded && pdb_is_blank(text.ptr[padded - 1]))
        padded--;
    return (struct word){pdb_str_slice(text, start, text.len), text.len - padded};
}

static bool ends_in(struct pdb_str text, char last)
{
    return text.len && text.ptr[text.len - 1] == last;
}

static bool made_of(struct pdb_str text, const char *characters)
{
    for (size_t i = 0; i < text.len; i++)
        if (!text.ptr[i] || !strchr(characters, text.ptr[i]))
            return false;
    return text.len > 0;
}

static bool is_hex(struct pdb_str text)
{
    return text.len <= 16 && made_of(text, "0123456789abcdef");
}

/* "2371.776716:", in seconds. */
static bool parse_time(struct pdb_str word, int64_t *time)
{
    const char *point = ends_in(word, ':') ? memchr(word.ptr, '.', word.len) : NULL;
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
    return word.len > 1 && ends_in(word, ':');
}

static bool is_id(struct pdb_str text)
{
    int64_t id;
    return pdb_parse_digits(text, &id) || pdb_str_is(text, "-1");
}

static bool is_cpu(struct pdb_str word)
{
    return word.len > 2 && *word.ptr == '[' && ends_in(word, ']') &&
           is_id(pdb_str_slice(word, 1, word.len - 1));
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
    struct word clock = last_of(text);
    if (!pdb_str_contains(clock.text, ":") || !made_of(clock.text, "0123456789:."))
        return text;
    struct word date = last_of(pdb_str_slice(text, 0, text.len - clock.width));
    if (date.text.len == strlen("2026-12-25") && made_of(date.text, "0123456789-"))
        text.len -= date.width + clock.width;
    return text;
}

/* `comm` may hold blanks and numbers, so the fields after it are taken from the right. */
static void parse_task(struct pdb_str text, struct pdb_perf_header *header)
{
    text = without_time_of_day(text);
    struct word last = last_of(text);
    struct pdb_str before = pdb_str_slice(text, 0, text.len - last.width);
    bool misc = last.text.len <= 3 && made_of(last.text, "KUHGgMESp");
    if (misc && is_place(last_of(before).text))
        last = last_of(text = before);
    if (is_cpu(last.text))
        last = last_of(text = pdb_str_slice(text, 0, text.len - last.width));
    if (parse_ids(last.text, header))
        text.len -= last.width;
    header->comm = pdb_str_trim(text);
}

/* With no time between them, a period differs from an id only by its padding, or by coming after
 * a field that follows the id. */
static void parse_untimed_task(struct pdb_str text, struct pdb_perf_header *header)
{
    struct word last = last_of(text);
    struct pdb_str before = pdb_str_slice(text, 0, text.len - last.width);
    struct pdb_str earlier = last_of(before).text;
    bool after_ids = is_cpu(earlier) || (is_place(earlier) && pdb_str_contains(earlier, "/"));
    if ((after_ids || last.width >= PERIOD_WIDTH - !before.len) &&
        pdb_parse_digits(last.text, &header->period))
        text = before;
    parse_task(text, header);
}

static bool starts_trailer(struct pdb_str word)
{
    bool branch = pdb_str_starts(word, "0x") && pdb_str_contains(word, "/0x");
    return branch || pdb_str_is(word, "ilen:") || pdb_str_is(word, "insn:") ||
           pdb_str_is(word, "IPC:") || pdb_str_starts(word, "ABI:");
}

bool pdb_perf_is_trailer(struct pdb_str line)
{
    if (line.len > 1 && line.ptr[0] == '|' && pdb_is_digit(line.ptr[1]))
        return true;
    return line.len && pdb_is_blank(*line.ptr) && starts_trailer(first_of(line).text);
}

/* Whatever follows the module is another field, and no part of the symbol. */
static struct pdb_str up_to_module(struct pdb_str frame)
{
    size_t end = frame.len;
    bool in_module = false;
    if (ends_in(frame, ')'))
        return frame;
    for (struct pdb_str rest = frame; rest.len;) {
        struct pdb_str word = take_first(&rest).text;
        in_module |= pdb_str_starts(word, "(/") || pdb_str_starts(word, "([");
        if (in_module && ends_in(word, ')'))
            end = frame.len - rest.len;
    }
    return pdb_str_slice(frame, 0, end);
}

/* From the last padded address on: `-F +addr` puts another before it. */
static struct pdb_str own_frame(struct pdb_str rest)
{
    struct pdb_str frame = {0};
    for (bool first = true; rest.len; first = false) {
        struct pdb_str from = rest;
        struct word word = take_first(&rest);
        if (frame.len && starts_trailer(word.text)) {
            frame.len -= from.len;
            break;
        }
        if ((word.width >= ADDRESS_WIDTH || (first && ends_in(from, ')'))) && is_hex(word.text))
            frame = from;
    }
    return frame.len ? up_to_module(frame) : frame;
}

static void parse_after_time(struct pdb_str rest, struct pdb_perf_header *header)
{
    struct pdb_str from = rest;
    struct word word = take_first(&rest);
    struct pdb_str next = first_of(rest).text;
    if (pdb_str_starts(word.text, "PERF_RECORD_")) {
        header->record = word.text;
        return;
    }
    if ((word.width < ADDRESS_WIDTH || is_event(next)) &&
        pdb_parse_digits(word.text, &header->period)) {
        from = rest;
        word = take_first(&rest);
    }
    if (is_event(word.text)) {
        header->event = pdb_str_slice(word.text, 0, word.text.len - 1);
        from = rest;
    }
    header->frame = own_frame(from);
}

static bool parse_timed(struct pdb_str line, struct pdb_perf_header *header)
{
    for (struct pdb_str rest = line; rest.len;) {
        struct pdb_str before = pdb_str_slice(line, 0, line.len - rest.len);
        if (parse_time(take_first(&rest).text, &header->time)) {
            parse_task(before, header);
            parse_after_time(rest, header);
            return true;
        }
    }
    return false;
}

/* A word of `comm` or of a symbol can end in a colon too. An event is followed by nothing, by a
 * frame, or, if it is a tracepoint (`sched:sched_switch`), by anything. */
static bool parse_untimed(struct pdb_str line, struct pdb_perf_header *header)
{
    enum { MOST_CANDIDATES = 4 };
    size_t candidates = 0;
    for (struct pdb_str rest = line; rest.len && candidates < MOST_CANDIDATES;) {
        struct pdb_str before = pdb_str_slice(line, 0, line.len - rest.len);
        struct pdb_str word = take_first(&rest).text;
        if (!is_event(word))
            continue;
        candidates++;
        struct pdb_str event = pdb_str_slice(word, 0, word.len - 1);
        bool tracepoint = pdb_str_contains(event, ":") && !pdb_str_contains(event, "::");
        struct pdb_str next = rest;
        if (rest.len && !tracepoint &&
            (!is_hex(take_first(&next).text) || !own_frame(rest).len ||
             is_event(take_first(&next).text)))
            continue;
        header->event = event;
        header->frame = own_frame(rest);
        parse_untimed_task(before, header);
        return true;
    }
    return false;
}

/* Folded stacks with their counts set in a column also end in a padded number. */
static bool is_frame_beyond_doubt(struct pdb_str text)
{
    struct word address = take_first(&text), symbol = first_of(text);
    return address.width >= ADDRESS_WIDTH && address.width <= ADDRESS_WIDTH + 2 &&
           symbol.text.len && symbol.width == symbol.text.len + 1 &&
           !pdb_is_digit(*symbol.text.ptr);
}

void pdb_perf_parse_header(struct pdb_str line, struct pdb_perf_header *header)
{
    *header = (struct pdb_perf_header){.time = -1, .period = -1};
    if (parse_timed(line, header) || parse_untimed(line, header))
        return;
    struct pdb_str after_comm = line;
    take_first(&after_comm);
    header->frame = own_frame(after_comm);
    if (!is_frame_beyond_doubt(header->frame))
        header->frame.len = 0;
    size_t task = header->frame.len ? (size_t)(header->frame.ptr - line.ptr) : line.len;
    parse_untimed_task(pdb_str_slice(line, 0, task), header);
}

bool pdb_perf_take_address(struct pdb_str *line, uint64_t *address)
{
    static const uint8_t digit_plus_one[256] = {['0'] = 1, 2,  3,          4,  5,  6,  7,  8,
                                                9,         10, ['a'] = 11, 12, 13, 14, 15, 16};
    const char *at = line->ptr, *end = at + line->len;
    while (at < end && pdb_is_blank(*at))
        at++;
    const char *start = at;
    uint64_t value = 0;
    for (; at < end && digit_plus_one[(uint8_t)*at]; at++)
        value = value << 4 | (digit_plus_one[(uint8_t)*at] - 1U);
    if (at == start || at - start > 16 || (at < end && !pdb_is_blank(*at)))
        return false;
    *address = value;
    *line = (struct pdb_str){at, (size_t)(end - at)};
    return true;
}

bool pdb_perf_is_aligned_frame(struct pdb_str line)
{
    struct word word = first_of(line);
    return word.width == ADDRESS_WIDTH && is_hex(word.text);
}

static bool cut_suffix(struct pdb_str *text, const char *suffix)
{
    bool there = pdb_str_ends(*text, suffix);
    text->len -= there ? strlen(suffix) : 0;
    return there;
}

/* Where the last group in parentheses opens, if a blank comes before it; else 0. */
static size_t module_start(struct pdb_str text)
{
    if (!ends_in(text, ')'))
        return 0;
    size_t depth = 0, at = text.len;
    while (--at > 0 && (depth += (text.ptr[at] == ')') - (text.ptr[at] == '(')) > 0)
        continue;
    if (at && pdb_is_blank(text.ptr[at - 1]))
        return at;
    /* A path may hold a lone parenthesis. */
    for (at = text.len - 1; at > 1; at--)
        if (memcmp(text.ptr + at - 2, " (/", 3) == 0)
            return at - 1;
    return 0;
}

static struct pdb_str without_offset(struct pdb_str symbol)
{
    const char *plus = symbol.len ? memrchr(symbol.ptr, '+', symbol.len) : NULL;
    if (!plus)
        return symbol;
    size_t at = (size_t)(plus - symbol.ptr);
    struct pdb_str offset = pdb_str_slice(symbol, at, symbol.len);
    if (pdb_str_starts(offset, "+0x") && is_hex(pdb_str_slice(offset, 3, offset.len)))
        symbol.len = at;
    return symbol;
}

struct pdb_perf_frame pdb_perf_parse_frame(struct pdb_str text)
{
    struct pdb_perf_frame frame = {.inlined = cut_suffix(&text, " (inlined)")};
    size_t open = module_start(text);
    /* An inlined frame has no module, but its C++ symbol may end in a group of its own. */
    if (open && (!frame.inlined || text.ptr[open + 1] == '/')) {
        frame.has_module = true;
        frame.module = pdb_str_slice(text, open + 1, text.len - 1);
        cut_suffix(&frame.module, " (deleted)");
        text.len = open;
    }
    frame.symbol = without_offset(pdb_str_trim(text));
    if (pdb_str_is(frame.symbol, "[unknown]"))
        frame.symbol.len = 0;
    if (pdb_str_is(frame.module, "[unknown]") || pdb_str_is(frame.module, "unknown"))
        frame.module.len = 0;
    return frame;
}

bool pdb_perf_parse_source(struct pdb_str line, struct pdb_perf_source *source)
{
    bool indented = pdb_str_starts(line, "  ");
    *source = (struct pdb_perf_source){.inlined = cut_suffix(&line, " (inlined)")};
    line = pdb_str_trim(line);
    const char *colon = line.len ? memrchr(line.ptr, ':', line.len) : NULL;
    struct pdb_str file = pdb_str_slice(line, 0, colon ? (size_t)(colon - line.ptr) : 0);
    struct pdb_str rest = pdb_str_slice(line, file.len + (colon != NULL), line.len);
    struct word place = take_first(&rest);
    int64_t number = 0;
    if (colon && place.width == place.text.len &&
        (pdb_parse_digits(place.text, &number) || pdb_str_is(place.text, "?")) &&
        (!rest.len || pdb_str_starts(rest, " (discriminator"))) {
        source->file = pdb_str_is(file, "??") ? PDB_STR("") : file;
        source->line = number <= INT32_MAX ? (int32_t)number : 0;
        return true;
    }
    /* With no debug information: "module[address]" or "symbol+offset". */
    return indented && (ends_in(line, ']') || pdb_str_contains(line, "+") || !line.len);
}

bool pdb_perf_is_warning(struct pdb_str line)
{
    static const char *const starts[] = {"Warning:",
                                         "WARNING:",
                                         "Processed ",
                                         "Check IO/CPU overload",
                                         "[ perf ",
                                         "Failed to open ",
                                         "no symbols found in",
                                         "Kernel address maps",
                                         "BFD: ",
                                         "addr2line",
                                         "Check /proc/sys/",
                                         "Samples in kernel",
                                         "Lost ",
                                         "Missing symbols",
                                         "unwind: ",
                                         "Couldn't "};
    line = pdb_str_trim(line);
    for (size_t i = 0; i < PDB_COUNT(starts); i++)
        if (pdb_str_starts(line, starts[i]))
            return true;
    return pdb_str_ends(line, "out of order events recorded.") ||
           pdb_str_ends(line, "continuing without symbols") ||
           pdb_str_contains(line, "could not read first record") ||
           pdb_str_ends(line, "Restart the long running apps that use it!");
}
