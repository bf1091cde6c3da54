#include "cli/ab/workload.h"

#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/io.h"
#include "db/base/nearest.h"
#include "grammar/parse.h"

enum { LONGEST_FILE = 1 << 20, MOST_RUNS = 10000, DEFAULT_RUNS = 10, DEFAULT_WARMUP = 1 };
#define DEFAULT_TIMEOUT (10 * PDB_MINUTE)
#define DEFAULT_PERF_OPTIONS "-e cpu-clock -F 999 -g"

const char *const cli_side_names[PDB_SIDES] = {"baseline", "new"};

enum key {
    NAME,
    COMMAND,
    PROFILER,
    PERF_OPTIONS,
    INPUTS,
    WORK,
    RUNS,
    WARMUP,
    TIMEOUT,
    BASELINE_SUBJECT,
    NEW_SUBJECT,
    KEYS,
};

static const struct {
    const char *section, *name;
    bool required;
} keys[KEYS] = {
    [NAME] = {"workload", "name", true},
    [COMMAND] = {"workload", "command", true},
    [PROFILER] = {"workload", "profiler"},
    [PERF_OPTIONS] = {"workload", "perf_options"},
    [INPUTS] = {"workload", "inputs"},
    [WORK] = {"workload", "work"},
    [RUNS] = {"workload", "runs"},
    [WARMUP] = {"workload", "warmup"},
    [TIMEOUT] = {"workload", "timeout"},
    [BASELINE_SUBJECT] = {"baseline", "subject", true},
    [NEW_SUBJECT] = {"new", "subject", true},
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

static void explain_unknown(const char *section, const char *name, struct pdb_error *err)
{
    struct pdb_nearest nearest = {.word = pdb_str_of(name)};
    for (size_t i = 0; i < BASELINE_SUBJECT; i++)
        pdb_nearest_offer(&nearest, pdb_str_of(keys[i].name));
    if (strcmp(section, "baseline") == 0 || strcmp(section, "new") == 0)
        pdb_fail(err, PDB_BAD_QUERY,
                 "[%s] takes only 'subject', not '%s': the sides share everything else, so that "
                 "they do the same work",
                 section, name);
    else if (strcmp(section, "workload") != 0)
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
    while (key < KEYS &&
           (strcmp(keys[key].section, section) != 0 || strcmp(keys[key].name, name) != 0))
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

/* A value, with each of its lines trimmed and without those that are blank or comments. */
static const char *value_text(struct pdb_arena *arena, struct pdb_str value)
{
    struct pdb_buf text = {.arena = arena};
    struct pdb_str line;
    for (bool first = true; pdb_str_next(&value, '\n', &line); first = false) {
        line = pdb_str_trim(line);
        if (line.len && (first || line.ptr[0] != '#'))
            pdb_buf_printf(&text, "%s%.*s", text.len ? "\n" : "", PDB_FMT(line));
    }
    return pdb_buf_view(&text).ptr;
}

static enum pdb_status read_count(const char *text, size_t least, size_t *out,
                                  struct pdb_error *err)
{
    char *end;
    unsigned long count = strtoul(text, &end, 10);
    if (*end || count < least || count > MOST_RUNS)
        return pdb_fail(err, PDB_BAD_QUERY, "it must be a whole number from %zu to %d, not '%s'",
                        least, MOST_RUNS, text);
    *out = count;
    return PDB_OK;
}

static enum pdb_status read_timeout(struct pdb_arena *arena, const char *text, int64_t *out,
                                    struct pdb_error *err)
{
    bool bare = !text[strspn(text, "0123456789.")];
    PDB_TRY(pdb_parse_duration(pdb_format(arena, "%s%s", text, bare ? "s" : ""), out, err));
    return *out > 0 ? PDB_OK : pdb_fail(err, PDB_BAD_QUERY, "it must be above 0");
}

/* A line is one path if there is such a file; else it is a list. */
static void read_inputs(struct pdb_arena *arena, const char *text, struct cli_workload *out)
{
    struct pdb_str rest = pdb_str_of(text), line;
    while (pdb_str_next(&rest, '\n', &line)) {
        if (access(cli_workload_path(arena, out, line), F_OK) == 0) {
            PDB_PUSH(arena, out->inputs, pdb_str_copy(arena, line));
            continue;
        }
        char *state, *words = pdb_copy(arena, pdb_str_copy(arena, line).ptr, line.len + 1, 1);
        for (char *word; (word = strtok_r(words, " \t,", &state)); words = NULL)
            PDB_PUSH(arena, out->inputs, pdb_str_of(word));
    }
}

static enum pdb_status read_work(struct pdb_arena *arena, const char *text,
                                 struct cli_workload *out, struct pdb_error *err)
{
    out->work_pattern = text;
    PDB_TRY(pdb_regex_compile(arena, pdb_str_of(text), false, &out->work, err));
    if (pdb_regex_group_count(out->work) != 1)
        return pdb_fail(err, PDB_BAD_QUERY,
                        "it needs one group around the count, as in: served (\\d+) requests");
    return PDB_OK;
}

/* Keys come in their own order, so PROFILER is known by PERF_OPTIONS. */
static enum pdb_status apply(struct pdb_arena *arena, enum key key, const char *text,
                             struct cli_workload *out, struct pdb_error *err)
{
    if (!*text)
        return pdb_fail(err, PDB_BAD_QUERY, "it has no value");
    switch (key) {
    case NAME:
        out->name = text;
        break;
    case COMMAND:
        out->command = text;
        break;
    case PROFILER:
        if (strcmp(text, "perf") == 0)
            out->perf_options = DEFAULT_PERF_OPTIONS;
        else if (strcmp(text, "self") != 0)
            return pdb_fail(err, PDB_BAD_QUERY, "it must be 'self' or 'perf', not '%s'", text);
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
        return read_count(text, 1, &out->runs, err);
    case WARMUP:
        return read_count(text, 0, &out->warmup, err);
    case TIMEOUT:
        return read_timeout(arena, text, &out->timeout, err);
    default:
        out->subjects[key - BASELINE_SUBJECT] = text;
    }
    return PDB_OK;
}

enum pdb_status cli_workload_read(struct pdb_arena *arena, const char *path,
                                  struct cli_workload *out, struct pdb_error *err)
{
    struct reader reader = {.err = err};
    PDB_TRY(cli_read_file(arena, path, LONGEST_FILE, &reader.rest, err));
    if (strlen(reader.rest.ptr) != reader.rest.len)
        return pdb_fail(err, PDB_BAD_QUERY, "%s is not a text file", path);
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
        .runs = DEFAULT_RUNS,
        .warmup = DEFAULT_WARMUP,
        .timeout = DEFAULT_TIMEOUT};
    for (enum key key = 0; key < KEYS; key++) {
        if (!reader.lines[key] && keys[key].required)
            return pdb_fail(err, PDB_BAD_QUERY, "%s: [%s] needs '%s'", path, keys[key].section,
                            keys[key].name);
        if (reader.lines[key] &&
            apply(arena, key, value_text(arena, reader.values[key]), out, err) != PDB_OK)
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
