#include "db/formats/perf/line.h"

#include "db/formats/common/words.h"

bool pdb_perf_is_hex(struct pdb_str text)
{
    return text.len <= 16 && pdb_made_of(text, "0123456789abcdef");
}

/* A branch ends in flags and cycles, as in "from/to/P/-/-/12": predicted or not, in a transaction,
 * aborted. */
bool pdb_perf_has_branch(struct pdb_str text)
{
    for (size_t i = 0; i + 6 < text.len; i++) {
        const char *at = text.ptr + i;
        if (at[1] == '/' && at[3] == '/' && at[5] == '/' && memchr("PMN-", at[0], 4) &&
            memchr("X-", at[2], 2) && memchr("A-", at[4], 2) && pdb_is_digit(at[6]))
            return true;
    }
    return false;
}

/* `phys_addr`, which is padded without a blank before it, or a page size such as 4K. */
static bool is_memory_field(struct pdb_word word)
{
    struct pdb_str text = word.text;
    if (word.width == PDB_PERF_ADDRESS_WIDTH - 1 && word.width > text.len && pdb_perf_is_hex(text))
        return true;
    return pdb_str_is(text, "N/A") ||
           (text.len > 1 && memchr("KMG", text.ptr[text.len - 1], 3) &&
            pdb_made_of(pdb_str_slice(text, 0, text.len - 1), "0123456789"));
}

/* Whether `text` starts with a field that perf prints after a sample's frames. */
static bool starts_trailer(struct pdb_str text)
{
    struct pdb_word word = pdb_take_word(&text);
    if (pdb_str_is(word.text, "ilen:") || pdb_str_is(word.text, "insn:") ||
        pdb_str_is(word.text, "IPC:") || pdb_str_starts(word.text, "ABI:") ||
        (pdb_str_starts(word.text, "0x") && pdb_str_contains(word.text, "/0x")))
        return true;
    for (int fields = 0; fields < 3 && is_memory_field(word); fields++) {
        if (!text.len)
            return true;
        word = pdb_take_word(&text);
    }
    return false;
}

/* `text` starts with a word that is known to be no trailer. */
static struct pdb_str without_trailer(struct pdb_str text)
{
    struct pdb_str rest = text;
    do
        pdb_take_word(&rest);
    while (rest.len && !starts_trailer(rest));
    return pdb_str_slice(text, 0, text.len - rest.len);
}

/* `-F +brstackinsn` lists instructions under labels such as "main+22:", and says what it cannot. */
static bool is_disassembly(struct pdb_str line)
{
    static const char *const remarks[] = {"\tcannot ", "\tblock ", "\tmismatch of ", "\tbrstack ",
                                          "\t... "};
    for (size_t i = 0; i < PDB_COUNT(remarks); i++)
        if (pdb_str_starts(line, remarks[i]))
            return true;
    uint64_t address;
    if (!pdb_str_starts(line, "\t"))
        return false;
    if (!pdb_perf_take_address(&line, &address))
        return pdb_str_contains(line, "+") &&
               (pdb_ends_in(line, ':') || pdb_str_contains(line, ":\t"));
    return pdb_str_starts(line, "\tinsn:") || pdb_str_starts(line, "\tilen:") ||
           pdb_str_starts(line, "\t\t");
}

bool pdb_perf_is_trailer(struct pdb_str line)
{
    if (line.len > 1 && line.ptr[0] == '|' && pdb_is_digit(line.ptr[1]))
        return true;
    if (pdb_str_starts(line, " ") && starts_trailer(line))
        return true;
    return is_disassembly(line);
}

/* Whatever follows the module, or else the offset, is another field. A branch follows unspaced. */
static struct pdb_str without_later_fields(struct pdb_str frame)
{
    size_t module = 0, depth = 0;
    if (pdb_ends_in(frame, ')'))
        return frame;
    for (size_t i = 2; i < frame.len; i++)
        if (memcmp(frame.ptr + i - 2, " (/", 3) == 0 || memcmp(frame.ptr + i - 2, " ([", 3) == 0)
            module = i - 1;
    for (size_t i = module; module && i < frame.len; i++)
        if ((depth += (frame.ptr[i] == '(') - (frame.ptr[i] == ')')) == 0)
            return pdb_str_slice(frame, 0, i + 1);
    const char *offset = module || !frame.len ? NULL : memmem(frame.ptr, frame.len, "+0x", 3);
    if (offset && pdb_perf_has_branch(frame))
        frame.len = (size_t)(offset - frame.ptr) + strlen("+0x0");
    return frame;
}

struct pdb_str pdb_perf_own_frame(struct pdb_str rest)
{
    struct pdb_str frame = {0};
    for (bool first = true; rest.len; first = false) {
        struct pdb_str from = rest;
        if (frame.len && starts_trailer(from)) {
            frame.len -= from.len;
            break;
        }
        struct pdb_word word = pdb_take_word(&rest);
        if ((word.width >= PDB_PERF_ADDRESS_WIDTH || (first && pdb_ends_in(from, ')'))) &&
            pdb_perf_is_hex(word.text))
            frame = from;
    }
    return without_later_fields(frame);
}

bool pdb_perf_take_address(struct pdb_str *line, uint64_t *address)
{
    static const uint8_t digit_plus_one[256] = {['0'] = 1, 2,  3,          4,  5,  6,  7,  8,
                                                9,         10, ['a'] = 11, 12, 13, 14, 15, 16};
    if (!line->len)
        return false;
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
    struct pdb_word word = pdb_first_word(line);
    return word.width == PDB_PERF_ADDRESS_WIDTH && pdb_perf_is_hex(word.text);
}

bool pdb_perf_is_evident_frame(struct pdb_str line)
{
    uint64_t address;
    struct pdb_str text = line;
    if (!pdb_perf_take_address(&text, &address))
        return false;
    /* Indented code can have a short word, such as "e" or "add", end where an address would. */
    if (pdb_perf_is_aligned_frame(line) && (*line.ptr == '\t' || address > 0xffff))
        return true;
    struct pdb_perf_frame frame = pdb_perf_parse_frame(text);
    return frame.inlined || pdb_str_contains(text, "+0x") || pdb_str_ends(text, "unknown])") ||
           pdb_str_starts(frame.module, "/") || pdb_str_starts(frame.module, "[");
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
    if (!pdb_ends_in(text, ')'))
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
    if (pdb_str_starts(offset, "+0x") && pdb_perf_is_hex(pdb_str_slice(offset, 3, offset.len)))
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
        frame.module = without_offset(frame.module); /* `-F +dsoff` */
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
    line = pdb_str_trim(without_trailer(line));
    const char *colon = line.len ? memrchr(line.ptr, ':', line.len) : NULL;
    struct pdb_str file = pdb_str_slice(line, 0, colon ? (size_t)(colon - line.ptr) : 0);
    struct pdb_str rest = pdb_str_slice(line, file.len + (colon != NULL), line.len);
    struct pdb_word place = pdb_take_word(&rest);
    int64_t number = 0;
    if (colon && place.width == place.text.len &&
        (pdb_parse_digits(place.text, &number) || pdb_str_is(place.text, "?")) &&
        (!rest.len || pdb_str_starts(rest, " (discriminator"))) {
        source->file = pdb_str_is(file, "??") ? PDB_STR("") : file;
        source->line = number <= INT32_MAX ? (int32_t)number : 0;
        return true;
    }
    /* With no debug information: "module[address]" or "symbol+offset". */
    return indented && (pdb_ends_in(line, ']') || pdb_str_contains(line, "+") || !line.len);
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
