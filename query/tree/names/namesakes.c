#include "query/tree/names/namesakes.h"

#include "db/base/hash.h"
#include "query/tree/names/files.h"

/* Those of one name, in the order of their places. */
struct group {
    struct pdb_namesake *at;
    size_t count;
};

static int compare(const void *a, const void *b, void *unused)
{
    const struct pdb_namesake *x = a, *y = b;
    (void)unused;
    int order = pdb_str_compare(*x->name, *y->name);
    if (!order)
        order = pdb_str_compare(x->file, y->file);
    return order ? order : PDB_ORDER(x->line, y->line);
}

static void each_group(struct pdb_arena *arena, struct pdb_namesake *all, size_t count,
                       void (*split)(struct pdb_arena *, struct group))
{
    pdb_sort(all, count, sizeof *all, compare, NULL);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && pdb_str_equal(*all[end].name, *all[first].name))
            end++;
        if (end - first > 1)
            split(arena, (struct group){all + first, end - first});
    }
}

/* How many different ends of so many parts the files have, on these sides. */
static size_t count_files(struct pdb_arena *arena, struct group group, uint8_t sides, size_t parts)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_intern tails = {0};
    for (size_t i = 0; i < group.count; i++)
        if (group.at[i].sides & sides)
            pdb_intern(scratch, &tails, pdb_path_tail(group.at[i].file, parts));
    pdb_arena_free(scratch);
    return tails.keys.count;
}

static void add_files(struct pdb_arena *arena, struct group group)
{
    enum { MOST_PARTS = 8 };
    if (pdb_str_equal(group.at[0].file, group.at[group.count - 1].file) ||
        (count_files(arena, group, PDB_ON_BASELINE, SIZE_MAX) < 2 &&
         count_files(arena, group, PDB_ON_NEW, SIZE_MAX) < 2))
        return;
    size_t files = count_files(arena, group, PDB_ON_BOTH, SIZE_MAX), parts = 1;
    while (count_files(arena, group, PDB_ON_BOTH, parts) < files)
        parts = parts < MOST_PARTS ? parts + 1 : SIZE_MAX;
    for (struct pdb_namesake *one = group.at; one < group.at + group.count; one++) {
        struct pdb_buf name = {.arena = arena};
        pdb_buf_str(&name, *one->name);
        pdb_buf_printf(&name, " (%.*s)", PDB_FMT(pdb_path_tail(one->file, parts)));
        *one->name = pdb_buf_view(&name);
    }
}

void pdb_split_by_file(struct pdb_arena *arena, struct pdb_namesake *all, size_t count)
{
    each_group(arena, all, count, add_files);
}

struct lines {
    int32_t *at;
    size_t count, capacity;
};

static struct lines lines_on(struct pdb_arena *arena, struct group group, uint8_t side)
{
    struct lines lines = {0};
    for (const struct pdb_namesake *one = group.at; one < group.at + group.count; one++)
        if (one->sides & side && (!lines.count || lines.at[lines.count - 1] != one->line))
            PDB_PUSH(arena, lines, one->line);
    return lines;
}

/* Whether one edit explains the new lines: those below it have all moved alike, and none to where
 * another was. */
static bool have_shifted(struct lines before, struct lines after)
{
    if (before.count != after.count)
        return false;
    size_t first = 0;
    while (first < before.count && before.at[first] == after.at[first])
        first++;
    for (size_t i = first, old = first; i < before.count; i++) {
        while (old + 1 < before.count && before.at[old] < after.at[i])
            old++;
        if (before.at[old] == after.at[i] ||
            after.at[i] - before.at[i] != after.at[first] - before.at[first])
            return false;
    }
    return true;
}

static void add_lines(struct pdb_arena *arena, struct group group)
{
    struct lines before = lines_on(arena, group, PDB_ON_BASELINE);
    struct lines after = lines_on(arena, group, PDB_ON_NEW);
    if (before.count < 2 || !have_shifted(before, after))
        return;
    size_t rank = 0;
    for (struct pdb_namesake *one = group.at; one < group.at + group.count; one++) {
        while (rank < before.count && before.at[rank] < one->line)
            rank++;
        bool old = rank < before.count && before.at[rank] == one->line;
        struct pdb_str name = *one->name;
        const char *star = memmem(name.ptr, name.len, ":*", 2);
        size_t at = (size_t)(star - name.ptr);
        *one->name =
            pdb_format(arena, "%.*s:%d%.*s", (int)at, name.ptr, old ? after.at[rank] : one->line,
                       PDB_FMT(pdb_str_slice(name, at + 2, name.len)));
    }
}

void pdb_split_by_line(struct pdb_arena *arena, struct pdb_namesake *all, size_t count)
{
    each_group(arena, all, count, add_lines);
}
