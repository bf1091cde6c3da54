#include "query/tree/names/names.h"

#include "db/text/number.h"
#include "query/tree/names/demangle.h"
#include "query/tree/names/rule_set.h"

/* Longer texts are left alone, since a pattern can take the square of their length. */
enum { LONGEST_NAME = 64 * 1024, LONGEST_PLACE = 2048 };

struct pdb_cleaner {
    struct pdb_arena *arena;
    struct pdb_rule_set *names, *roots, *paths, *places;
    struct pdb_intern raw_paths; /* many names share each */
    struct pdb_strs clean_paths;
};

struct pdb_cleaner *pdb_cleaner_new(struct pdb_arena *arena)
{
    struct pdb_cleaner cleaner = {
        arena,
        pdb_rule_set_new(arena, pdb_name_rules),
        pdb_rule_set_new(arena, pdb_root_rules),
        pdb_rule_set_new(arena, pdb_path_rules),
        pdb_rule_set_new(arena, pdb_place_rules),
    };
    return pdb_copy(arena, &cleaner, 1, sizeof cleaner);
}

struct pdb_str pdb_clean_path(struct pdb_cleaner *cleaner, struct pdb_str path)
{
    if (!path.len || path.len > LONGEST_PLACE)
        return path;
    uint32_t id = pdb_intern(cleaner->arena, &cleaner->raw_paths, path);
    if (id == cleaner->clean_paths.count) {
        path = cleaner->raw_paths.keys.at[id];
        struct pdb_str clean = pdb_rule_set_apply(cleaner->paths, path);
        PDB_PUSH(cleaner->arena, cleaner->clean_paths, clean.len ? clean : path);
    }
    return cleaner->clean_paths.at[id];
}

/* Of ":12" or ":12:5". */
static int32_t line_of(struct pdb_str place)
{
    struct pdb_str digits;
    int64_t line;
    place = pdb_str_slice(place, 1, place.len);
    pdb_str_next(&place, ':', &digits);
    return pdb_parse_digits(digits, &line) && line <= INT32_MAX ? (int32_t)line : 0;
}

static struct pdb_name take_place(struct pdb_cleaner *cleaner, struct pdb_str text)
{
    const struct pdb_regex *match;
    bool may_hold = text.len <= LONGEST_PLACE &&
                    (memchr(text.ptr, ':', text.len) || memchr(text.ptr, ' ', text.len));
    const struct pdb_name_rule *rule =
        may_hold ? pdb_rule_set_find(cleaner->places, text, &match) : NULL;
    if (!rule)
        return (struct pdb_name){text};
    struct pdb_str file = pdb_regex_group(match, text, 1), line = pdb_regex_group(match, text, 2);
    struct pdb_str path = pdb_clean_path(cleaner, file);
    size_t file_at = (size_t)(file.ptr - text.ptr);
    size_t line_at = line.len ? (size_t)(line.ptr - text.ptr) : text.len;
    struct pdb_buf out = {.arena = cleaner->arena};
    pdb_buf_add(&out, text.ptr, file_at);
    pdb_buf_str(&out, path);
    pdb_buf_str(&out, pdb_str_slice(text, file_at + file.len, line_at));
    pdb_buf_str(&out, pdb_str_of(rule->replacement));
    pdb_buf_str(&out, pdb_str_slice(text, line_at + line.len, text.len));
    return (struct pdb_name){
        pdb_buf_view(&out),       file_at, path.len, file, line.len ? line_of(line) : 0,
        rule->replacement != NULL};
}

struct pdb_name pdb_clean(struct pdb_cleaner *cleaner, struct pdb_str raw, bool root)
{
    if (raw.len == 0 || raw.len > LONGEST_NAME)
        return (struct pdb_name){raw};
    struct pdb_str text = pdb_rule_set_apply(cleaner->names, raw);
    if (pdb_demangle(cleaner->arena, &text)) /* now "[clone .cold]" shows */
        return (struct pdb_name){pdb_rule_set_apply(cleaner->names, text)};
    if (memchr(text.ptr, '$', text.len))
        text = pdb_unescape_rust(cleaner->arena, text);
    if (root)
        text = pdb_rule_set_apply(cleaner->roots, text);
    return text.len ? take_place(cleaner, text) : (struct pdb_name){raw};
}

struct pdb_str pdb_clean_name(struct pdb_arena *arena, struct pdb_str raw)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_str text = pdb_str_copy(arena, pdb_clean(pdb_cleaner_new(scratch), raw, false).text);
    pdb_arena_free(scratch);
    return text;
}

/* From dotnet-trace and pyinstrument. */
bool pdb_is_self_marker(struct pdb_str name)
{
    return pdb_str_is(name, "CPU_TIME") || pdb_str_is(name, "UNMANAGED_CODE_TIME") ||
           pdb_str_is(name, "[self]");
}
