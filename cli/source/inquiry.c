#include "cli/source/inquiry.h"

#include "cli/common/args.h"
#include "cli/common/io.h"
#include "query/render/common/rows.h"
#include "query/render/common/words.h"

/* Each narrows one label of one side. */
enum { MOST_NARROWINGS = PDB_SIDES * PDB_ORIGIN_LABELS };

enum pdb_status cli_read_sources(const struct cli_call *call, struct cli_sources *out,
                                 struct pdb_error *err)
{
    struct pdb_strs values = cli_values(call, "source");
    *out = (struct cli_sources){0};
    for (size_t i = 0; i < values.count; i++) {
        struct pdb_label pair = {.value = values.at[i]};
        struct cli_git git;
        if (pdb_str_contains(pair.value, "=") && !cli_path_exists(pair.value.ptr))
            PDB_TRY(cli_pair("source", values.at[i], &pair, err));
        const char *folder = pdb_str_copy(call->arena, pair.value).ptr;
        if (!*folder)
            return pdb_fail(err, PDB_BAD_QUERY, "--source needs a folder");
        if (pair.name.len ? pdb_labels_get(&out->folders, pair.name).len > 0
                          : out->otherwise != NULL)
            return pdb_fail(
                err, PDB_BAD_QUERY,
                "--source: %s is a second folder for %.*s; give each as SERVICE=DIR, once", folder,
                PDB_FMT(pair.name.len ? pair.name : PDB_STR("every service")));
        if (cli_git_open(call->arena, folder, &git, err) != PDB_OK)
            return pdb_error_prefix(err, "--source: cannot read a git repository at %s", folder);
        if (pair.name.len)
            pdb_labels_set(call->arena, &out->folders, pair.name, pdb_str_of(folder));
        else
            out->otherwise = folder;
    }
    return PDB_OK;
}

const char *cli_folder_of(const struct cli_sources *sources, struct pdb_str service)
{
    struct pdb_str folder = pdb_labels_get(&sources->folders, service);
    return folder.len ? folder.ptr : sources->otherwise;
}

static struct pdb_strs values_of(const struct pdb_set *set, size_t label)
{
    return set->origins ? set->origins->values[label] : (struct pdb_strs){0};
}

static enum pdb_status open_repository(struct cli_inquiry *inquiry, struct cli_evidence *evidence,
                                       struct pdb_error *err)
{
    const char *folder = NULL;
    for (size_t side = 0; side < evidence->sides; side++) {
        struct pdb_strs services = values_of(&evidence->sets[side], PDB_ORIGIN_SERVICE);
        for (size_t i = 0; i < services.count; i++) {
            const char *own = cli_folder_of(&inquiry->sources, services.at[i]);
            if (!own)
                return pdb_fail(err, PDB_NO_MATCH, CLI_NO_CHECKOUT, PDB_FMT(services.at[i]));
            if (folder && strcmp(folder, own) != 0)
                return pdb_fail(err, PDB_NO_MATCH,
                                "the services have different checkouts; select one");
            folder = own;
        }
    }
    if (!folder)
        return pdb_fail(err, PDB_NO_MATCH, "there are no profiles");
    uint32_t id = pdb_intern_find(&inquiry->folders, pdb_str_of(folder));
    if (id == PDB_NONE) {
        struct cli_git *git = PDB_NEW(inquiry->arena, struct cli_git);
        PDB_TRY(cli_git_open(inquiry->arena, folder, git, err));
        id = pdb_intern(inquiry->arena, &inquiry->folders, pdb_str_of(folder));
        PDB_PUSH(inquiry->arena, inquiry->repositories, git);
    }
    evidence->git = inquiry->repositories.at[id];
    return PDB_OK;
}

/* A side's revision, and whether its profiles have others too. */
struct choice {
    struct pdb_label label;
    size_t among;
};

