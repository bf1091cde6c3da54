#include "cli/ab/go/build.h"

#include <limits.h>
#include <stdlib.h>

#include "cli/common/io.h"
#include "cli/record/scratch.h"

enum { LONGEST_TEXT = 1 << 28 };

/* A line for each package: its path, name, folder and test files, with tabs between. */
static const char listing[] = "{{.ImportPath}}\t{{.Name}}\t{{.Dir}}"
                              "{{range .TestGoFiles}}\t{{.}}{{end}}"
                              "{{range .XTestGoFiles}}\t{{.}}{{end}}";

/* Go has no flag for its rate of 100 samples a second, but keeps one that was set before the
 * profile starts. It then gets as many as the kernel has ticks, 250 or 1,000 as a rule. The name of
 * the import must be none of the package's own. */
static const char faster_sampling[] = "import profdb_runtime \"runtime\"\n\n"
                                      "func init() { profdb_runtime.SetCPUProfileRate(1000) }\n";

static struct cli_process go(struct pdb_arena *arena, const struct cli_checkout *checkout,
                             const char *scratch)
{
    struct cli_process process = cli_process_in(arena, scratch);
    process.folder = checkout->folder;
    PDB_PUSH(arena, process.argv, "go");
    return process;
}

/* Linking is slow, and in a large repository most packages have none. */
static enum pdb_status has_benchmarks(struct pdb_arena *arena, const char *folder,
                                      struct pdb_str files, bool *found, struct pdb_error *err)
{
    struct pdb_arena *brief = pdb_arena_child(arena);
    *found = false;
    for (struct pdb_str file, text; !*found && files.len && pdb_str_next(&files, '\t', &file);) {
        const char *path = pdb_format(brief, "%s/%.*s", folder, PDB_FMT(file)).ptr;
        PDB_TRY(cli_read_file(brief, path, LONGEST_TEXT, &text, err));
        *found = pdb_str_contains(text, "Benchmark");
    }
    pdb_arena_free(brief);
    return PDB_OK;
}

static bool lies_in(const struct cli_checkout *checkout, const char *folder)
{
    char real[PATH_MAX];
    size_t length = strlen(checkout->top);
    return realpath(folder, real) && strncmp(real, checkout->top, length) == 0 &&
           (!real[length] || real[length] == '/');
}

static enum pdb_status compile(struct pdb_arena *arena, const struct cli_checkout *checkout,
                               const char *scratch, const struct cli_go_package *package,
                               struct pdb_str name, struct pdb_error *err)
{
    if (!lies_in(checkout, package->folder))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "%s is not in the repository; name packages as in ./parser or ./...",
                        package->path);
    PDB_TRY(cli_write_file(arena, pdb_format(arena, "%s/0_profdb_test.go", package->folder).ptr,
                           pdb_format(arena, "package %.*s\n\n%s", PDB_FMT(name), faster_sampling),
                           err));
    struct cli_process process = go(arena, checkout, scratch);
    cli_add_words(arena, &process.argv, "test", "-c", "-vet=off", "-o", package->program,
                  package->path, NULL);
    if (cli_run_step(arena, &process, err) != PDB_OK)
        return pdb_error_prefix(err, "go test -c %s", package->path);
    return PDB_OK;
}

enum pdb_status cli_go_build(struct pdb_arena *arena, const struct cli_checkout *checkout,
                             const struct cli_words *patterns, bool strict, const char *scratch,
                             struct cli_go_packages *out, struct pdb_error *err)
{
    struct cli_process list = go(arena, checkout, scratch);
    struct pdb_str lines, line, path, name, folder;
    cli_add_words(arena, &list.argv, "list", strict ? "-e=false" : "-e", "-f", listing, "--", NULL);
    for (size_t i = 0; i < patterns->count; i++)
        PDB_PUSH(arena, list.argv, patterns->at[i]);
    if (cli_run_step(arena, &list, err) != PDB_OK)
        return pdb_error_prefix(err, "go list");
    PDB_TRY(cli_read_file(arena, list.output, LONGEST_TEXT, &lines, err));

    while (pdb_str_next(&lines, '\n', &line)) {
        if (!pdb_str_next(&line, '\t', &path) || !pdb_str_next(&line, '\t', &name) ||
            !pdb_str_next(&line, '\t', &folder))
            continue;
        struct cli_go_package package = {pdb_str_copy(arena, path).ptr,
                                         pdb_str_copy(arena, folder).ptr,
                                         pdb_format(arena, "%s/%zu.test", scratch, out->count).ptr};
        bool wanted;
        PDB_TRY(has_benchmarks(arena, package.folder, line, &wanted, err));
        if (!wanted)
            continue;
        PDB_TRY(compile(arena, checkout, scratch, &package, name, err));
        PDB_PUSH(arena, *out, package);
    }
    return PDB_OK;
}
