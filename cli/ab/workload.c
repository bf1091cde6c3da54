#include "cli/ab/workload.h"

#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "cli/ab/experiment.h"
#include "cli/ab/ini_value.h"
#include "cli/common/io.h"
#include "db/text/nearest.h"
#include "grammar/parse.h"

enum { LONGEST_FILE = 1 << 20, DEFAULT_WARMUP = 1 };
#define DEFAULT_TIMEOUT (10 * PDB_MINUTE)
#define DEFAULT_BUDGET (10 * PDB_MINUTE)
#define DEFAULT_PERF_OPTIONS "-e cpu-clock -F 999 -g"

enum key {
    NAME,
    COMMAND,
    BUILD,
    TOGETHER,
    PROFILER,
    PERF_OPTIONS,
    INPUTS,
    WORK,
    RUNS,
    WARMUP,
    TIMEOUT,
    BUDGET,
    BASELINE_REVISION,
    NEW_REVISION,
    BASELINE_SUBJECT,
    NEW_SUBJECT,
    KEYS,
};

static const struct {
    const char *section, *name;
    enum cli_value_kind kind;
    bool required;
} keys[KEYS] = {
    [NAME] = {"workload", "name", CLI_VALUE_TEXT, true},
    [COMMAND] = {"workload", "command", CLI_VALUE_SCRIPT, true},
    [BUILD] = {"workload", "build", CLI_VALUE_SCRIPT},
    [TOGETHER] = {"workload", "together"},
    [PROFILER] = {"workload", "profiler"},
    [PERF_OPTIONS] = {"workload", "perf_options", CLI_VALUE_LINES},
    [INPUTS] = {"workload", "inputs", CLI_VALUE_LINES},
    [WORK] = {"workload", "work", CLI_VALUE_PATTERN},
    [RUNS] = {"workload", "runs"},
    [WARMUP] = {"workload", "warmup"},
    [TIMEOUT] = {"workload", "timeout"},
    [BUDGET] = {"workload", "budget"},
    [BASELINE_REVISION] = {"baseline", "revision"},
    [NEW_REVISION] = {"new", "revision"},
    [BASELINE_SUBJECT] = {"baseline", "subject", CLI_VALUE_TEXT, true},
    [NEW_SUBJECT] = {"new", "subject", CLI_VALUE_TEXT, true},
};

/* inih finds sections and keys, but values are taken from the text itself: it would cut them at 200
 * bytes and at " ;", which would silently change a command. Its callbacks allocate nothing. */
struct reader {
    struct pdb_str rest, line; /* `line` is trimmed */
    size_t line_number, indent;
    struct pdb_str *open_value; /* which a line that is indented further continues */
    size_t open_indent;
    struct pdb_str values[KEYS];
    size_t lines[KEYS], bad_line;
    struct pdb_error *err;
};

static char *next_line(char *buffer, int size, void *context)
{
    struct reader *reader = context;
    struct pdb_str raw;
    if (reader->bad_line || !pdb_str_next(&reader->rest, '\n', &raw))
        return NULL;
    reader->line_number++;
    reader->line = pdb_str_trim(raw);
    reader->indent = reader->line.len ? (size_t)(reader->line.ptr - raw.ptr) : 0;
    if (reader->open_value && reader->indent > reader->open_indent) {
        const char *end = reader->line.ptr + reader->line.len;
        reader->open_value->len = (size_t)(end - reader->open_value->ptr);
        reader->line.len = 0;
    } else if (pdb_str_starts(reader->line, "[")) {
        reader->open_value = NULL;
    }
    snprintf(buffer, (size_t)size, "%.*s", PDB_FMT(reader->line));
    return buffer;
}

/* Whatever the letter case, and blanks around it. */
static bool is_word(const char *text, const char *word)
{
    struct pdb_str trimmed = pdb_str_trim(pdb_str_of(text));
    return trimmed.len == strlen(word) && strncasecmp(trimmed.ptr, word, trimmed.len) == 0;
}

