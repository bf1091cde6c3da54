#include "cli/record/profilers.h"

#include <stdio.h>
#include <stdlib.h>

#include "db/model/types.h"
#include "record_scripts.h"

enum script { NODE_PRELOAD, PYTHON_LAUNCH }; /* as mk/record.mk lists them */

static enum pdb_status write_script(struct pdb_arena *arena, const struct cli_subject *subject,
                                    enum script script, const char **path, struct pdb_error *err)
{
    *path = pdb_format(arena, "%s/%s", subject->scratch, embedded_files[script].name).ptr;
    FILE *file = fopen(*path, "we");
    bool written = file && fputs(embedded_files[script].bytes, file) >= 0;
    if (!file || fclose(file) != 0 || !written)
        return pdb_fail_errno(err, "cannot write %s", *path);
    return PDB_OK;
}

static void put_before(struct pdb_arena *arena, struct cli_words words, struct cli_process *process)
{
    for (size_t i = 0; i < process->argv.count; i++)
        PDB_PUSH(arena, words, process->argv.at[i]);
    process->argv = words;
}

/* The user's own come last, and so win. */
static void add_options(struct pdb_arena *arena, const char *variable, struct pdb_str options,
                        struct cli_process *process)
{
    PDB_PUSH(arena, process->environment,
             pdb_format(arena, "%s=%.*s %.*s", variable, PDB_FMT(options),
                        PDB_FMT(pdb_str_of(getenv(variable))))
                 .ptr);
}

const struct cli_profiler cli_profiler_self = {
    .name = "self",
    .file = "profile",
    .no_profile = "it must write \"$PROFILE\", unless a profiler such as perf records it",
};

static struct cli_words perf_record(struct pdb_arena *arena, const struct cli_subject *subject,
                                    const char *recording)
{
    struct cli_words words = {0};
    cli_add_words(arena, &words, "perf", "record", "--no-buildid-cache", "-o", recording, NULL);
    char *state;
    char *rest = pdb_copy(arena, subject->perf_options, strlen(subject->perf_options) + 1, 1);
    for (char *word; (word = strtok_r(rest, " \t\n", &state)); rest = NULL)
        PDB_PUSH(arena, words, word);
    return words;
}

static enum pdb_status wrap_perf(struct pdb_arena *arena, const struct cli_subject *subject,
                                 const char *recording, struct cli_process *process,
                                 struct pdb_error *err)
{
    (void)err;
    struct cli_words words = perf_record(arena, subject, recording);
    PDB_PUSH(arena, words, "--");
    put_before(arena, words, process);
    return PDB_OK;
}

static void attach_perf(struct pdb_arena *arena, const struct cli_subject *subject,
                        const char *recording, struct cli_process *process)
{
    process->argv = perf_record(arena, subject, recording);
    cli_add_words(arena, &process->argv, "-p", subject->pid, "--", "sleep", subject->seconds, NULL);
}

#define PERF_PACKAGE "apt install linux-perf, or on Ubuntu linux-tools-$(uname -r)"

const struct cli_profiler cli_profiler_perf = {
    .name = "perf",
    .file = "perf.data",
    .wrap = wrap_perf,
    .attach = attach_perf,
    .wrapper = "perf",
    .attacher = "perf",
    .install = PERF_PACKAGE,
    .no_profile =
        "if perf is not permitted, run: sudo sysctl kernel.perf_event_paranoid=1 (a "
        "container needs --cap-add PERFMON); if it does not fit the kernel: " PERF_PACKAGE,
};

static void add_py_spy(struct pdb_arena *arena, struct cli_words *words, const char *recording)
{
    /* py-spy's own remarks are kept from standard output. The shell outlasts a Ctrl-C; and py-spy,
     * if it starts the command, outlasts a SIGTERM, at which it would save nothing. */
    static const char script[] =
        "trap : INT TERM; [ \"$1\" = -- ] && trap '' TERM; status=${0%/*}/status; "
        "rm -f \"$status\"; py-spy record -s -f speedscope -o \"$0\" \"$@\" 9>&1 >/dev/null; "
        "end=$?; [ -s \"$status\" ] && read -r end <\"$status\"; exit $end";
    cli_add_words(arena, words, "/bin/sh", "-c", script, recording, NULL);
}

static enum pdb_status wrap_py_spy(struct pdb_arena *arena, const struct cli_subject *subject,
                                   const char *recording, struct cli_process *process,
                                   struct pdb_error *err)
{
    struct cli_words words = {0};
    const char *launcher;
    PDB_TRY(write_script(arena, subject, PYTHON_LAUNCH, &launcher, err));
    add_py_spy(arena, &words, recording);
    cli_add_words(arena, &words, "--", "python3", "-I", "-S", launcher, NULL);
    put_before(arena, words, process);
    return PDB_OK;
}

static void attach_py_spy(struct pdb_arena *arena, const struct cli_subject *subject,
                          const char *recording, struct cli_process *process)
{
    add_py_spy(arena, &process->argv, recording);
    cli_add_words(arena, &process->argv, "-p", subject->pid, "-d", subject->seconds, NULL);
}

