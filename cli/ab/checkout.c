#include "cli/ab/checkout.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/io.h"
#include "cli/record/scratch.h"

enum { LONGEST_ANSWER = 1 << 30 };

/* Runs git in `folder` with the words up to a NULL. `answer` may be NULL. A failure is worded as
 * git words it. */
__attribute__((sentinel)) static enum pdb_status git(struct pdb_arena *arena, const char *scratch,
                                                     const char *folder, struct pdb_str *answer,
                                                     struct pdb_error *err, ...)
{
    struct cli_process process = cli_process_in(arena, scratch), *list = &process;
    process.folder = folder;
    cli_add_words(arena, &process.argv, "git", "-c", "core.hooksPath=/dev/null", NULL);
    va_list args;
    va_start(args, err);
    for (const char *word; (word = va_arg(args, const char *));)
        PDB_PUSH(arena, process.argv, word);
    va_end(args);
    if (cli_run_processes(arena, &list, 1, NULL, err) != PDB_OK) {
        struct pdb_str rest = pdb_str_trim(cli_read_tail(arena, process.errors)), line;
        if (process.failed && rest.len && pdb_str_next(&rest, '\n', &line))
            pdb_fail(err, PDB_IO, "git: %.*s", PDB_FMT(line));
        return err->status;
    }
    if (!answer)
        return PDB_OK;
    PDB_TRY(cli_read_file(arena, process.output, LONGEST_ANSWER, answer, err));
    if (pdb_str_ends(*answer, "\n"))
        *answer = pdb_str_copy(arena, pdb_str_slice(*answer, 0, answer->len - 1));
    return PDB_OK;
}

/* Git's hooks are run with $GIT_DIR and $GIT_INDEX_FILE, which would turn our git commands, and a
 * build's, on the user's repository. Settings that are passed on this way are harmless. */
static enum pdb_status forget_environment(struct pdb_arena *arena, const char *scratch,
                                          struct pdb_error *err)
{
    struct pdb_str names, name;
    PDB_TRY(git(arena, scratch, "", &names, err, "rev-parse", "--local-env-vars", NULL));
    while (pdb_str_next(&names, '\n', &name))
        if (!pdb_str_starts(name, "GIT_CONFIG_"))
            unsetenv(pdb_str_copy(arena, name).ptr);
    return PDB_OK;
}

enum pdb_status cli_repository_find(struct pdb_arena *arena, const char *folder,
                                    struct cli_repository *out, struct pdb_error *err)
{
    struct pdb_str top, prefix;
    PDB_TRY(cli_scratch_folder(arena, &out->scratch, err));
    PDB_TRY(forget_environment(arena, out->scratch, err));
    if (git(arena, out->scratch, folder, &top, err, "rev-parse", "--show-toplevel", NULL) != PDB_OK)
        return pdb_error_prefix(err, "cannot find the repository of %s",
                                *folder ? folder : "this folder");
    PDB_TRY(git(arena, out->scratch, folder, &prefix, err, "rev-parse", "--show-prefix", NULL));
    out->top = top.ptr;
    out->prefix = prefix.ptr;
    return PDB_OK;
}

static enum pdb_status unknown_revision(struct pdb_arena *arena,
                                        const struct cli_repository *repository,
                                        const char *revision, struct pdb_error *err)
{
    struct pdb_str shallow;
    PDB_TRY(git(arena, repository->scratch, repository->top, &shallow, err, "rev-parse",
                "--is-shallow-repository", NULL));
    return pdb_fail(err, PDB_IO, "unknown revision '%s': %s has no such commit%s", revision,
                    repository->top,
                    pdb_str_is(shallow, "true")
                        ? ". It is a shallow clone, so fetch more of its history (in GitHub "
                          "Actions, with 'fetch-depth')"
                        : "");
}

enum pdb_status cli_resolve(struct pdb_arena *arena, const struct cli_repository *repository,
                            const char *revision, const char **commit, struct pdb_error *err)
{
    /* In two steps, since a suffix would change the meaning of `:/text`. */
    struct pdb_str object, id;
    if (git(arena, repository->scratch, repository->top, &object, err, "rev-parse", "--verify",
            "--end-of-options", revision, NULL) != PDB_OK ||
        pdb_str_starts(object, "^") ||
        git(arena, repository->scratch, repository->top, &id, err, "rev-parse", "--verify",
            pdb_format(arena, "%s^{commit}", object.ptr).ptr, NULL) != PDB_OK)
        return unknown_revision(arena, repository, revision, err);
    *commit = id.ptr;
    return PDB_OK;
}

const char *cli_clean_head(struct pdb_arena *arena, const struct cli_repository *repository)
{
    struct pdb_str changes;
    struct pdb_error ignored;
    const char *commit = NULL;
    if (git(arena, repository->scratch, repository->top, &changes, &ignored, "--no-optional-locks",
            "status", "--porcelain", "--untracked-files=no", NULL) == PDB_OK &&
        !changes.len)
        cli_resolve(arena, repository, "HEAD", &commit, &ignored);
    return commit;
}