/* The commonest; but after a deploy, the old revision may well run on for a while. */
static struct pdb_str value_for(const struct cli_evidence *evidence, size_t side, size_t label)
{
    struct pdb_strs values = values_of(&evidence->sets[side], label);
    struct pdb_strs others = values_of(&evidence->sets[!side], label);
    struct pdb_str avoided = {0}, chosen = {0};
    if (evidence->sides == PDB_SIDES && others.count && (side == PDB_NEW || others.count == 1))
        avoided = others.at[0];
    for (size_t i = values.count; i--;)
        if (values.at[i].len && (!chosen.len || !pdb_str_equal(values.at[i], avoided)))
            chosen = values.at[i];
    return chosen;
}

static const char *subject_of(const struct cli_evidence *evidence, size_t side)
{
    return evidence->sides == 1 ? "the selection"
           : side == PDB_NEW    ? "the new side"
                                : "the baseline";
}

static struct pdb_str short_name(struct pdb_str name, const char *commit)
{
    return pdb_str_is(name, commit) ? pdb_str_slice(name, 0, PDB_SHORT_COMMIT) : name;
}

static enum pdb_status find_revision(struct cli_evidence *evidence, size_t side,
                                     struct choice *choice, struct pdb_error *err)
{
    struct cli_revision *revision = &evidence->revisions[side];
    struct pdb_buf unknown = {.arena = evidence->git->arena};
    /* Labels that most profiles have come first, and then those that only some do. */
    for (size_t turn = 0; turn < 2 * PDB_ORIGIN_LABELS; turn++) {
        size_t label = turn % PDB_ORIGIN_LABELS;
        struct pdb_strs values = values_of(&evidence->sets[side], label);
        if (label < PDB_ORIGIN_FIRST_REVISION || !values.count ||
            (values.at[0].len > 0) != (turn == label))
            continue;
        struct pdb_str value = value_for(evidence, side, label);
        PDB_TRY(cli_git_resolve(evidence->git, value, &revision->commit, err));
        if (revision->commit) {
            revision->name = short_name(value, revision->commit);
            *choice = (struct choice){{pdb_str_of(pdb_origin_labels[label]), value}, values.count};
            return PDB_OK;
        }
        if (value.len)
            pdb_buf_printf(&unknown, "%s%s \"%.*s\"", unknown.len ? " or " : "",
                           pdb_origin_labels[label], (int)PDB_MIN(value.len, 100), value.ptr);
    }
    if (unknown.len)
        return pdb_fail(err, PDB_NO_MATCH,
                        "unknown revision: git knows no %s in that checkout; fetch it, or label "
                        "the profiles with their commit as `revision`",
                        unknown.ptr);
    /* The text of one set can be checked against its names, but no range can be guessed. */
    revision->name = PDB_STR("HEAD");
    if (evidence->result->view == PDB_VIEW_SOURCE)
        PDB_TRY(cli_git_resolve(evidence->git, revision->name, &revision->commit, err));
    return revision->commit ? PDB_OK
                            : pdb_fail(err, PDB_NO_MATCH,
                                       "%s has no label `revision`, `service_git_ref` or `version` "
                                       "to say which commit it ran",
                                       subject_of(evidence, side));
}

/* Gives whether any side had other versions beside its own. */
static bool narrow_to_versions(struct pdb_arena *arena, const struct pdb_result *result,
                               const struct pdb_str *versions, struct pdb_statement *statement)
{
    bool narrowed = false;
    for (size_t side = 0; side < PDB_SIDES; side++)
        for (size_t label = PDB_ORIGIN_FIRST_REVISION; label < PDB_ORIGIN_LABELS; label++) {
            struct pdb_strs values = values_of(&result->sets[side], label);
            if (values.count < 2 || !versions[side].len || !pdb_strs_has(&values, versions[side]))
                continue;
            pdb_require_label(arena, &statement->sides[side], pdb_str_of(pdb_origin_labels[label]),
                              versions[side]);
            narrowed = true;
            break;
        }
    return narrowed;
}

struct gathering {
    struct cli_inquiry *inquiry;
    struct pdb_statement statement;
    struct pdb_strs warnings;
    bool narrowed;
};

