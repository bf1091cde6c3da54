#include "query/select/match.h"

#include <math.h>

#include "db/base/stop.h"
#include "db/text/number.h"

enum pdb_reach pdb_label_reach(struct pdb_str label)
{
    static const struct {
        const char *name;
        enum pdb_reach reach;
    } built_in[] = {
        {"event_type", PDB_REACH_TYPE},
        {"__name__", PDB_REACH_TYPE},
        {"__type__", PDB_REACH_TYPE},
        {"__unit__", PDB_REACH_TYPE},
        {"__period_type__", PDB_REACH_TYPE},
        {"__period_unit__", PDB_REACH_TYPE},
        {"__profile_type__", PDB_REACH_TYPE},
        {"build_ids", PDB_REACH_BUILDS},
        {"id", PDB_REACH_ID},
        {"timestamp", PDB_REACH_TIME},
    };
    for (size_t i = 0; i < PDB_COUNT(built_in); i++)
        if (pdb_str_is(label, built_in[i].name))
            return built_in[i].reach;
    return PDB_REACH_STORED;
}

/* Clients split the ID at colons, so one within a part, as in perf's cycles:u, becomes `_`. */
static struct pdb_str profile_type_id(struct pdb_arena *arena, const struct pdb_type *type)
{
    struct pdb_str parts[] = {type->family, type->name, type->unit, type->period_type,
                              type->period_unit};
    struct pdb_buf id = {.arena = arena};
    for (size_t i = 0; i < PDB_COUNT(parts); i++) {
        pdb_buf_text(&id, i > 0 ? ":" : "");
        for (size_t k = 0; k < parts[i].len; k++)
            pdb_buf_char(&id, parts[i].ptr[k] == ':' ? '_' : parts[i].ptr[k]);
    }
    return pdb_buf_view(&id);
}

struct pdb_str pdb_type_label(struct pdb_arena *arena, const struct pdb_type *type,
                              struct pdb_str label)
{
    if (pdb_str_is(label, "__name__"))
        return type->family;
    if (pdb_str_is(label, "__unit__"))
        return type->unit;
    if (pdb_str_is(label, "__period_type__"))
        return type->period_type;
    if (pdb_str_is(label, "__period_unit__"))
        return type->period_unit;
    if (pdb_str_is(label, "__profile_type__"))
        return profile_type_id(arena, type);
    return type->name;
}

static struct pdb_str built_in_value(struct pdb_arena *arena, const struct pdb_bucket *bucket,
                                     size_t type, struct pdb_str label)
{
    const struct pdb_strs *builds = &bucket->stream->series->build_ids;
    struct pdb_buf joined = {.arena = arena};
    switch (pdb_label_reach(label)) {
    case PDB_REACH_TYPE:
        return pdb_type_label(arena, &bucket->stream->series->types.at[type], label);
    case PDB_REACH_ID:
        return pdb_id_text(arena, bucket->largest.id);
    case PDB_REACH_TIME:
        return pdb_time_text(arena, bucket->first);
    default:
        for (size_t i = 0; i < builds->count; i++) {
            if (i > 0)
                pdb_buf_char(&joined, PDB_VALUE_SEPARATOR);
            pdb_buf_str(&joined, builds->at[i]);
        }
        return pdb_buf_view(&joined);
    }
}

struct pdb_labels pdb_bucket_labels(struct pdb_arena *arena, const struct pdb_bucket *bucket,
                                    size_t type, const struct pdb_strs *names)
{
    struct pdb_labels labels = bucket->stream->series->labels;
    for (size_t i = 0; i < names->count; i++) {
        if (pdb_label_reach(names->at[i]) == PDB_REACH_STORED)
            continue;
        labels.at = pdb_copy(arena, labels.at, labels.count, sizeof *labels.at);
        labels.capacity = labels.count;
        pdb_labels_set(arena, &labels, names->at[i],
                       built_in_value(arena, bucket, type, names->at[i]));
    }
    return labels;
}

bool pdb_tell_profiles_apart(const struct pdb_strs *names)
{
    return pdb_strs_has(names, PDB_STR("id")) || pdb_strs_has(names, PDB_STR("timestamp"));
}