enum pdb_status cli_merge_base(struct pdb_arena *arena, const struct cli_repository *repository,
                               const char *one, const char *other, const char **commit,
                               struct pdb_error *err)
{
    struct pdb_str id;
    if (git(arena, repository->scratch, repository->top, &id, err, "merge-base", one, other,
            NULL) != PDB_OK) {
        PDB_TRY(cli_check_interrupt(err));
        return pdb_fail(err, PDB_IO, "%s has no common ancestor of %s and %s", repository->top, one,
                        other);
    }
    *commit = id.ptr;
    return PDB_OK;
}

/* A clone, since `git worktree` writes into the repository, and `git archive` leaves out files and
 * gives a build no `git describe`. It borrows the objects, unless the source is shallow: the commit
 * may then have to be fetched. */
static enum pdb_status clone_at(struct pdb_arena *arena, const char *scratch, const char *source,
                                const char *commit, const char *target, struct pdb_error *err)
{
    struct pdb_str entries, entry;
    PDB_TRY(git(arena, scratch, "", NULL, err, "clone", "--quiet", "--shared", "--no-checkout",
                source, target, NULL));
    PDB_TRY(git(arena, scratch, target, NULL, err, "fetch", "--quiet", "--update-shallow",
                "--no-auto-gc", "--no-recurse-submodules", source, commit, NULL));
    PDB_TRY(git(arena, scratch, target, NULL, err, "checkout", "--quiet", "--detach",
                "--no-recurse-submodules", commit, NULL));
    PDB_TRY(git(arena, scratch, target, &entries, err, "ls-tree", "-r", "-d", "-z", commit, NULL));
    while (pdb_str_next(&entries, '\0', &entry)) {
        static const char submodule[] = "160000 commit "; /* then "ID\tPATH" */
        if (!pdb_str_starts(entry, submodule))
            continue;
        struct pdb_str path = pdb_str_slice(entry, strlen(submodule), entry.len), id;
        pdb_str_next(&path, '\t', &id);
        const char *inner = pdb_format(arena, "%s/%.*s", source, PDB_FMT(path)).ptr;
        if (access(pdb_format(arena, "%s/.git", inner).ptr, F_OK) == 0 &&
            clone_at(arena, scratch, inner, pdb_str_copy(arena, id).ptr,
                     pdb_format(arena, "%s/%.*s", target, PDB_FMT(path)).ptr, err) != PDB_OK)
            return pdb_error_prefix(err, "the submodule %.*s", PDB_FMT(path));
    }
    return PDB_OK;
}

/* The folder of a workload may be newer than the revision. */
static enum pdb_status make_folders(struct pdb_arena *arena, const struct cli_checkout *checkout,
                                    struct pdb_error *err)
{
    for (size_t end = strlen(checkout->top) + 1; checkout->folder[end]; end++) {
        if (checkout->folder[end] != '/')
            continue;
        const char *path = pdb_format(arena, "%.*s", (int)end, checkout->folder).ptr;
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return pdb_fail_errno(err, "cannot make %s", path);
    }
    return PDB_OK;
}

enum pdb_status cli_check_out(struct pdb_arena *arena, const struct cli_repository *repository,
                              const char *commit, struct cli_checkout *out, struct pdb_error *err)
{
    const char *parent;
    PDB_TRY(cli_scratch_folder(arena, &parent, err));
    struct pdb_str name = pdb_str_basename(pdb_str_of(repository->top)); /* some builds go by it */
    out->repository = repository;
    out->top = pdb_format(arena, "%s/%.*s", parent, PDB_FMT(name)).ptr;
    out->folder = pdb_format(arena, "%s/%s", out->top, repository->prefix).ptr;
    if (clone_at(arena, repository->scratch, repository->top, commit, out->top, err) != PDB_OK)
        return pdb_error_prefix(err, "cannot check out %.12s", commit);
    return make_folders(arena, out, err);
}

static void rename_path(struct pdb_arena *arena, const struct cli_checkout *checkout,
                        struct pdb_str *text)
{
    size_t length = strlen(checkout->top);
    const char *at = text->len ? memmem(text->ptr, text->len, checkout->top, length) : NULL;
    if (!at)
        return;
    size_t start = (size_t)(at - text->ptr);
    *text = pdb_format(arena, "%.*s%s%.*s", (int)start, text->ptr, checkout->repository->top,
                       (int)(text->len - start - length), at + length);
}

void cli_checkout_rename(struct pdb_arena *arena, const struct cli_checkout *checkout,
                         struct pdb_profile *profile)
{
    for (size_t i = 0; i < profile->frames.count; i++) {
        rename_path(arena, checkout, &profile->frames.at[i].name);
        rename_path(arena, checkout, &profile->frames.at[i].file);
        rename_path(arena, checkout, &profile->frames.at[i].module);
    }
}
