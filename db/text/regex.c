#include "db/text/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "db/base/stop.h"

enum {
    STEP_LIMIT = 10000000,
    HEAP_LIMIT_KB = 64 * 1024,
    BYTES_PER_STEP = 16, /* passing over text is cheaper than trying an item of the pattern */
    STEPS_PER_LOOK = 1 << 14,
    QUICK_STEPS = 1 << 22,
};

struct pdb_regex {
    struct pdb_str pattern;
    uint32_t options;
    pcre2_code *code;
    pcre2_code *careful; /* compiled when a name first needs it */
    pcre2_match_data *match;
    pcre2_match_context *limits;
    bool uncounted; /* it is too long to have callouts */

    /* Of the present name: */
    size_t steps, next_look, position;
};

/* PCRE2's own limit starts again at each position of a search, and misses the text that a repeat
 * runs over. So it calls this before each item of the pattern. */
static int count_step(pcre2_callout_block *block, void *context)
{
    struct pdb_regex *regex = context;
    struct pdb_error ignored;
    size_t at = block->current_position;
    regex->steps += 1 + (at > regex->position ? at - regex->position : 0) / BYTES_PER_STEP;
    regex->position = at;
    if (regex->steps < regex->next_look)
        return 0;
    regex->next_look = regex->steps + STEPS_PER_LOOK;
    bool ends = regex->steps > STEP_LIMIT || pdb_stop_check(pdb_heeded_stop(), &ignored) != PDB_OK;
    return ends ? PCRE2_ERROR_CALLOUT : 0;
}

static void release(void *thing)
{
    struct pdb_regex *regex = thing;
    pcre2_match_context_free(regex->limits);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->careful);
    pcre2_code_free(regex->code);
}

static pcre2_code *compile(const struct pdb_regex *regex, uint32_t more, int *code, size_t *offset)
{
    return pcre2_compile((PCRE2_SPTR)regex->pattern.ptr, regex->pattern.len, regex->options | more,
                         code, offset, NULL);
}