static enum pdb_status find_code(struct gathering *gathering, struct cli_evidence *evidence,
                                 struct pdb_error *err)
{
    struct pdb_arena *arena = gathering->inquiry->arena;
    PDB_TRY(open_repository(gathering->inquiry, evidence, err));
    for (size_t side = 0; side < evidence->sides; side++) {
        const char *subject = subject_of(evidence, side);
        struct choice choice = {0};
        PDB_TRY(find_revision(evidence, side, &choice, err));
        struct pdb_label label = choice.label;
        if (choice.among > 1 && evidence->result->each.len)
            return pdb_fail(err, PDB_NO_MATCH, "%s has %zu values of `%s`; select one", subject,
                            choice.among, label.name.ptr);
        if (choice.among > 1) {
            pdb_require_label(arena, &gathering->statement.sides[side], label.name, label.value);
            gathering->narrowed = true;
            PDB_PUSH(arena, gathering->warnings,
                     pdb_format(arena, "%s has %zu values of `%s`, so only %.*s is looked at",
                                subject, choice.among, label.name.ptr, PDB_FMT(label.value)));
        }
        struct pdb_str guess = pdb_format(
            arena, "%s has no label `revision`, so its text is that of HEAD, which may differ",
            subject);
        if (!choice.among && !pdb_strs_has(&gathering->warnings, guess))
            PDB_PUSH(arena, gathering->warnings, guess);
    }
    return PDB_OK;
}

static void find_parts(struct gathering *gathering, struct cli_gathered *out)
{
    const struct pdb_result *result = &out->result;
    for (size_t i = 0, row = 0; i < PDB_MAX(result->parts.count, 1); i++) {
        const struct pdb_part *part = result->parts.count ? &result->parts.at[i] : NULL;
        struct cli_evidence evidence = {result, row, row, result->diff ? PDB_SIDES : 1,
                                        part ? part->sets : result->sets};
        while (row < result->rows &&
               (!part || pdb_str_equal(pdb_cell_text(result->fields.at, row), part->value)))
            evidence.to = ++row;
        if (find_code(gathering, &evidence, &evidence.problem) != PDB_OK)
            evidence.git = NULL;
        PDB_PUSH(gathering->inquiry->arena, out->parts, evidence);
    }
}

/* Lines belong to whole functions, upright, and each of them is wanted. */
static void simplify(struct pdb_arena *arena, struct pdb_statement *statement)
{
    struct pdb_statement given = *statement;
    statement->settings.frames = PDB_FRAMES_FUNCTION;
    statement->settings.only = PDB_ONLY_ALL;
    memset(&statement->stages, 0, sizeof statement->stages);
    for (size_t i = 0; i < given.stages.count; i++)
        if (given.stages.at[i].kind != PDB_STAGE_INVERT)
            PDB_PUSH(arena, statement->stages, given.stages.at[i]);
}

enum pdb_status cli_gather(struct cli_inquiry *inquiry, struct pdb_statement statement,
                           const struct pdb_str *versions, struct cli_gathered *out,
                           struct pdb_error *err)
{
    struct gathering gathering = {inquiry, statement, .narrowed = true};
    simplify(inquiry->arena, &gathering.statement);
    for (size_t round = 0; gathering.narrowed; round++) {
        if (round > MOST_NARROWINGS)
            return pdb_fail(err, PDB_NO_MATCH, "the profiles have several revisions; select one");
        *out = (struct cli_gathered){0};
        PDB_TRY(inquiry->client->ops->run(
            inquiry->client, inquiry->arena, inquiry->engine, &gathering.statement,
            &(struct pdb_shapes){{PDB_SHAPE_DATA}, 1}, &out->result, err));
        gathering.narrowed = versions && narrow_to_versions(inquiry->arena, &out->result, versions,
                                                            &gathering.statement);
        if (!gathering.narrowed)
            find_parts(&gathering, out);
    }
    for (size_t i = 0; i < gathering.warnings.count; i++)
        PDB_PUSH(inquiry->arena, out->result.warnings, gathering.warnings.at[i]);
    return PDB_OK;
}
