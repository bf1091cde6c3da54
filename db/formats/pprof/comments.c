/* The comments are words with one space between, and %XX for awkward bytes. The # keeps pprof from
 * printing them.
 *
 *   #profdb label NAME VALUE
 *   #profdb time NANOSECONDS
 *   #profdb assumed time
 *   #profdb snapshot first|continued [one-process|separate-runs]
 *   #profdb since NANOSECONDS [restarted]
 *   #profdb salt HEX
 *   #profdb default INDEX
 *   #profdb type INDEX NAME UNIT FAMILY KIND SCALE PERIOD_TYPE PERIOD_UNIT PERIOD EVENTS TOTAL
 *
 * pprof keeps comments when it merges or filters files, so those that no longer fit are ignored:
 * a label with two values, events whose total has changed. */
#include <inttypes.h>
#include <stdlib.h>

#include "db/formats/pprof/pprof.h"

enum {
    WORD_PROFDB,
    WORD_TOPIC,
    WORD_INDEX,
    WORD_NAME,
    WORD_UNIT,
    WORD_FAMILY,
    WORD_KIND,
    WORD_SCALE,
    WORD_PERIOD_TYPE,
    WORD_PERIOD_UNIT,
    WORD_PERIOD,
    WORD_EVENTS,
    WORD_TOTAL,
    TYPE_WORDS,
};

static void put_word(struct pdb_buf *out, struct pdb_str word)
{
    pdb_buf_char(out, ' ');
    for (size_t i = 0; i < word.len; i++) {
        uint8_t byte = (uint8_t)word.ptr[i];
        if (byte <= ' ' || byte > '~' || byte == '%')
            pdb_buf_printf(out, "%%%02X", byte);
        else
            pdb_buf_char(out, (char)byte);
    }
}

static struct pdb_str type_comment(struct pdb_arena *arena, const struct pdb_profile *profile,
                                   size_t index)
{
    const struct pdb_column *column = &profile->columns.at[index];
    struct pdb_buf out = {.arena = arena};
    pdb_buf_printf(&out, "#profdb type %zu", index);
    put_word(&out, column->type.name);
    put_word(&out, column->type.unit);
    put_word(&out, column->type.family);
    pdb_buf_text(&out, column->type.gauge ? " gauge" : " delta");
    pdb_buf_text(&out, column->type.fractional ? " millionths" : " whole");
    put_word(&out, column->type.period_type);
    put_word(&out, column->type.period_unit);
    pdb_buf_printf(&out, " %" PRId64 " %" PRId64 " %" PRId64, column->period, column->events,
                   pdb_column_total(profile, index));
    return pdb_buf_view(&out);
}

struct pdb_strs pdb_pprof_comments(struct pdb_arena *arena, const struct pdb_profile *profile)
{
    struct pdb_strs comments = {0};
    for (size_t i = 0; i < profile->labels.count; i++) {
        struct pdb_buf out = {.arena = arena};
        pdb_buf_text(&out, "#profdb label");
        put_word(&out, profile->labels.at[i].name);
        put_word(&out, profile->labels.at[i].value);
        PDB_PUSH(arena, comments, pdb_buf_view(&out));
    }
    if (profile->time != PDB_NO_TIME && !pdb_is_plausible_time(profile->time))
        PDB_PUSH(arena, comments, pdb_format(arena, "#profdb time %" PRId64, profile->time));
    if (profile->time_is_assumed)
        PDB_PUSH(arena, comments, PDB_STR("#profdb assumed time"));
    if (profile->salt)
        PDB_PUSH(arena, comments, pdb_format(arena, "#profdb salt %" PRIx64, profile->salt));
    if (profile->is_snapshot) {
        const char *told = profile->counting ? pdb_counting_name(profile->counting - 1) : "";
        PDB_PUSH(arena, comments,
                 pdb_format(arena, "#profdb snapshot %s%s%s",
                            profile->is_continued ? "continued" : "first", *told ? " " : "", told));
    }
    if (profile->cut_off)
        PDB_PUSH(arena, comments,
                 pdb_format(arena, "#profdb since %" PRId64 "%s", profile->since,
                            profile->restarted ? " restarted" : ""));
    bool namesake = false; /* pprof names the default type, and takes the first of that name */
    for (size_t i = 0; i < profile->columns.count; i++) {
        PDB_PUSH(arena, comments, type_comment(arena, profile, i));
        namesake |= i < profile->default_column &&
                    pdb_str_equal(profile->columns.at[i].type.name,
                                  profile->columns.at[profile->default_column].type.name);
    }
    if (namesake)
        PDB_PUSH(arena, comments,
                 pdb_format(arena, "#profdb default %zu", profile->default_column));
    return comments;
}