enum pdb_status pdb_regex_compile(struct pdb_arena *arena, struct pdb_str pattern, bool whole,
                                  struct pdb_regex **out, struct pdb_error *err)
{
    struct pdb_regex *regex = PDB_NEW(arena, struct pdb_regex);
    regex->options = PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF |
                     PCRE2_NEVER_BACKSLASH_C | (whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
    int code;
    size_t offset;
    regex->pattern = pdb_str_copy(arena, pattern);
    pdb_arena_defer(arena, release, regex);
    regex->code = compile(regex, 0, &code, &offset);
    if (!regex->code && code != PCRE2_ERROR_HEAP_FAILED) {
        PCRE2_UCHAR cause[160];
        pcre2_get_error_message(code, cause, sizeof cause);
        return pdb_fail(err, PDB_BAD_QUERY, "bad regular expression \"%.200s\": %s at offset %zu",
                        regex->pattern.ptr, (const char *)cause, offset);
    }
    regex->match = regex->code ? pcre2_match_data_create_from_pattern(regex->code, NULL) : NULL;
    regex->limits = pcre2_match_context_create(NULL);
    if (!regex->match || !regex->limits)
        pdb_out_of_memory();
    pcre2_set_callout(regex->limits, count_step, regex);
    pcre2_set_heap_limit(regex->limits, HEAP_LIMIT_KB);
    *out = regex;
    return PDB_OK;
}

static void start_name(struct pdb_regex *regex)
{
    regex->steps = 0;
    regex->next_look = STEPS_PER_LOOK;
}

static int run(struct pdb_regex *regex, const pcre2_code *code, size_t limit, struct pdb_str text,
               size_t from, uint32_t options)
{
    pcre2_set_match_limit(regex->limits, (uint32_t)limit);
    return pcre2_match(code, (PCRE2_SPTR)(text.ptr ? text.ptr : ""), text.len, from, options,
                       regex->match, regex->limits);
}

static void compile_careful(struct pdb_regex *regex)
{
    int code;
    size_t offset;
    regex->careful = compile(regex, PCRE2_AUTO_CALLOUT, &code, &offset);
    regex->uncounted = !regex->careful && code != PCRE2_ERROR_HEAP_FAILED;
    if (regex->uncounted) /* as a list of 1,000 pods is; PCRE2 must count what a repeat runs over */
        regex->careful = compile(regex, PCRE2_NO_AUTO_POSSESS, &code, &offset);
    if (!regex->careful)
        pdb_out_of_memory();
}

static int run_carefully(struct pdb_regex *regex, struct pdb_str text, size_t from,
                         uint32_t options)
{
    if (!regex->careful)
        compile_careful(regex);
    size_t left = text.len - from;
    bool shared = regex->uncounted && !(regex->options & PCRE2_ANCHORED); /* between positions */
    regex->position = from;
    regex->steps += 1 + left / BYTES_PER_STEP / 4; /* it checks the encoding of all that is left */
    return run(regex, regex->careful, STEP_LIMIT / (shared ? left + 1 : 1), text, from, options);
}

/* Counting is slow, so a name first gets a limit that is safe without: it holds at each position,
 * and each of PCRE2's steps may run over the whole name. */
static enum pdb_status match_from(struct pdb_regex *regex, struct pdb_str text, size_t from,
                                  uint32_t options, bool *matched, struct pdb_error *err)
{
    size_t limit = QUICK_STEPS / (text.len + 1) / (text.len + 1);
    int found =
        limit ? run(regex, regex->code, limit, text, from, options) : PCRE2_ERROR_MATCHLIMIT;
    if (found == PCRE2_ERROR_MATCHLIMIT)
        found = run_carefully(regex, text, from, options);
    *matched = found >= 0;
    if (found == PCRE2_ERROR_NOMEMORY)
        pdb_out_of_memory();
    pdb_heed_stop();
    if (found < 0 && found != PCRE2_ERROR_NOMATCH)
        return pdb_fail(err, PDB_BAD_QUERY,
                        "the regular expression \"%.200s\" passed the limit of %d steps on one "
                        "name; avoid repeats that are nested or side by side",
                        regex->pattern.ptr, STEP_LIMIT);
    return PDB_OK;
}

enum pdb_status pdb_regex_match(struct pdb_regex *regex, struct pdb_str text, bool *matched,
                                struct pdb_error *err)
{
    start_name(regex);
    return match_from(regex, text, 0, 0, matched, err);
}

size_t pdb_regex_group_count(const struct pdb_regex *regex)
{
    return pcre2_get_ovector_count(regex->match) - 1;
}

struct pdb_str pdb_regex_group(const struct pdb_regex *regex, struct pdb_str text, size_t group)
{
    const size_t *bounds = pcre2_get_ovector_pointer(regex->match);
    if (group > pdb_regex_group_count(regex) || bounds[2 * group] == PCRE2_UNSET)
        return PDB_STR("");
    return pdb_str_slice(text, bounds[2 * group], bounds[2 * group + 1]);
}

/* The length of the group reference at the start of `text`, or 0 if there is none. */
static size_t read_reference(struct pdb_str text, size_t *group)
{
    bool braced = pdb_str_starts(text, "${");
    size_t first = braced ? 2 : 1, at = first;
    if (text.ptr[0] != '$')
        return 0;
    for (*group = 0; at < text.len && at < first + 2 && text.ptr[at] >= '0' && text.ptr[at] <= '9';)
        *group = *group * 10 + (size_t)(text.ptr[at++] - '0');
    if (at == first || (braced && (at == text.len || text.ptr[at] != '}')))
        return 0;
    return at + braced;
}

size_t pdb_replacement_groups(struct pdb_str replacement)
{
    size_t highest = 0;
    while (replacement.len) {
        size_t group = 0, used = read_reference(replacement, &group);
        if (used)
            highest = PDB_MAX(highest, group);
        else
            used = pdb_str_starts(replacement, "$$") ? 2 : 1;
        replacement = pdb_str_slice(replacement, used, replacement.len);
    }
    return highest;
}

static void expand(const struct pdb_regex *regex, struct pdb_str text, struct pdb_str replacement,
                   struct pdb_buf *out)
{
    while (replacement.len) {
        size_t group = 0, used = read_reference(replacement, &group);
        if (used) {
            pdb_buf_str(out, pdb_regex_group(regex, text, group));
        } else {
            pdb_buf_char(out, replacement.ptr[0]);
            used = pdb_str_starts(replacement, "$$") ? 2 : 1;
        }
        replacement = pdb_str_slice(replacement, used, replacement.len);
    }
}

enum pdb_status pdb_regex_replace(struct pdb_regex *regex, struct pdb_str text,
                                  struct pdb_str replacement, struct pdb_buf *out,
                                  struct pdb_error *err)
{
    const size_t *bounds = pcre2_get_ovector_pointer(regex->match);
    size_t done = 0;
    start_name(regex);
    /* As in sed and Go, an empty match right after another match does not count. */
    for (uint32_t options = 0;; options = PCRE2_NOTEMPTY_ATSTART) {
        bool matched;
        PDB_TRY(match_from(regex, text, done, options, &matched, err));
        if (!matched)
            break;
        pdb_buf_str(out, pdb_str_slice(text, done, bounds[0]));
        expand(regex, text, replacement, out);
        done = bounds[1];
    }
    pdb_buf_str(out, pdb_str_slice(text, done, text.len));
    return PDB_OK;
}
