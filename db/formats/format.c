#include "db/formats/format.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "db/formats/common/text.h"
#include "db/formats/common/unpack.h"
#include "db/formats/folded/line.h"
#include "db/formats/unsupported.h"

/* In the order of detection: the strictest first. */
static const struct pdb_format *const formats[] = {
    &pdb_format_jfr,          &pdb_format_speedscope, &pdb_format_heapprofile,
    &pdb_format_cpuprofile,   &pdb_format_firefox,    &pdb_format_chrome_trace,
    &pdb_format_perf_data,    &pdb_format_pprof,      &pdb_format_bpftrace,
    &pdb_format_dtrace,       &pdb_format_perf,       &pdb_format_folded,
    &pdb_format_differential,
};

enum { JSON_TITLE_LINES = 32 };

const char *pdb_format_name(size_t index)
{
    return index < PDB_COUNT(formats) ? formats[index]->name : NULL;
}

static const char *format_names(struct pdb_arena *arena)
{
    struct pdb_buf names = {.arena = arena};
    for (size_t i = 0; i < PDB_COUNT(formats); i++)
        pdb_buf_printf(&names, "%s%s", i ? ", " : "", formats[i]->name);
    return names.ptr;
}

static enum pdb_status find_named(struct pdb_read *read, const struct pdb_format **format,
                                  struct pdb_error *err)
{
    for (size_t i = 0; i < PDB_COUNT(formats); i++) {
        *format = formats[i];
        if (strcmp(formats[i]->name, read->options->format) == 0)
            return PDB_OK;
    }
    return pdb_fail(err, PDB_BAD_INPUT, "there is no format \"%s\"; the formats are %s",
                    read->options->format, format_names(read->scratch));
}

/* Sets `*format`, or fails for an unsupported one, or does neither. */
static enum pdb_status sniff(struct pdb_read *read, struct pdb_str *head,
                             const struct pdb_format **format, struct pdb_error *err)
{
    if (pdb_opens_json_object(*head))
        PDB_TRY(pdb_input_all(read->input, head, err));
    bool unsupported_seen = false;
    for (size_t i = 0; i < PDB_COUNT(formats) && !*format; i++) {
        if (formats[i]->loose && !unsupported_seen) {
            PDB_TRY(pdb_refuse_unsupported(*head, err));
            unsupported_seen = true;
        }
        if (formats[i]->sniff && formats[i]->sniff(read, *head))
            *format = formats[i];
    }
    return PDB_OK;
}

/* The size of what a tool printed before its JSON, or 0. */
static size_t title_above_json(const struct pdb_read *read, struct pdb_str head)
{
    struct pdb_str rest = head, line;
    if (!pdb_is_text(head) || pdb_opens_json_object(head))
        return 0;
    for (size_t i = 0; i < JSON_TITLE_LINES && pdb_text_next_line(read->input, &rest, &line); i++)
        if (pdb_str_starts(rest, "{") && pdb_opens_json_object(rest))
            return head.len - rest.len;
    return 0;
}

static enum pdb_status refuse_unknown(struct pdb_read *read, struct pdb_str head, bool unpacked,
                                      struct pdb_error *err)
{
    const char *kind = "binary data";
    struct pdb_str rest = pdb_str_trim(head), line;
    bool empty = !pdb_text_next_line(read->input, &rest, &line);
    if (pdb_opens_json_object(head))
        kind = "JSON";
    else if (!empty && pdb_is_text(head))
        kind = pdb_format(read->scratch, "text that starts %s", pdb_text_quote(read->scratch, line))
                   .ptr;
    /* Damage to compressed data can garble a profile, and shows only at the end. */
    if (unpacked)
        PDB_TRY(pdb_input_drain(read->input, err));
    if (empty)
        return pdb_fail(err, PDB_NOT_PROFILE, "not a profile: it is empty");
    const char *advice = "";
    if (pdb_is_text(head) && !pdb_opens_json_object(head))
        advice =
            pdb_take_count(&line, &(struct pdb_count){0}) && line.len && !read->options->uploaded
                ? "; if its lines are stacks such as main;work 3, add --input-format folded"
                : "; a folded stack is a plain line such as main;work 3";
    return pdb_fail(err, PDB_NOT_PROFILE, "not a profile: it is %s, in none of the formats %s%s",
                    kind, format_names(read->scratch), advice);
}