/* The result is followed by a NUL. */
static struct pdb_str unescape(struct pdb_arena *arena, struct pdb_str word)
{
    struct pdb_buf out = {.arena = arena};
    for (size_t i = 0; i < word.len; i++) {
        char byte = word.ptr[i];
        if (byte == '%' && i + 2 < word.len) {
            byte = (char)strtol((char[]){word.ptr[i + 1], word.ptr[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
        pdb_buf_char(&out, byte);
    }
    return pdb_buf_view(&out);
}

static int64_t number_of(struct pdb_str word)
{
    return strtoll(word.ptr, NULL, 10);
}

static void apply_type(struct pdb_profile *profile, const int64_t *totals,
                       const struct pdb_str *words)
{
    uint64_t index = (uint64_t)number_of(words[WORD_INDEX]);
    if (index >= profile->columns.count)
        return;
    struct pdb_column *column = &profile->columns.at[index];
    if (!pdb_str_equal(column->type.name, words[WORD_NAME]) ||
        !pdb_str_equal(column->type.unit, words[WORD_UNIT]))
        return;
    column->type.family = words[WORD_FAMILY];
    column->type.gauge = pdb_str_is(words[WORD_KIND], "gauge");
    column->type.fractional = pdb_str_is(words[WORD_SCALE], "millionths");
    column->type.period_type = words[WORD_PERIOD_TYPE];
    column->type.period_unit = words[WORD_PERIOD_UNIT];
    column->period = PDB_MAX(number_of(words[WORD_PERIOD]), 0);
    int64_t events = number_of(words[WORD_EVENTS]);
    if (events <= 0 || number_of(words[WORD_TOTAL]) == totals[index])
        column->events = PDB_MAX(events, 0);
}

static void apply_label(struct pdb_read *read, struct pdb_intern *names, struct pdb_str name,
                        struct pdb_str value)
{
    struct pdb_labels *labels = &read->builder->profile.labels;
    size_t known = names->keys.count;
    bool fresh = pdb_intern(read->scratch, names, name) == known;
    if (name.len && labels->count < read->options->limits.labels &&
        !pdb_str_equal(pdb_labels_get(labels, name), value))
        pdb_labels_set(read->builder->arena, labels, name, fresh ? value : PDB_STR(""));
}

bool pdb_pprof_apply_comments(struct pdb_read *read, const struct pdb_strs *comments)
{
    struct pdb_profile *profile = &read->builder->profile;
    struct pdb_intern label_names = {0};
    int64_t *totals = NULL;
    for (size_t i = 0; i < comments->count; i++) {
        struct pdb_str rest = comments->at[i], words[TYPE_WORDS], word;
        if (!pdb_str_starts(rest, "#profdb "))
            continue;
        if (!totals) {
            totals = PDB_ARRAY(read->scratch, int64_t, profile->columns.count);
            for (size_t j = 0; j < profile->columns.count; j++)
                totals[j] = pdb_column_total(profile, j);
        }
        size_t count = 0;
        while (count < TYPE_WORDS && pdb_str_next(&rest, ' ', &word))
            words[count++] = unescape(read->builder->arena, word);
        if (count == TYPE_WORDS && pdb_str_is(words[WORD_TOPIC], "type")) {
            apply_type(profile, totals, words);
        } else if (count == 4 && pdb_str_is(words[WORD_TOPIC], "label")) {
            apply_label(read, &label_names, words[2], words[3]);
        } else if (count == 3 && pdb_str_is(words[WORD_TOPIC], "time")) {
            profile->time = number_of(words[2]);
            read->time_is_exact = true;
        } else if (pdb_str_is(comments->at[i], "#profdb assumed time")) {
            profile->time_is_assumed = true;
        } else if (count == 3 && pdb_str_is(words[WORD_TOPIC], "salt")) {
            profile->salt = strtoull(words[2].ptr, NULL, 16);
        } else if (count >= 3 && pdb_str_is(words[WORD_TOPIC], "snapshot")) {
            profile->is_snapshot = true;
            profile->is_continued = pdb_str_is(words[2], "continued");
            profile->counting = count > 3 ? pdb_counting_called(words[3]) : PDB_UNTOLD;
        } else if (count >= 3 && pdb_str_is(words[WORD_TOPIC], "since")) {
            profile->cut_off = true;
            profile->since = number_of(words[2]);
            profile->restarted = count > 3;
        } else if (count == 3 && pdb_str_is(words[WORD_TOPIC], "default") &&
                   (uint64_t)number_of(words[2]) < profile->columns.count) {
            profile->default_column = (size_t)number_of(words[2]);
        }
    }
    return totals != NULL;
}