/* Each stack starts with a frame for every process above it, with that run's id and arguments.
 * Those go. So do the launcher's own samples, and those taken while no Python ran. */
static void tidy_py_spy(const struct cli_subject *subject, struct pdb_profile *profile)
{
    if (!profile->columns.count)
        return;
    struct pdb_column *column = &profile->columns.at[0];
    column->type = pdb_type_of(PDB_STR("cpu"), PDB_STR("nanoseconds")); /* it skips idle threads */
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct pdb_sample *sample = &profile->samples.at[i];
        size_t processes = 0;
        for (; sample->depth; sample->start++, sample->depth--) {
            struct pdb_str name = profile->frames.at[profile->stacks.at[sample->start]].name;
            if (!pdb_str_starts(name, "process "))
                break;
            processes++;
        }
        if (!sample->depth || (processes < 2 && !subject->pid))
            column->values[i] = 0;
    }
}

const struct cli_profiler cli_profiler_py_spy = {
    .name = "py-spy",
    .file = "py-spy.json",
    .wrap = wrap_py_spy,
    .attach = attach_py_spy,
    .tidy = tidy_py_spy,
    .wrapper = "py-spy",
    .attacher = "py-spy",
    .install = "pipx install py-spy",
    .no_profile = "py-spy needs python3 on the PATH, and leave to read a process: in a container "
                  "--cap-add SYS_PTRACE, and for --pid root or: sudo sysctl "
                  "kernel.yama.ptrace_scope=0",
};

static enum pdb_status wrap_node(struct pdb_arena *arena, const struct cli_subject *subject,
                                 const char *recording, struct cli_process *process,
                                 struct pdb_error *err)
{
    (void)recording;
    const char *preload;
    PDB_TRY(write_script(arena, subject, NODE_PRELOAD, &preload, err));
    add_options(arena, "NODE_OPTIONS", pdb_format(arena, "--require \"%s\"", preload), process);
    return PDB_OK;
}

const struct cli_profiler cli_profiler_node = {
    .name = "node",
    .file = "pieces",
    .joined = "[",
    .wrap = wrap_node,
    .no_profile = "it must start Node with $NODE_OPTIONS as it finds it, and not be killed",
};

/* Given a folder, each JVM names a file of its own. Java 8 has no -Xlog. */
static enum pdb_status wrap_java(struct pdb_arena *arena, const struct cli_subject *subject,
                                 const char *recording, struct cli_process *process,
                                 struct pdb_error *err)
{
    (void)subject, (void)err;
    add_options(arena, "JAVA_TOOL_OPTIONS",
                pdb_format(arena,
                           "-XX:+IgnoreUnrecognizedVMOptions -Xlog:jfr*=error "
                           "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints "
                           "-XX:FlightRecorderOptions=stackdepth=1024 "
                           "\"-XX:StartFlightRecording=settings=profile,filename=%s\"",
                           recording),
                process);
    return PDB_OK;
}

static void attach_java(struct pdb_arena *arena, const struct cli_subject *subject,
                        const char *recording, struct cli_process *process)
{
    /* The recording is stopped after a Ctrl-C too, and ends by itself if we are killed. */
    static const char script[] =
        "trap : INT TERM; "
        "jcmd $1 JFR.start name=profdb-$$ settings=profile duration=$(($2 + 600))s "
        "\"filename=\\\"$0/a.jfr\\\"\" >\"$0.log\" && sleep $2; "
        "jcmd $1 JFR.stop name=profdb-$$ >>\"$0.log\"; [ -s \"$0/a.jfr\" ] || cat \"$0.log\" >&2";
    cli_add_words(arena, &process->argv, "/bin/sh", "-c", script, recording, subject->pid,
                  subject->seconds, NULL);
}

const struct cli_profiler cli_profiler_java = {
    .name = "java",
    .file = "pieces",
    .joined = "",
    .wrap = wrap_java,
    .attach = attach_java,
    .attacher = "jcmd",
    .install = "apt install default-jdk-headless",
    .no_profile = "it must start a JVM that has Flight Recorder, and that ends with it (Gradle "
                  "needs --no-daemon); with --pid, run as the JVM's user",
};

static const struct cli_profiler *const profilers[] = {
    &cli_profiler_self, &cli_profiler_perf, &cli_profiler_py_spy,
    &cli_profiler_node, &cli_profiler_java,
};

const char *cli_profiler_name(size_t index)
{
    return index < PDB_COUNT(profilers) ? profilers[index]->name : NULL;
}

const struct cli_profiler *cli_profiler_named(struct pdb_str name)
{
    for (size_t i = 0; i < PDB_COUNT(profilers); i++)
        if (pdb_is_among(name, profilers[i]->name))
            return profilers[i];
    return NULL;
}

enum pdb_status cli_require_profiler(struct pdb_arena *arena, const struct cli_profiler *profiler,
                                     bool attaching, struct pdb_error *err)
{
    const char *program = attaching ? profiler->attacher : profiler->wrapper;
    if (program && !cli_find_program(arena, program))
        return pdb_fail(err, PDB_IO, "%s is not on the PATH; install it with: %s", program,
                        profiler->install);
    return PDB_OK;
}
