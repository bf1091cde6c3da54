#include "cli/source/git.h"

#include <unistd.h>

#include "db/base/stop.h"
#include "db/formats/perf/child.h"
#include "db/text/number.h"
#include "db/text/scan.h"

enum { LONGEST_ANSWER = 256 << 20, LONGEST_REVISION = 255, SHORTEST_ID = 7 };

/* $GIT_DIR and its kin, as a hook has them, would lead to another repository. A partial clone would
 * fetch what it lacks. */
static char **environment_for_git(struct pdb_arena *arena)
{
    static char no_fetch[] = "GIT_NO_LAZY_FETCH=1", no_protocol[] = "GIT_ALLOW_PROTOCOL=";
    PDB_VEC(char *) list = {0};
    for (char **at = environ; *at; at++) {
        struct pdb_str entry = pdb_str_of(*at);
        if (!pdb_str_starts(entry, "GIT_") || pdb_str_starts(entry, "GIT_CONFIG_") ||
            pdb_str_starts(entry, "GIT_CEILING_"))
            PDB_PUSH(arena, list, *at);
    }
    PDB_PUSH(arena, list, no_fetch);
    PDB_PUSH(arena, list, no_protocol);
    PDB_PUSH(arena, list, NULL);
    return list.at;
}

/* Runs git with the words up to a NULL. If git itself refuses, that is PDB_NO_MATCH. */
__attribute__((sentinel)) static enum pdb_status
run(const struct cli_git *git, struct pdb_str *answer, struct pdb_error *err, ...)
{
    struct pdb_arena *scratch = pdb_arena_child(git->arena);
    const char *start[] = {"git", "--no-pager", "-c", "core.fsmonitor=false", "-C", git->top};
    PDB_VEC(const char *) words = {0};
    for (size_t i = 0; i < PDB_COUNT(start); i++)
        PDB_PUSH(scratch, words, start[i]);
    va_list args;
    va_start(args, err);
    do
        PDB_PUSH(scratch, words, va_arg(args, const char *));
    while (words.at[words.count - 1]);
    va_end(args);

    struct pdb_child *child;
    pdb_heed_stop();
    PDB_TRY(pdb_child_start_with(scratch, words.at, environment_for_git(scratch), -1, &child, err));
    PDB_TRY(pdb_input_all(pdb_child_output(child, LONGEST_ANSWER), answer, err));
    *answer = pdb_str_copy(git->arena, *answer);
    enum pdb_status status = pdb_child_finish(child) ? PDB_OK
                                                     : pdb_fail(err, PDB_NO_MATCH, "git: %s",
                                                                pdb_child_complaints(child).ptr);
    pdb_arena_free(scratch);
    return status;
}

enum pdb_status cli_git_open(struct pdb_arena *arena, const char *folder, struct cli_git *out,
                             struct pdb_error *err)
{
    struct pdb_str answer;
    *out = (struct cli_git){arena, folder};
    PDB_TRY(run(out, &answer, err, "rev-parse", "--show-prefix", NULL));
    out->prefix = pdb_str_slice(answer, 0, answer.len - pdb_str_ends(answer, "\n"));
    for (size_t i = 0; i < out->prefix.len; i++)
        if (out->prefix.ptr[i] == '/')
            out->top = pdb_format(arena, "%s/..", out->top).ptr;
    return PDB_OK;
}

/* A name, an id or an ancestor of one: no option, range, path or search. */
static bool is_plain_revision(struct pdb_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((uint8_t)text.ptr[i] <= ' ' || pdb_is_one_of(text.ptr[i], ":{\\"))
            return false;
    return text.len && text.len <= LONGEST_REVISION && !pdb_is_one_of(text.ptr[0], "-^/") &&
           !pdb_str_contains(text, "..");
}

static struct pdb_str hexadecimal_end(struct pdb_str text)
{
    size_t start = text.len;
    while (start && pdb_is_one_of(text.ptr[start - 1], "0123456789abcdefABCDEF"))
        start--;
    return pdb_str_slice(text, start, text.len);
}

enum pdb_status cli_git_resolve(struct cli_git *git, struct pdb_str revision, const char **commit,
                                struct pdb_error *err)
{
    *commit = NULL;
    if (!is_plain_revision(revision))
        return PDB_OK;
    /* A build number such as 1234 may be the start of some commit's id by chance. */
    struct pdb_str id = hexadecimal_end(revision);
    bool is_number = id.len == revision.len && id.len < SHORTEST_ID;
    const struct {
        const char *lead;
        struct pdb_str name;
    } tries[] = {{is_number ? "refs/tags/" : "", revision},
                 {"refs/tags/v", revision},
                 {id.len >= SHORTEST_ID && id.len < revision.len ? "" : NULL, id}};
    for (size_t i = 0; i < PDB_COUNT(tries) && tries[i].lead && !*commit; i++) {
        struct pdb_str answer,
            name = pdb_format(git->arena, "%s%.*s^{commit}", tries[i].lead, PDB_FMT(tries[i].name));
        enum pdb_status status =
            run(git, &answer, err, "rev-parse", "--verify", "--end-of-options", name.ptr, NULL);
        if (status == PDB_OK)
            *commit = pdb_str_copy(git->arena, pdb_str_trim(answer)).ptr;
        else if (status != PDB_NO_MATCH)
            return status;
    }
    return PDB_OK;
}

enum pdb_status cli_git_count(struct cli_git *git, const char *base, const char *new, int64_t *out,
                              struct pdb_error *err)
{
    struct pdb_str answer;
    PDB_TRY(run(git, &answer, err, "rev-list", "--count", new, "--not", base, "--", NULL));
    return pdb_parse_digits(pdb_str_trim(answer), out) ? PDB_OK
                                                       : pdb_fail(err, PDB_IO, "git gave no count");
}

