#include "cli/common/args.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "db/text/nearest.h"
#include "db/text/number.h"
#include "grammar/parse.h"

/* `spelling` is "-o" or "--output". */
static const struct cli_option *find_option(const struct cli_command *command,
                                            struct pdb_str spelling)
{
    bool is_long = pdb_str_starts(spelling, "--");
    const struct cli_option *option;
    for (size_t i = 0; (option = cli_option_at(command, i)); i++)
        if (is_long ? pdb_str_is(pdb_str_slice(spelling, 2, spelling.len), option->name)
                    : spelling.ptr[1] == option->letter)
            break;
    return option;
}

/* `word` is the whole argument, so that `-format` finds `--format`. Its value may be a secret. */
static enum pdb_status unknown_option(const struct cli_call *call, struct pdb_str spelling,
                                      const char *word, struct pdb_error *err)
{
    const char *name = word + strspn(word, "-");
    struct pdb_nearest nearest = {.word = {name, strcspn(name, "=")}};
    const struct cli_option *option;
    for (size_t i = 0; (option = cli_option_at(call->command, i)); i++)
        pdb_nearest_offer(&nearest, pdb_str_of(option->name));
    if (nearest.word.len > 1 && pdb_nearest_is_close(&nearest))
        return pdb_fail(err, PDB_BAD_QUERY, "unknown option '%.*s'; did you mean '--%.*s'?",
                        (int)strcspn(word, "="), word, PDB_FMT(nearest.best));
    if (!call->command)
        return pdb_fail(err, PDB_BAD_QUERY,
                        "unknown option '%.*s'; a command's options come after its name",
                        PDB_FMT(spelling));
    return pdb_fail(err, PDB_BAD_QUERY, "unknown option '%.*s'; see 'profdb %s --help'",
                    PDB_FMT(spelling), call->command->name);
}

static enum pdb_status check_choice(struct pdb_arena *arena, const struct cli_option *option,
                                    const char *value, struct pdb_error *err)
{
    struct pdb_nearest nearest = {.word = pdb_str_of(value)};
    struct pdb_buf list = {.arena = arena};
    const char *choice;
    for (size_t i = 0; (choice = option->choice(i)); i++) {
        if (strcmp(choice, value) == 0)
            return PDB_OK;
        pdb_nearest_offer(&nearest, pdb_str_of(choice));
        pdb_buf_printf(&list, "%s%s", i ? ", " : "", choice);
    }
    if (pdb_nearest_is_close(&nearest))
        pdb_buf_printf(&list, "; did you mean '%.*s'?", PDB_FMT(nearest.best));
    return pdb_fail(err, PDB_BAD_QUERY, "--%s cannot be '%s': it is one of %s", option->name, value,
                    list.ptr);
}

/* Takes `words[0]`, and `words[1]` if that is its value. The list ends with NULL. */
static enum pdb_status take_option(struct cli_call *call, char **words, int *taken,
                                   struct pdb_error *err)
{
    const char *word = words[0];
    bool is_long = word[1] == '-';
    struct pdb_str spelling = {word, is_long ? strcspn(word, "=") : 2};
    const struct cli_option *option = find_option(call->command, spelling);
    /* Go's tools spell long options with one dash: `-format` must not become `-f ormat`. */
    struct pdb_str as_long = pdb_format(call->arena, "-%.*s", (int)strcspn(word, "="), word);
    if (!option || (!is_long && find_option(call->command, as_long)))
        return unknown_option(call, spelling, word, err);

    const char *value = word[spelling.len] ? word + spelling.len : NULL;
    if (value && *value == '=')
        value++;
    if (!option->value && value)
        return pdb_fail(err, PDB_BAD_QUERY, "%.*s takes no value", PDB_FMT(spelling));
    if (option->value && !value)
        value = words[(*taken)++];
    if (option->value && (!value || !*value))
        return pdb_fail(err, PDB_BAD_QUERY, "%.*s needs a value: %.*s %s", PDB_FMT(spelling),
                        PDB_FMT(spelling), option->value);
    if (value && option->choice)
        PDB_TRY(check_choice(call->arena, option, value, err));
    PDB_PUSH(call->arena, call->given, (struct cli_given){option, value ? value : ""});
    return PDB_OK;
}