static enum pdb_status detect(struct pdb_read *read, bool unpacked,
                              const struct pdb_format **format, struct pdb_error *err)
{
    struct pdb_str head;
    PDB_TRY(pdb_peek_head(read->input, &head, err));
    PDB_TRY(sniff(read, &head, format, err));
    size_t title = *format ? 0 : title_above_json(read, head);
    if (title) {
        pdb_text_skip_title(read, head, title);
        head = pdb_str_slice(head, title, head.len);
        PDB_TRY(sniff(read, &head, format, err));
    }
    return *format ? PDB_OK : refuse_unknown(read, head, unpacked, err);
}

/* Profilers write the wrong unit, or a clock that counts from boot. */
static void mend_time(struct pdb_read *read)
{
    static const char *const units[] = {"microseconds", "milliseconds", "seconds"};
    struct pdb_profile *profile = &read->builder->profile;
    const char *option = read->options->uploaded ? "time= in /api/ingest" : "--time";
    int64_t written = profile->time, scaled = written;
    if (written == PDB_NO_TIME || read->time_is_exact || pdb_is_plausible_time(written))
        return;
    for (size_t i = 0; i < PDB_COUNT(units) && !__builtin_mul_overflow(scaled, 1000, &scaled);
         i++) {
        if (pdb_is_plausible_time(scaled) && scaled < pdb_now() + PDB_DAY) {
            profile->time = scaled;
            profile->time_is_guessed = true;
            pdb_builder_note(read->builder,
                             "its time, %" PRId64 ", seems to be in %s, not nanoseconds, and was "
                             "read as %s; %s sets another",
                             written, units[i], pdb_time_text(read->scratch, scaled).ptr, option);
            return;
        }
    }
    profile->time = PDB_NO_TIME;
    pdb_builder_note(read->builder, "its time, %s, is implausible and was not used; %s sets one",
                     pdb_time_text(read->scratch, written).ptr, option);
}

static enum pdb_status read_profile(struct pdb_read *read, struct pdb_error *err)
{
    const struct pdb_read_options *options = read->options;
    const struct pdb_input *raw = read->input;
    const struct pdb_format *format = NULL;
    PDB_TRY(pdb_decompress(read->scratch, &read->input, err));
    bool unpacked = read->input != raw;
    PDB_TRY(pdb_decode_text(read->scratch, &read->input, err));
    if (read->input != raw)
        read->path = NULL;
    PDB_TRY(options->format ? find_named(read, &format, err)
                            : detect(read, unpacked, &format, err));
    PDB_TRY(format->read(read, err));
    mend_time(read);
    if (!format->bare_counts && (options->as_type.len || options->hz > 0))
        pdb_builder_note(read->builder, "%s are for folded stacks, and this is %s",
                         options->uploaded ? "as= and hz=" : "--as and --hz", format->name);
    return PDB_OK;
}

/* From `bytes` if `fd` is negative. */
static enum pdb_status read_from(struct pdb_arena *arena, int fd, const char *path,
                                 struct pdb_str bytes, const struct pdb_read_options *options,
                                 struct pdb_profile *out, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_read_options filled = *options;
    filled.limits = pdb_limits_filled(options->limits);
    struct pdb_builder builder;
    pdb_builder_start(&builder, arena, scratch, filled.limits);
    struct pdb_read read = {
        .scratch = scratch,
        .options = &filled,
        .input = fd < 0 ? pdb_input_of_bytes(scratch, bytes, filled.limits.size)
                        : pdb_input_of_fd(scratch, fd, filled.limits.size),
        .path = path,
        .builder = &builder,
        .may_be_endless = !options->limits.size && !options->uploaded,
    };
    enum pdb_status status = read_profile(&read, err);
    if (status == PDB_OK)
        *out = builder.profile;
    pdb_arena_free(scratch);
    return status;
}

enum pdb_status pdb_read_fd(struct pdb_arena *arena, int fd, const char *path,
                            const struct pdb_read_options *options, struct pdb_profile *out,
                            struct pdb_error *err)
{
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        path = NULL;
    return read_from(arena, fd, path, PDB_STR(""), options, out, err);
}

enum pdb_status pdb_read_memory(struct pdb_arena *arena, struct pdb_str bytes,
                                const struct pdb_read_options *options, struct pdb_profile *out,
                                struct pdb_error *err)
{
    return read_from(arena, -1, NULL, bytes, options, out, err);
}