enum pdb_status pdb_test_compile(struct pdb_arena *arena, const struct pdb_matcher *matcher,
                                 struct pdb_test *out, struct pdb_error *err)
{
    *out = (struct pdb_test){matcher, pdb_label_reach(matcher->label)};
    if (matcher->op != PDB_MATCH_REGEX)
        return PDB_OK;
    return pdb_regex_compile(arena, matcher->text, true, &out->regex, err);
}

static size_t after_character(struct pdb_str text, size_t at)
{
    do
        at++;
    while (at < text.len && (text.ptr[at] & 0xc0) == 0x80);
    return at;
}

/* On a mismatch only the latest star needs to take one more character. */
static bool fits_glob(struct pdb_str glob, struct pdb_str text)
{
    size_t g = 0, t = 0, after_star = SIZE_MAX, star_end = 0;
    while (t < text.len) {
        pdb_tick(2);
        size_t plain = g + (g + 1 < glob.len && glob.ptr[g] == '\\');
        if (g < glob.len && glob.ptr[g] == '*') {
            after_star = ++g;
            star_end = t;
        } else if (g < glob.len && glob.ptr[g] == '?') {
            g++;
            t = after_character(text, t);
        } else if (g < glob.len && glob.ptr[plain] == text.ptr[t]) {
            g = plain + 1;
            t++;
        } else if (after_star != SIZE_MAX) {
            g = after_star;
            t = star_end = after_character(text, star_end);
        } else {
            return false;
        }
    }
    while (g < glob.len && glob.ptr[g] == '*')
        g++;
    return g == glob.len;
}

static bool order_fits(enum pdb_match_op op, int order)
{
    switch (op) {
    case PDB_MATCH_LESS:
        return order < 0;
    case PDB_MATCH_LESS_EQUAL:
        return order <= 0;
    case PDB_MATCH_GREATER:
        return order > 0;
    default:
        return order >= 0;
    }
}

static bool fits(const struct pdb_matcher *matcher, struct pdb_str value)
{
    if (matcher->op == PDB_MATCH_ANY) {
        for (size_t i = 0; i < matcher->patterns.count; i++) {
            struct pdb_pattern pattern = matcher->patterns.at[i];
            pdb_tick(8);
            if (pattern.glob ? fits_glob(pattern.text, value) : pdb_str_equal(pattern.text, value))
                return true;
        }
        return false;
    }
    if (!value.len)
        return false;
    if (!matcher->numeric)
        return order_fits(matcher->op, pdb_str_compare_natural(value, matcher->text));
    double number = (double)pdb_parse_decimal(value);
    return !isnan(number) && order_fits(matcher->op, PDB_ORDER(number, matcher->number));
}

enum pdb_status pdb_test_value(const struct pdb_test *test, struct pdb_str value, bool *passed,
                               struct pdb_error *err)
{
    struct pdb_str rest = value.ptr ? value : PDB_STR(""), one;
    bool found = false;
    while (!found && pdb_str_next(&rest, PDB_VALUE_SEPARATOR, &one)) {
        pdb_tick(64 + one.len);
        if (test->regex)
            PDB_TRY(pdb_regex_match(test->regex, one, &found, err));
        else
            found = fits(test->matcher, one);
    }
    /* `each` and `sum by` take a list whole, so it can be asked for whole. */
    if (!found && test->matcher->op == PDB_MATCH_ANY && one.len < value.len)
        found = fits(test->matcher, value);
    *passed = found != test->matcher->negated;
    return PDB_OK;
}

bool pdb_test_time(const struct pdb_test *test, int64_t time)
{
    const struct pdb_matcher *matcher = test->matcher;
    bool found = false;
    pdb_tick(2 * matcher->times.count);
    for (size_t i = 0; i < matcher->times.count; i++) {
        int order = PDB_ORDER(time, matcher->times.at[i]);
        found |= matcher->op == PDB_MATCH_ANY ? order == 0 : order_fits(matcher->op, order);
    }
    return found != matcher->negated;
}