enum pdb_status cli_parse_args(struct cli_call *call, int argc, char **argv, struct pdb_error *err)
{
    bool options_ended = false;
    for (int i = 1, taken; i < argc; i += taken) {
        const char *word = argv[i];
        taken = 1;
        if (!options_ended && strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (!options_ended && word[0] == '-' && word[1]) {
            PDB_TRY(take_option(call, argv + i, &taken, err));
        } else if (call->command) {
            PDB_PUSH(call->arena, call->operands, word);
        } else {
            call->command = cli_command_named(call, word);
            if (!call->command)
                return cli_unknown_command(call, word, err);
        }
    }
    return PDB_OK;
}

static const struct cli_given *last_given(const struct cli_call *call, const char *name)
{
    for (size_t i = call->given.count; i-- > 0;)
        if (strcmp(call->given.at[i].option->name, name) == 0)
            return &call->given.at[i];
    return NULL;
}

bool cli_flag(const struct cli_call *call, const char *name)
{
    return last_given(call, name) != NULL;
}

const char *cli_value(const struct cli_call *call, const char *name)
{
    const struct cli_given *given = last_given(call, name);
    return given ? given->value : NULL;
}

struct pdb_strs cli_values(const struct cli_call *call, const char *name)
{
    struct pdb_strs values = {0};
    for (size_t i = 0; i < call->given.count; i++)
        if (strcmp(call->given.at[i].option->name, name) == 0)
            PDB_PUSH(call->arena, values, pdb_str_of(call->given.at[i].value));
    return values;
}

/* The power of two that "k", "MB" or "GiB" stands for; or -1. */
static int suffix_shift(const char *suffix)
{
    static const char letters[] = "kmgt";
    if (!*suffix || strcasecmp(suffix, "b") == 0)
        return 0;
    const char *letter = strchr(letters, tolower((unsigned char)*suffix++));
    if (!letter || (*suffix && strcasecmp(suffix, "b") != 0 && strcasecmp(suffix, "ib") != 0))
        return -1;
    return 10 * (int)(letter - letters + 1);
}

enum pdb_status cli_size(const struct cli_call *call, const char *name, size_t *out,
                         struct pdb_error *err)
{
    const char *text = cli_value(call, name);
    if (!text)
        return PDB_OK;
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 10);
    int shift = suffix_shift(end);
    if (!isdigit((unsigned char)*text) || number == 0 || shift < 0)
        return pdb_fail(err, PDB_BAD_QUERY,
                        "--%s needs a whole number above 0, such as 4096 or 64M, not '%s'", name,
                        text);
    if (errno || number > (unsigned long long)PTRDIFF_MAX >> shift)
        return pdb_fail(err, PDB_BAD_QUERY, "--%s %s is too large", name, text);
    *out = (size_t)(number << shift);
    return PDB_OK;
}

enum pdb_status cli_number(const struct cli_call *call, const char *name, double *out,
                           struct pdb_error *err)
{
    const struct cli_given *given = last_given(call, name);
    if (!given)
        return PDB_OK;
    struct pdb_str text = pdb_str_of(given->value);
    text.len -= pdb_str_ends(text, "%") && strcmp(given->option->value, "PERCENT") == 0;
    double number = (double)pdb_parse_decimal(text);
    if (!(number > 0))
        return pdb_fail(err, PDB_BAD_QUERY, "--%s needs a number above 0, not '%s'", name,
                        given->value);
    *out = number;
    return PDB_OK;
}

enum pdb_status cli_time(const struct cli_call *call, const char *name, int64_t now, int64_t *out,
                         struct pdb_error *err)
{
    const char *text = cli_value(call, name);
    if (text && pdb_parse_time(pdb_str_of(text), now, out, err) != PDB_OK)
        return pdb_error_prefix(err, "--%s", name);
    return PDB_OK;
}

enum pdb_status cli_duration(const struct cli_call *call, const char *name, int64_t *out,
                             struct pdb_error *err)
{
    const char *text = cli_value(call, name);
    if (text && pdb_parse_duration(pdb_str_of(text), out, err) != PDB_OK)
        return pdb_error_prefix(err, "--%s", name);
    return PDB_OK;
}

enum pdb_status cli_pair(const char *name, struct pdb_str text, struct pdb_label *out,
                         struct pdb_error *err)
{
    const char *equals = memchr(text.ptr, '=', text.len);
    if (!equals || equals == text.ptr)
        return pdb_fail(err, PDB_BAD_QUERY, "--%s needs NAME=VALUE, not '%.*s'", name,
                        PDB_FMT(text));
    size_t at = (size_t)(equals - text.ptr);
    *out = (struct pdb_label){pdb_str_slice(text, 0, at), pdb_str_slice(text, at + 1, text.len)};
    return PDB_OK;
}

enum pdb_status cli_labels(const struct cli_call *call, const char *name, struct pdb_labels *out,
                           struct pdb_error *err)
{
    struct pdb_strs values = cli_values(call, name);
    for (size_t i = 0; i < values.count; i++) {
        struct pdb_label label = {0};
        PDB_TRY(cli_pair(name, values.at[i], &label, err));
        /* Most often an unset shell variable, which would file profiles where nobody looks. */
        if (!label.value.len)
            return pdb_fail(err, PDB_BAD_QUERY, "the label '%.*s' has an empty value",
                            PDB_FMT(label.name));
        struct pdb_str earlier = pdb_labels_get(out, label.name);
        if (earlier.len && !pdb_str_equal(earlier, label.value))
            return pdb_fail(err, PDB_BAD_QUERY, "the label '%.*s' is both '%.*s' and '%.*s'",
                            PDB_FMT(label.name), PDB_FMT(earlier), PDB_FMT(label.value));
        pdb_labels_set(call->arena, out, label.name, label.value);
    }
    return PDB_OK;
}

const char *cli_db_name(const struct cli_call *call)
{
    const char *name = cli_value(call, "db");
    if (!name)
        name = getenv("PROFDB_DB");
    return name && *name ? name : ".profdb";
}
