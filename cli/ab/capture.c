#include "cli/ab/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/ab/scratch.h"
#include "db/text/number.h"

const char *cli_profile_path(struct pdb_arena *arena, const char *scratch)
{
    return pdb_format(arena, "%s/profile", scratch).ptr;
}

static struct cli_words under_perf(struct pdb_arena *arena, const struct cli_recorder *recorder)
{
    struct cli_words words = {0};
    cli_add_words(arena, &words, "perf", "record", "--no-buildid-cache", "-o", recorder->recording,
                  NULL);
    char *state;
    char *rest = pdb_copy(arena, recorder->perf_options, strlen(recorder->perf_options) + 1, 1);
    for (char *word; (word = strtok_r(rest, " \t\n", &state)); rest = NULL)
        PDB_PUSH(arena, words, word);
    PDB_PUSH(arena, words, "--");
    for (size_t i = 0; i < recorder->command.argv.count; i++)
        PDB_PUSH(arena, words, recorder->command.argv.at[i]);
    return words;
}

void cli_recorder_start(struct pdb_arena *arena, const char *scratch, struct cli_recorder *recorder)
{
    recorder->recording = cli_profile_path(arena, scratch);
    PDB_PUSH(arena, recorder->command.environment,
             pdb_format(arena, "PROFILE=%s", recorder->recording).ptr);
    recorder->process = recorder->command;
    if (recorder->perf_options) {
        recorder->recording = pdb_format(arena, "%s/perf.data", scratch).ptr;
        recorder->process.argv = under_perf(arena, recorder);
    }
}

enum pdb_status cli_recorder_clear(const struct cli_recorder *recorder, struct pdb_error *err)
{
    if (unlink(recorder->recording) != 0 && errno != ENOENT)
        return pdb_fail_errno(err, "cannot remove %s", recorder->recording);
    return PDB_OK;
}

/* The last line that matches counts: those before it are likely to be progress reports. */
static enum pdb_status find_work(struct pdb_regex *pattern, struct pdb_str text,
                                 struct pdb_str *found, struct pdb_error *err)
{
    for (struct pdb_str line; pdb_str_next(&text, '\n', &line);) {
        bool matched;
        PDB_TRY(pdb_regex_match(pattern, line, &matched, err));
        if (matched)
            *found = pdb_regex_group(pattern, line, 1);
    }
    return PDB_OK;
}

static enum pdb_status read_work(struct pdb_arena *arena, const struct cli_recorder *recorder,
                                 struct pdb_str *out, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_str found = {0};
    PDB_TRY(
        find_work(recorder->work, cli_read_tail(scratch, recorder->process.output), &found, err));
    if (!found.len)
        PDB_TRY(find_work(recorder->work, cli_read_tail(scratch, recorder->process.errors), &found,
                          err));
    if (!found.len)
        return pdb_fail(err, PDB_IO, "no line of the output matches 'work = %s'",
                        recorder->work_pattern);

    struct pdb_buf digits = {.arena = arena};
    for (size_t i = 0; i < found.len; i++)
        if (found.ptr[i] != ',' && found.ptr[i] != '_')
            pdb_buf_char(&digits, found.ptr[i]);
    *out = pdb_buf_view(&digits);
    if (!(pdb_parse_decimal(*out) > 0))
        return pdb_fail(err, PDB_IO, "'work' found '%.*s', which is not a number above 0",
                        PDB_FMT(found));
    pdb_arena_free(scratch);
    return PDB_OK;
}

static void close_descriptor(void *fd)
{
    close(*(int *)fd);
}

static enum pdb_status read_profile(struct pdb_arena *arena, const struct cli_recorder *recorder,
                                    struct pdb_profile *out, struct pdb_error *err)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    int *fd = PDB_NEW(holder, int);
    *fd = open(recorder->recording, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*fd < 0 && errno == ENOENT)
        return pdb_fail(err, PDB_IO,
                        "the command wrote no profile; it must write \"$PROFILE\", unless "
                        "'profiler = perf' records it");
    if (*fd < 0)
        return pdb_fail_errno(err, "cannot open the profile");
    pdb_arena_defer(holder, close_descriptor, fd);
    if (pdb_read_fd(arena, *fd, recorder->recording, recorder->read, out, err) != PDB_OK)
        return pdb_error_prefix(err, "cannot read the profile");
    pdb_arena_free(holder);
    return PDB_OK;
}

double cli_column_total(const struct pdb_profile *profile, const struct pdb_column *column)
{
    double total = 0;
    for (size_t i = 0; i < profile->samples.count; i++)
        total += (double)column->values[i];
    return total;
}

/* A timer's signals get lost, most of all on a shared core, which makes a total several times less
 * exact than the kernel's own account. So samples say where the time went, and that says how much.
 */
static void fit_to_cpu_time(struct pdb_profile *profile, int64_t cpu)
{
    for (size_t i = 0; i < profile->columns.count; i++) {
        struct pdb_column *column = &profile->columns.at[i];
        column->period = 0;
        if (!pdb_str_is(column->type.unit, "nanoseconds"))
            continue;
        double total = cli_column_total(profile, column);
        for (size_t k = 0; total > 0 && k < profile->samples.count; k++)
            column->values[k] = llround((double)column->values[k] * (double)cpu / total);
    }
}

enum pdb_status cli_capture(struct pdb_arena *arena, const struct cli_recorder *recorder,
                            struct cli_capture *out, struct pdb_error *err)
{
    *out = (struct cli_capture){0};
    if (recorder->work)
        PDB_TRY(read_work(arena, recorder, &out->work, err));
    PDB_TRY(read_profile(arena, recorder, &out->profile, err));
    if (recorder->covers_process)
        fit_to_cpu_time(&out->profile, recorder->process.cpu);
    if (!out->profile.duration)
        out->profile.duration = recorder->process.elapsed;
    return PDB_OK;
}
