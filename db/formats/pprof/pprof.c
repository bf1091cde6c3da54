/* Fields come in any order, so one pass sorts them by kind. Each kind is then decoded after those
 * that it refers to: strings, mappings, functions, locations, samples. */
#include "db/formats/pprof/decoder.h"

#include "db/formats/common/text.h"
#include "db/model/types.h"

static bool holds_bytes(uint64_t number)
{
    return number <= PROFILE_STRING || number == PROFILE_PERIOD_TYPE;
}

static bool has_right_wire(const struct pdb_wire_field *field)
{
    if (field->number == PROFILE_COMMENT && field->wire == PDB_WIRE_BYTES)
        return true;
    return field->wire == (holds_bytes(field->number) ? PDB_WIRE_BYTES : PDB_WIRE_VARINT);
}

/* There is no magic number. Text can pass for fields, but not for the small tags inside them. */
static bool sniff_pprof(struct pdb_read *read, struct pdb_str head)
{
    enum { ENOUGH_FIELDS = 3, SEARCHED_FIELDS = 16 };
    (void)read;
    struct pdb_reader reader = pdb_reader_of(head);
    struct pdb_wire_field field;
    struct numbers numbers;
    size_t known = 0;
    bool telling = false;
    for (size_t i = 0; i < SEARCHED_FIELDS && pdb_next_field(&reader, &field); i++) {
        if (field.number >= PROFILE_FIELDS)
            continue;
        if (!has_right_wire(&field))
            break;
        if (field.number == PROFILE_STRING) {
            telling |= !field.bytes.len;
        } else if (holds_bytes(field.number)) {
            if (!read_numbers(field.bytes, &numbers))
                break;
            bool typed = field.number == PROFILE_SAMPLE_TYPE || field.number == PROFILE_PERIOD_TYPE;
            if (typed && field.bytes.len <= 8 && numbers.of[TYPE_NAME] && numbers.of[TYPE_UNIT])
                return true;
            telling |= numbers.of[1] || (field.number == PROFILE_SAMPLE && !pdb_is_text(head));
        }
        known++;
    }
    return telling && known >= ENOUGH_FIELDS;
}

static enum pdb_status sort_fields(struct decoder *d, struct pdb_error *err)
{
    struct pdb_reader reader = pdb_reader_of(d->bytes);
    size_t offset = 0, count = 0, most = d->builder->limits.size / sizeof(struct pdb_str);
    for (struct pdb_wire_field field; pdb_next_field(&reader, &field);
         offset = d->bytes.len - pdb_reader_left(&reader)) {
        if (field.number >= PROFILE_FIELDS)
            continue;
        if (!has_right_wire(&field))
            return pdb_fail(err, PDB_BAD_INPUT,
                            "the pprof data is damaged at byte %zu: field %" PRIu64
                            " has the wrong wire type",
                            offset, field.number);
        if (field.number == PROFILE_TIME && d->numbers[PROFILE_TIME])
            return pdb_fail(err, PDB_BAD_INPUT,
                            "a second time at byte %zu shows that pprof files were joined end to "
                            "end; give them as separate files",
                            offset);
        if (++count > most)
            return pdb_past_size(d->builder->limits.size, err);
        d->numbers[field.number] = field.value;
        PDB_PUSH(d->scratch, d->fields[field.number], field.bytes);
    }
    if (reader.failed)
        return pdb_fail(err, PDB_BAD_INPUT,
                        "the pprof data is cut off or damaged at byte %zu of %zu", offset,
                        d->bytes.len);
    return PDB_OK;
}

/* Moves the strings to the profile's arena, so that the rest of the file can be let go. */
static enum pdb_status keep_strings(struct decoder *d, struct pdb_error *err)
{
    struct pdb_strs *strings = &d->fields[PROFILE_STRING];
    if (!strings->count)
        return pdb_fail(err, PDB_BAD_INPUT,
                        "the pprof data ends at byte %zu with no string table; is it cut off?",
                        d->bytes.len);
    if (strings->at[0].len)
        return pdb_fail(err, PDB_BAD_INPUT, "the pprof data is damaged: string 0 is not empty");
    size_t size = 0;
    for (size_t i = 0; i < strings->count; i++) {
        if (strings->at[i].len > d->builder->limits.name)
            return pdb_past_name(d->builder->limits.name, err);
        size += strings->at[i].len;
    }
    char *kept = pdb_alloc_raw(d->builder->arena, size + 1, 1);
    for (size_t i = 0; i < strings->count; i++) {
        strings->at[i].ptr = memcpy(kept, strings->at[i].ptr, strings->at[i].len);
        kept += strings->at[i].len;
    }
    return PDB_OK;
}

static enum pdb_status read_value_type(struct decoder *d, struct pdb_str message,
                                       struct pdb_str *name, struct pdb_str *unit,
                                       struct pdb_error *err)
{
    struct numbers numbers;
    if (!read_numbers(message, &numbers))
        return malformed(err);
    PDB_TRY(string_at(d, numbers.of[TYPE_NAME], name, err));
    return string_at(d, numbers.of[TYPE_UNIT], unit, err);
}