static void explain_unknown(const char *section, const char *name, struct pdb_error *err)
{
    struct pdb_nearest nearest = {.word = pdb_str_of(name)};
    for (size_t i = 0; i < BASELINE_REVISION; i++)
        pdb_nearest_offer(&nearest, pdb_str_of(keys[i].name));
    if (is_word(section, "baseline") || is_word(section, "new"))
        pdb_fail(err, PDB_BAD_QUERY,
                 "[%s] takes only 'subject' and 'revision', not '%s': the sides share everything "
                 "else, so that they do the same work",
                 section, name);
    else if (!*section)
        pdb_fail(err, PDB_BAD_QUERY, "'%s' stands before any section; start with [workload]", name);
    else if (!is_word(section, "workload"))
        pdb_fail(err, PDB_BAD_QUERY,
                 "'%s' is in [%s]; the sections are [workload], [baseline] and [new]", name,
                 section);
    else if (pdb_nearest_is_close(&nearest))
        pdb_fail(err, PDB_BAD_QUERY, "unknown key '%s'; did you mean '%.*s'?", name,
                 PDB_FMT(nearest.best));
    else
        pdb_fail(err, PDB_BAD_QUERY, "unknown key '%s'; 'profdb ab --help' lists them", name);
}

static int take_key(void *context, const char *section, const char *name, const char *cut_value)
{
    struct reader *reader = context;
    size_t key = 0;
    (void)cut_value;
    while (key < KEYS && (!is_word(section, keys[key].section) || !is_word(name, keys[key].name)))
        key++;
    if (key == KEYS) {
        explain_unknown(section, name, reader->err);
    } else if (reader->lines[key]) {
        pdb_fail(reader->err, PDB_BAD_QUERY, "'%s' is set on line %zu already", name,
                 reader->lines[key]);
    } else {
        size_t start = strcspn(reader->line.ptr, "=:") + 1;
        reader->values[key] = pdb_str_slice(reader->line, start, reader->line.len);
        reader->lines[key] = reader->line_number;
        reader->open_value = &reader->values[key];
        reader->open_indent = reader->indent;
        return 1;
    }
    reader->bad_line = reader->line_number;
    return 0;
}

static enum pdb_status read_count(const char *text, size_t least, size_t *out,
                                  struct pdb_error *err)
{
    char *end;
    unsigned long count = strtoul(text, &end, 10);
    if (*end || count < least || count > CLI_MOST_RUNS)
        return pdb_fail(err, PDB_BAD_QUERY, "it must be a whole number from %zu to %d, not '%s'",
                        least, CLI_MOST_RUNS, text);
    *out = count;
    return PDB_OK;
}

static enum pdb_status read_duration(struct pdb_arena *arena, const char *text, int64_t *out,
                                     struct pdb_error *err)
{
    bool bare = !text[strspn(text, "0123456789.")];
    PDB_TRY(pdb_parse_duration(pdb_format(arena, "%s%s", text, bare ? "s" : ""), out, err));
    return *out > 0 ? PDB_OK : pdb_fail(err, PDB_BAD_QUERY, "it must be above 0");
}

static bool exists(struct pdb_arena *arena, const struct cli_workload *workload,
                   struct pdb_str path)
{
    return access(cli_workload_path(arena, workload, path), F_OK) == 0;
}

/* A line is one path if there is such a file; else it is a list. */
static void read_inputs(struct pdb_arena *arena, const char *text, struct cli_workload *out)
{
    struct pdb_str rest = pdb_str_of(text), line;
    while (pdb_str_next(&rest, '\n', &line)) {
        if (exists(arena, out, line)) {
            PDB_PUSH(arena, out->inputs, pdb_str_copy(arena, line));
            continue;
        }
        while (line.len) {
            struct pdb_str path = {line.ptr, PDB_MIN(strcspn(line.ptr, " \t,"), line.len)};
            if (!cli_take_quoted(&line, &path))
                line = pdb_str_slice(line, PDB_MAX(path.len, 1), line.len);
            if (path.len)
                PDB_PUSH(arena, out->inputs, pdb_str_copy(arena, path));
        }
    }
}

