#include "cli/source/locate.h"

#include "cli/source/syntax.h"
#include "db/text/scan.h"

/* Between a function's first line and its name there may be decorators, or its type. */
enum { MOST_LEADING_LINES = 5, MOST_FILES_TRIED = 32, LONGEST_NAME = 255 };

static struct pdb_str line_of(const struct cli_file *file, size_t number)
{
    return number && number <= file->lines.count ? file->lines.at[number - 1] : PDB_STR("");
}

/* A comment, a directive or a label, which may stand as far out as a function does. */
static bool is_aside(struct pdb_str text)
{
    struct pdb_str rest = text, word;
    bool label = cli_next_word(&rest, &word) && word.ptr == text.ptr && pdb_str_is(rest, ":");
    return !text.len || label || pdb_is_one_of(text.ptr[0], "#/");
}

/* The last line of what starts at `first`, and goes on at least until `least`. */
static size_t end_of(const struct cli_file *file, size_t first, size_t least)
{
    size_t indent = cli_indent_of(line_of(file, first)), last = PDB_MAX(first, least);
    for (size_t at = first + 1; at <= file->lines.count; at++) {
        struct pdb_str line = line_of(file, at), text = pdb_str_trim(line);
        if (is_aside(text))
            continue;
        bool inside = cli_indent_of(line) > indent || pdb_is_one_of(text.ptr[0], "{)");
        if (!inside && at >= least)
            return text.ptr[0] == '}' || pdb_str_is(text, "end") ? at : last;
        last = PDB_MAX(last, at);
    }
    return last;
}

/* Whether a brace comes before the statement ends, which tells a definition from a prototype. */
static bool has_body(const struct cli_file *file, size_t number)
{
    size_t indent = cli_indent_of(line_of(file, number));
    for (size_t at = number; at <= file->lines.count; at++) {
        struct pdb_str line = line_of(file, at), text = pdb_str_trim(line);
        if (at > number && cli_indent_of(line) <= indent &&
            !(text.len && pdb_is_one_of(text.ptr[0], "{)")))
            return false;
        if (pdb_str_contains(text, "{") || pdb_str_ends(text, ";"))
            return pdb_str_contains(text, "{");
    }
    return false;
}

/* Whether the line defines the function, and does not just call it. */
static bool defines(const struct cli_file *file, size_t number, struct pdb_str name)
{
    struct pdb_str text = pdb_str_trim(line_of(file, number)), rest = text, word;
    bool declared = false;
    if (is_aside(text) || text.ptr[0] == '*')
        return false;
    while (cli_next_word(&rest, &word) && !pdb_str_equal(word, name)) {
        if (pdb_is_among(word, "if else elif for while switch case return with await go defer"))
            return false;
        declared |= pdb_is_among(word, "func def fn fun function sub");
    }
    struct pdb_str lead = pdb_str_slice(text, 0, (size_t)(word.ptr - text.ptr));
    if (!word.len || pdb_str_contains(lead, "=") || pdb_str_contains(lead, "{"))
        return false;
    rest = pdb_str_trim(rest);
    if (declared)
        return !rest.len || pdb_is_one_of(rest.ptr[0], "([<{");
    if (pdb_str_contains(rest, "=>") || cli_has_word(rest, PDB_STR("function")))
        return pdb_is_one_of(rest.ptr[0], "=:");
    return pdb_str_starts(rest, "(") && has_body(file, number) && !pdb_str_ends(lead, ".");
}

/* The first line of the only definition; or 0. */
static size_t only_definition(const struct cli_file *file, struct pdb_str name)
{
    size_t found = 0, count = 0;
    for (size_t at = 1; at <= file->lines.count; at++)
        if (defines(file, at, name)) {
            found = at;
            count++;
        }
    return count == 1 ? found : 0;
}

/* A named function is found by its name, so that a library's file of the same name, or another
 * revision's, is not taken for it. Gives lines 0 to 0 if it is not there. */
static struct cli_range find_named(const struct cli_file *file, const struct cli_sighting *sighting,
                                   struct pdb_str name)
{
    size_t start = sighting->start_line;
    struct cli_range sampled = sighting->sampled;
    for (size_t at = start; start && at <= start + MOST_LEADING_LINES; at++)
        if (at == start ? cli_has_word(line_of(file, at), name) : defines(file, at, name))
            return (struct cli_range){start, end_of(file, at, sampled.last)};
    for (size_t at = sampled.first; at; at--)
        if (defines(file, at, name) && end_of(file, at, 0) >= sampled.first)
            return (struct cli_range){at, end_of(file, at, sampled.last)};
    start = sampled.first ? 0 : only_definition(file, name);
    return (struct cli_range){start, start ? end_of(file, start, 0) : 0};
}

/* One with no name is taken on trust only if more than the file's name agrees, or its first line
 * starts a function. */
static struct cli_range find_unnamed(const struct cli_file *file,
                                     const struct cli_sighting *sighting, bool sure_of_file)
{
    size_t start = sighting->start_line ? sighting->start_line : sighting->sampled.first;
    struct pdb_str line = line_of(file, start);
    if (!line.len ||
        !(sure_of_file || pdb_str_contains(line, "func") || pdb_str_contains(line, "=>")))
        return (struct cli_range){0};
    return (struct cli_range){start, end_of(file, start, sighting->sampled.last)};
}

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