/* An entry is "MODE blob ID\tPATH". */
static void add_file(struct pdb_arena *arena, struct cli_tree *tree, struct pdb_str entry)
{
    struct pdb_str id;
    if (!pdb_take_prefix(&entry, "100644 blob ") && !pdb_take_prefix(&entry, "100755 blob "))
        return;
    pdb_str_next(&entry, '\t', &id);
    uint32_t name = pdb_intern(arena, &tree->names, pdb_str_basename(entry));
    if (name == tree->first.count)
        PDB_PUSH(arena, tree->first, PDB_NONE);
    PDB_PUSH(
        arena, tree->files,
        (struct cli_file){entry, pdb_str_copy(arena, id).ptr, .namesake = tree->first.at[name]});
    tree->first.at[name] = (uint32_t)tree->files.count - 1;
}

enum pdb_status cli_git_tree(struct cli_git *git, const char *commit, struct cli_tree **out,
                             struct pdb_error *err)
{
    for (size_t i = 0; i < git->trees.count; i++)
        if (strcmp((*out = git->trees.at[i])->commit, commit) == 0)
            return PDB_OK;
    struct pdb_str entries, entry;
    PDB_TRY(run(git, &entries, err, "ls-tree", "-r", "-z", "--full-tree", commit, NULL));
    *out = PDB_NEW(git->arena, struct cli_tree);
    (*out)->commit = commit;
    while (pdb_str_next(&entries, '\0', &entry))
        add_file(git->arena, *out, entry);
    PDB_PUSH(git->arena, git->trees, *out);
    return PDB_OK;
}

static struct pdb_str without_return(struct pdb_str line)
{
    return pdb_str_slice(line, 0, line.len - pdb_str_ends(line, "\r"));
}

enum pdb_status cli_git_read(struct cli_git *git, struct cli_file *file, struct pdb_error *err)
{
    struct pdb_str text, line;
    if (file->lines.count)
        return PDB_OK;
    PDB_TRY(run(git, &text, err, "cat-file", "blob", file->blob, NULL));
    pdb_take_prefix(&text, "\xef\xbb\xbf");
    while (text.len && pdb_str_next(&text, '\n', &line))
        PDB_PUSH(git->arena, file->lines, without_return(line));
    return PDB_OK;
}

enum pdb_status cli_git_grep(struct cli_git *git, const char *commit, struct pdb_str word,
                             struct pdb_strs *out, struct pdb_error *err)
{
    struct pdb_str paths, path, lead;
    enum pdb_status status = run(git, &paths, err, "grep", "-l", "-z", "-I", "-w", "-F",
                                 "--no-color", "--no-textconv", "--no-recurse-submodules", "-e",
                                 pdb_str_copy(git->arena, word).ptr, commit, "--", NULL);
    *out = (struct pdb_strs){0};
    while (status == PDB_OK && paths.len && pdb_str_next(&paths, '\0', &path) &&
           pdb_str_next(&path, ':', &lead))
        PDB_PUSH(git->arena, *out, path);
    return status == PDB_NO_MATCH ? PDB_OK : status;
}

enum pdb_status cli_git_changed(struct cli_git *git, const char *base, const char *new,
                                struct pdb_strs *out, struct pdb_error *err)
{
    struct pdb_str paths, path;
    PDB_TRY(run(git, &paths, err, "diff-tree", "-r", "-z", "--name-only", "--no-renames",
                "--diff-filter=MD", base, new, "--", NULL));
    *out = (struct pdb_strs){0};
    while (paths.len && pdb_str_next(&paths, '\0', &path))
        PDB_PUSH(git->arena, *out, path);
    return PDB_OK;
}

/* Each commit is a line that starts with a NUL, and then a patch with the whole range in it. */
static void read_log(struct pdb_arena *arena, struct pdb_str log, struct cli_edits *out)
{
    struct pdb_str line;
    bool in_hunk = false, begun = false;
    while (pdb_str_next(&log, '\n', &line)) {
        if (!line.len)
            continue;
        char mark = line.ptr[0];
        struct pdb_str rest = pdb_str_slice(line, 1, line.len);
        if (!mark) {
            struct cli_edit edit = {0};
            pdb_str_next(&rest, '\0', &edit.commit);
            pdb_str_next(&rest, '\0', &edit.parents);
            pdb_str_next(&rest, '\0', &edit.author);
            edit.subject = rest;
            PDB_PUSH(arena, *out, edit);
            begun = true;
        }
        in_hunk = begun && (mark == '@' || (in_hunk && pdb_is_one_of(mark, " +-\\")));
        if (in_hunk && pdb_is_one_of(mark, " -"))
            PDB_PUSH(arena, out->at[out->count - 1].before, without_return(rest));
        if (in_hunk && pdb_is_one_of(mark, " +"))
            PDB_PUSH(arena, out->at[out->count - 1].after, without_return(rest));
    }
}

enum pdb_status cli_git_edits(struct cli_git *git, const char *base, const char *new,
                              const struct cli_file *file, struct cli_range range,
                              struct cli_edits *out, struct pdb_error *err)
{
    struct pdb_str log, lines = pdb_format(git->arena, "-L%zu,%zu:%.*s", range.first, range.last,
                                           PDB_FMT(file->path));
    PDB_TRY(run(git, &log, err, "log", "--no-ext-diff", "--no-textconv", "--no-show-signature",
                "--no-color", "--no-notes", "--encoding=UTF-8", "--find-renames",
                "--format=%x00%H%x00%P%x00%an%x00%s", lines.ptr, new, "--not", base, "--", NULL));
    read_log(git->arena, log, out);
    return PDB_OK;
}