static enum pdb_status read_period_type(struct decoder *d, size_t index, struct pdb_str message,
                                        struct pdb_error *err)
{
    (void)index;
    PDB_TRY(read_value_type(d, message, &d->period_type, &d->period_unit, err));
    int64_t scale = pdb_unit_nanoseconds(d->period_unit);
    if (scale)
        d->period_unit = PDB_STR("nanoseconds");
    if (__builtin_mul_overflow((int64_t)d->numbers[PROFILE_PERIOD], scale ? scale : 1, &d->period))
        d->period = 0;
    return PDB_OK;
}

static enum pdb_status read_sample_type(struct decoder *d, size_t index, struct pdb_str message,
                                        struct pdb_error *err)
{
    struct pdb_str name, unit;
    PDB_TRY(read_value_type(d, message, &name, &unit, err));
    struct pdb_type type =
        pdb_type_of(name.len ? name : PDB_STR("samples"), unit.len ? unit : PDB_STR("count"));
    type.period_type = d->period_type;
    type.period_unit = d->period_unit;
    /* Keeps repeated types apart until pdb_pprof_interpret() gives the real family. */
    type.family = pdb_format(d->scratch, "%zu", index);
    uint32_t column;
    PDB_TRY(pdb_builder_column(d->builder, type, &column, err));
    d->builder->profile.columns.at[column].period = PDB_MAX(d->period, 0);
    d->scales[column] = PDB_MAX(pdb_unit_nanoseconds(unit), 1);
    return PDB_OK;
}

static enum pdb_status read_comments(struct decoder *d, size_t index, struct pdb_str indexes,
                                     struct pdb_error *err)
{
    (void)index;
    struct pdb_reader reader = pdb_reader_of(indexes);
    for (struct pdb_str comment; reader.at < reader.end && !reader.failed;) {
        uint64_t string = pdb_read_varint(&reader);
        PDB_TRY(string_at(d, string, &comment, err));
        /* Once each, or a few bytes could have a long comment parsed again and again. */
        if (pdb_map_add(d->scratch, &d->seen_comments, string))
            PDB_PUSH(d->scratch, d->comments, comment);
    }
    return reader.failed ? malformed(err) : PDB_OK;
}

static enum pdb_status read_types(struct decoder *d, struct pdb_error *err)
{
    struct pdb_profile *profile = &d->builder->profile;
    size_t count = d->fields[PROFILE_SAMPLE_TYPE].count;
    if (!count)
        return pdb_fail(err, PDB_BAD_INPUT, "the pprof data has no sample types; is it cut off?");
    d->scales = PDB_ARRAY(d->scratch, int64_t, count);
    d->values = PDB_ARRAY(d->scratch, int64_t, count);
    d->period = (int64_t)d->numbers[PROFILE_PERIOD];
    PDB_TRY(read_each(d, PROFILE_PERIOD_TYPE, "period type", read_period_type, err));
    PDB_TRY(read_each(d, PROFILE_SAMPLE_TYPE, "sample type", read_sample_type, err));
    struct pdb_str wanted;
    if (string_at(d, d->numbers[PROFILE_DEFAULT_TYPE], &wanted, err) != PDB_OK)
        return pdb_error_prefix(err, "pprof default sample type");
    profile->default_column = pdb_pprof_default_column(profile);
    for (size_t i = count; i-- > 0;)
        if (pdb_str_equal(profile->columns.at[i].type.name, wanted))
            profile->default_column = i;
    return PDB_OK;
}

static enum pdb_status read_pprof(struct pdb_read *read, struct pdb_error *err)
{
    struct decoder d = {
        .builder = read->builder, .scratch = read->scratch, .label_key.arena = read->scratch};
    struct pdb_profile *profile = &read->builder->profile;
    PDB_TRY(pdb_input_all(read->input, &d.bytes, err));
    PDB_TRY(sort_fields(&d, err));
    PDB_TRY(keep_strings(&d, err));
    PDB_TRY(read_types(&d, err));
    PDB_TRY(pdb_pprof_read_code(&d, err));
    PDB_TRY(pdb_pprof_read_samples(&d, err));
    PDB_TRY(read_each(&d, PROFILE_COMMENT, "comment", read_comments, err));
    if (d.numbers[PROFILE_TIME])
        profile->time = (int64_t)d.numbers[PROFILE_TIME];
    profile->duration = PDB_MAX((int64_t)d.numbers[PROFILE_DURATION], 0);
    struct pdb_str drop, keep;
    if (string_at(&d, d.numbers[PROFILE_DROP_FRAMES], &drop, err) != PDB_OK ||
        string_at(&d, d.numbers[PROFILE_KEEP_FRAMES], &keep, err) != PDB_OK)
        return pdb_error_prefix(err, "pprof drop_frames or keep_frames");
    pdb_pprof_interpret(read, &d.comments, pdb_str_starts(d.bytes, "\x0a"));
    return pdb_pprof_prune(read, drop, keep, err);
}

const struct pdb_format pdb_format_pprof = {"pprof", sniff_pprof, read_pprof};