static enum pdb_status read_switch(const char *text, bool *out, struct pdb_error *err)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < PDB_COUNT(words); i++)
        if (is_word(text, words[i])) {
            *out = i % 2;
            return PDB_OK;
        }
    return pdb_fail(err, PDB_BAD_QUERY, "it must be 'yes' or 'no', not '%s'", text);
}

/* Quotes in a script are sh's, so around all of it they would make it the name of one program. */
static enum pdb_status check_script(struct pdb_arena *arena, const char *text,
                                    const struct cli_workload *workload, struct pdb_error *err)
{
    struct pdb_str rest = pdb_str_of(text), inside;
    if (!cli_take_quoted(&rest, &inside))
        return PDB_OK;
    rest = pdb_str_trim(rest);
    bool whole = !rest.len || pdb_str_starts(rest, "#") || pdb_str_starts(rest, "; ");
    if (*text != '"' && *text != '\'')
        return pdb_fail(err, PDB_BAD_QUERY,
                        "it has curled quotation marks, which sh does not know");
    if (!inside.len || (whole && pdb_str_contains(inside, " ") && !exists(arena, workload, inside)))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "take away the quotes around it: sh would read it as one word");
    return PDB_OK;
}

static enum pdb_status read_work(struct pdb_arena *arena, const char *text,
                                 struct cli_workload *out, struct pdb_error *err)
{
    out->work_is_fixed = is_word(text, "fixed");
    if (out->work_is_fixed)
        return PDB_OK;
    out->work_pattern = text;
    PDB_TRY(pdb_regex_compile(arena, pdb_str_of(text), false, &out->work, err));
    if (pdb_regex_group_count(out->work) != 1)
        return pdb_fail(err, PDB_BAD_QUERY,
                        "it needs one group around the count, as in: served (\\d+) requests");
    return PDB_OK;
}

/* Keys come in their own order, so PROFILER is known by PERF_OPTIONS, and a revision by its
 * subject. */
static enum pdb_status apply(struct pdb_arena *arena, enum key key, const char *text,
                             struct cli_workload *out, struct pdb_error *err)
{
    switch (key) {
    case NAME:
        if (cli_has_quote(pdb_str_of(text)))
            return pdb_fail(err, PDB_BAD_QUERY, "quotes must enclose all of it, once: %s", text);
        out->name = pdb_str_copy(arena, pdb_str_trim(pdb_str_of(text))).ptr;
        break;
    case COMMAND:
        out->command = text;
        return check_script(arena, text, out, err);
    case BUILD:
        out->build = text;
        return check_script(arena, text, out, err);
    case TOGETHER:
        return read_switch(text, &out->together, err);
    case PROFILER:
        out->profiler = cli_profiler_named(pdb_str_trim(pdb_str_of(text)));
        if (!out->profiler)
            return pdb_fail(err, PDB_BAD_QUERY,
                            "it must be self, perf, py-spy, node or java, not '%s'", text);
        if (out->profiler == &cli_profiler_perf)
            out->perf_options = DEFAULT_PERF_OPTIONS;
        break;
    case PERF_OPTIONS:
        if (!out->perf_options)
            return pdb_fail(err, PDB_BAD_QUERY, "it needs 'profiler = perf'");
        out->perf_options = text;
        break;
    case INPUTS:
        read_inputs(arena, text, out);
        break;
    case WORK:
        return read_work(arena, text, out, err);
    case RUNS:
        out->budget = 0;
        return read_count(text, 1, &out->runs, err);
    case WARMUP:
        return read_count(text, 0, &out->warmup, err);
    case TIMEOUT:
        return read_duration(arena, text, &out->timeout, err);
    case BUDGET:
        return read_duration(arena, text, &out->budget, err);
    case BASELINE_REVISION:
    case NEW_REVISION:
        out->revisions[key - BASELINE_REVISION] = text;
        break;
    default:
        if (out->revisions[key - BASELINE_SUBJECT] && *text == '/')
            return pdb_fail(err, PDB_BAD_QUERY, "with 'revision' it must be a relative path");
        out->subjects[key - BASELINE_SUBJECT] = text;
    }
    return PDB_OK;
}