/* How many last parts two paths have in common. */
static size_t common_parts(struct pdb_str a, struct pdb_str b)
{
    size_t parts = 0;
    for (;; a.len--, b.len--) {
        char x = a.len ? a.ptr[a.len - 1] : '/', y = b.len ? b.ptr[b.len - 1] : '/';
        bool boundary = is_separator(x) && is_separator(y);
        parts += boundary;
        if (!a.len || !b.len || (x != y && !boundary))
            return parts;
    }
}

struct candidate {
    struct cli_file *file;
    size_t parts;
    size_t likeness; /* by parts, then by lying in the folder that was named, then by being whole */
};

static int likest_first(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PDB_ORDER(((const struct candidate *)b)->likeness,
                     ((const struct candidate *)a)->likeness);
}

static struct candidate candidate_of(const struct cli_git *git, struct cli_file *file,
                                     struct pdb_str path)
{
    size_t parts = common_parts(path, file->path), skipped = git->prefix.len;
    bool inside = file->path.len > skipped &&
                  pdb_str_equal(pdb_str_slice(file->path, 0, skipped), git->prefix);
    struct pdb_str own = pdb_str_slice(file->path, inside ? skipped : 0, file->path.len);
    bool whole = parts >= common_parts(own, own);
    return (struct candidate){file, parts, 4 * parts + 2 * (size_t)inside + whole};
}

static enum pdb_status locate_by_path(struct cli_git *git, const char *commit,
                                      const struct cli_sighting *sighting, struct cli_place *out,
                                      struct pdb_error *err)
{
    struct pdb_str path = sighting->path, name = cli_short_name(sighting->name);
    struct cli_tree *tree;
    PDB_VEC(struct candidate) candidates = {0};
    size_t start = path.len, likeness = 0;
    *out = (struct cli_place){0};
    while (start && !is_separator(path.ptr[start - 1]))
        start--;
    PDB_TRY(cli_git_tree(git, commit, &tree, err));
    uint32_t id = pdb_intern_find(&tree->names, pdb_str_slice(path, start, path.len));
    for (id = id == PDB_NONE ? id : tree->first.at[id]; id != PDB_NONE;
         id = tree->files.at[id].namesake)
        PDB_PUSH(git->arena, candidates, candidate_of(git, &tree->files.at[id], path));
    pdb_sort(candidates.at, candidates.count, sizeof *candidates.at, likest_first, NULL);

    for (size_t i = 0; i < PDB_MIN(candidates.count, MOST_FILES_TRIED); i++) {
        struct cli_file *file = candidates.at[i].file;
        if (candidates.at[i].likeness < likeness)
            break;
        PDB_TRY(cli_git_read(git, file, err));
        if (sighting->sampled.last > file->lines.count)
            continue;
        struct cli_range range =
            name.len ? find_named(file, sighting, name)
                     : find_unnamed(file, sighting, candidates.at[i].parts > 1 || !start);
        if (!range.first)
            continue;
        *out = likeness ? (struct cli_place){0} : (struct cli_place){file, range};
        likeness = candidates.at[i].likeness;
    }
    return PDB_OK;
}

/* Whether the file has the word before the function's name too: its class, package or namespace. */
static bool has_owner(const struct cli_file *file, struct pdb_str full, struct pdb_str name)
{
    struct pdb_str lead = pdb_str_slice(full, 0, (size_t)(name.ptr - full.ptr)), owner = {0};
    for (struct pdb_str word; cli_next_word(&lead, &word);)
        owner = word;
    bool found = !owner.len || cli_has_word(file->path, owner);
    for (size_t i = 0; i < file->lines.count && !found; i++)
        found = cli_has_word(file->lines.at[i], owner);
    return found;
}

static enum pdb_status locate_by_name(struct cli_git *git, const char *commit,
                                      struct cli_sighting sighting, struct cli_place *out,
                                      struct pdb_error *err)
{
    struct pdb_str name = cli_short_name(sighting.name);
    struct pdb_strs paths = {0};
    size_t found = 0;
    if (name.len && name.len <= LONGEST_NAME)
        PDB_TRY(cli_git_grep(git, commit, name, &paths, err));
    for (size_t i = 0; i < paths.count && paths.count <= MOST_FILES_TRIED; i++) {
        struct cli_place place;
        sighting.path = paths.at[i];
        PDB_TRY(locate_by_path(git, commit, &sighting, &place, err));
        if (!place.file || !pdb_str_equal(place.file->path, sighting.path) ||
            !has_owner(place.file, sighting.name, name))
            continue;
        *out = found++ ? (struct cli_place){0} : place;
    }
    return PDB_OK;
}

enum pdb_status cli_locate(struct cli_git *git, const char *commit,
                           const struct cli_sighting *sighting, struct cli_place *out,
                           struct pdb_error *err)
{
    *out = (struct cli_place){0};
    return sighting->path.len ? locate_by_path(git, commit, sighting, out, err)
                              : locate_by_name(git, commit, *sighting, out, err);
}

struct pdb_strs cli_text_at(const struct cli_place *place)
{
    if (!place->file)
        return (struct pdb_strs){0};
    return (struct pdb_strs){place->file->lines.at + place->range.first - 1,
                             place->range.last - place->range.first + 1};
}