/* With each line ended by LF alone, no byte order mark, and a blank for each no-break space, which
 * text that is copied from a page has. */
static enum pdb_status read_text(struct pdb_arena *arena, const char *path, struct pdb_str *out,
                                 struct pdb_error *err)
{
    static const char *const plain[][2] = {
        {"\r\n", "\n"}, {"\r", "\n"}, {"\ufeff", ""}, {"\u00a0", " "}};
    struct pdb_str bytes;
    struct pdb_buf text = {.arena = arena};
    PDB_TRY(cli_read_file(arena, path, LONGEST_FILE, &bytes, err));
    if (pdb_str_starts(bytes, "\xff\xfe") || pdb_str_starts(bytes, "\xfe\xff"))
        return pdb_fail(err, PDB_BAD_QUERY, "%s is in UTF-16; save it as UTF-8", path);
    if (strlen(bytes.ptr) != bytes.len)
        return pdb_fail(err, PDB_BAD_QUERY, "%s is not UTF-8 text: it holds a zero byte", path);
    for (const char *at = bytes.ptr; *at;) {
        size_t row = 0;
        while (row < PDB_COUNT(plain) && strncmp(at, plain[row][0], strlen(plain[row][0])) != 0)
            row++;
        bool found = row < PDB_COUNT(plain);
        pdb_buf_str(&text, found ? pdb_str_of(plain[row][1]) : (struct pdb_str){at, 1});
        at += found ? strlen(plain[row][0]) : 1;
    }
    *out = pdb_buf_view(&text);
    return PDB_OK;
}

enum pdb_status cli_workload_read(struct pdb_arena *arena, const char *path,
                                  struct cli_workload *out, struct pdb_error *err)
{
    struct reader reader = {.err = err};
    PDB_TRY(read_text(arena, path, &reader.rest, err));
    int line = ini_parse_stream(next_line, &reader, take_key, &reader);
    if (line && (size_t)line != reader.bad_line)
        pdb_fail(err, PDB_BAD_QUERY, "expected [section] or key = value");
    if (line)
        return pdb_error_prefix(err, "%s:%d", path, line);

    /* A definition that comes through a pipe has no folder of its own. */
    size_t folder_length = strlen(path) - pdb_str_basename(pdb_str_of(path)).len;
    bool piped = pdb_str_starts(pdb_str_of(path), "/dev/fd/") || strcmp(path, "/dev/stdin") == 0;
    *out = (struct cli_workload){
        .folder = pdb_format(arena, "%.*s", piped ? 0 : (int)folder_length, path).ptr,
        .budget = DEFAULT_BUDGET,
        .profiler = &cli_profiler_self,
        .warmup = DEFAULT_WARMUP,
        .timeout = DEFAULT_TIMEOUT};
    for (enum key key = 0; key < KEYS; key++) {
        if (!reader.lines[key] && keys[key].required)
            return pdb_fail(err, PDB_BAD_QUERY, "%s: [%s] needs '%s'", path, keys[key].section,
                            keys[key].name);
        const char *text;
        if (reader.lines[key] &&
            (cli_ini_value(arena, reader.values[key], keys[key].kind, &text, err) != PDB_OK ||
             apply(arena, key, text, out, err) != PDB_OK))
            return pdb_error_prefix(err, "%s:%zu: %s", path, reader.lines[key], keys[key].name);
    }
    return PDB_OK;
}

const char *cli_workload_path(struct pdb_arena *arena, const struct cli_workload *workload,
                              struct pdb_str path)
{
    const char *folder = pdb_str_starts(path, "/") ? "" : workload->folder;
    return pdb_format(arena, "%s%.*s", folder, PDB_FMT(path)).ptr;
}
