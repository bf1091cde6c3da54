/* `.help`. Lines that start with four spaces are examples, which a test runs. */
#include "cli/shell/shell.h"
#include "db/text/nearest.h"
#include "grammar/verbs.h"

static const char overview[] =
    "Select profiles, or compare two sets; then add stages and a view.\n"
    "    cpu{service=\"shop\"} | focus \"Checkout\" | top 10\n"
    "    diff cpu{arm=\"base\"} vs cpu{arm=\"slower\"} | tree\n"
    "Start a line with | to refine the last statement, or with vs to compare.\n"
    "    | hide \"^runtime\"\n"
    "    vs {arm=\"moved\"}\n";

static const struct topic {
    const char *name, *other_names; /* separated by spaces */
    const char *text;
    unsigned roles; /* a bit for each role whose verbs are listed after the text */
} topics[] = {
    {"selectors", "selector",
     "A selector is a type, matchers in braces, a range and an offset. It needs\n"
     "the type or the braces; with no range, all time is selected.\n"
     "    cpu\n"
     "    {service=\"shop\", arm=\"base\"}\n"
     "    cpu{service=\"shop\"}[2020-01-01 .. now]\n"
     "A file or folder in quotes is read directly.\n"
     "    \"examples/shop/base\" | top 5\n"
     "To see what there is to select:\n"
     "    {} | types\n"
     "    cpu | labels\n"
     "    cpu | values arm\n"},
    {"matchers", "operators",
     "All matchers must hold. They apply to profile labels and sample labels.\n"
     "  a=\"x\"    a!=\"x\"     equal, not equal\n"
     "  a=\"x|y\"  a=\"x*\"     any of a list; a glob, with * and ?\n"
     "  a=\"*\"    a=\"-\"      present; absent\n"
     "  a==\"x|y\" a!==\"x|y\"  exactly this text\n"
     "  a=~\"re\"  a!~\"re\"    a regular expression fits the whole value\n"
     "  < <= > >=           natural order; by number against a bare number (4k)\n"
     "Built in: id, timestamp, event_type, build_ids.\n"
     "    cpu{arm=\"base|same\", endpoint=~\"check.*\"}\n"},
    {"times", "offset",
     "[15m] is the last 15 minutes, and [FROM .. TO] includes FROM but not TO.\n"
     "offset 1d moves a range a day back. Units are ns us ms s m h d w.\n"
     "A time is 2026-01-02, 2026-01-02T07:31, RFC 3339, now, now-1d, or Unix\n"
     "seconds, milliseconds or nanoseconds. It is UTC unless it has an offset.\n"
     "    cpu[2020-01-01T07:31 .. now] | profiles 3\n"},
    {"diff", "vs",
     "diff BASE vs NEW says what changed, and whether to believe it.\n"
     "    diff cpu{arm=\"base\"} vs cpu{arm=\"slower\"} | only grew\n"
     "diff S alone compares S's range, else the last 15m, with an hour earlier.\n"
     "vs SELECTOR compares the last set, or the last diff's baseline, with another.\n"
     "It keeps the type and the matchers that it does not name; a=~\".*\" drops one.\n"
     "    vs {arm=\"same\"}\n"},
    {"verdicts", "verdict regressed improved unchanged mixed inconclusive mismatch comparison",
     "A diff's first line. In brackets are the words of JSON, where they differ.\n"
     "  Regressed           the cost rose beyond noise\n"
     "  Improved            it fell beyond noise, and a rise of 10% is ruled out\n"
     "  Unchanged           nothing changed beyond noise, and that rise is ruled out\n"
     "  Mixed               functions changed but not the whole; that rise is ruled out\n"
     "  Inconclusive        too few or too noisy profiles to say; Next has the remedy\n"
     "  Not comparable      the sides did different work, or may have (mismatch)\n"
     "  Different services  two programs, not two versions of one (comparison)\n"
     "Overall is the total of each side. .explain shows the checks behind a verdict.\n"},
    {"columns", "column self total base new delta relative interval change",
     "  self, self%      a function's own cost, and its share of the set's total\n"
     "  total, total%    the same with all that it calls\n"
     "  base, new        the cost on each side as it was compared. The header's line\n"
     "                   for the new side says how that was scaled\n"
     "  delta            new less base\n"
     "  relative         delta as a part of base; +35x is a rise of 35 times base\n"
     "  95% interval     where delta probably lies, given the noise\n"
     "  change           grew, shrank, new, gone, or moved to other callers. Blank if\n"
     "                   within noise, or under the floor of 0.5% of the baseline\n"
     "  value, percent   in a series: the cost a second, or the mean; and its share\n"
     "  before%, after%  in changes: a function's share on each side of its step\n"
     "  merged as        in types: whether profiles add up, or are averaged\n"},
    {"pprof", "list peek web heap mutex",
     "These work as at pprof's prompt: top10, top -cum, list RE (lines), peek RE\n"
     "(callers, then callees) and web (.open). Select a type, not a kind of profile:\n"
     "inuse_space or alloc_space for heap, mutex:delay, block:delay. types lists them.\n"},
    {"let", "parameters",
     "let names a selector. Using it adds matchers and offsets, and replaces its\n"
     "range. Relative times are fixed when it is defined.\n"
     "    let shop = cpu{service=\"shop\"}\n"
     "    diff shop{arm=\"base\"} vs shop{arm=\"slower\"}\n"
     "$NAME stands for a literal.\n"
     "    .set arm=mix\n"
     "    shop{arm=$arm}\n"},
    {"stages", "stage",
     "Stack stages apply left to right. RE is a regular expression found anywhere\n"
     "in a frame's name, or a whole name as it is. .help NAME gives an example.\n",
     1U << PDB_ROLE_STAGE},
    {"settings", "setting", "Settings go anywhere; the last wins. .help NAME gives an example.\n",
     1U << PDB_ROLE_SETTING},
    {"views", "view", "The view comes last, and decides the rows. .help NAME gives an example.\n",
     1U << PDB_ROLE_VIEW},
    {"output", "redirect",
     "> \"FILE\" writes a result to a file, in the format that its extension names:\n"
     ".txt .json .csv .md .folded .pb.gz .svg .html. Alone, it writes the last.\n"
     "    cpu{arm=\"base\"} > \"flame.svg\"\n"
     "    > \"top.csv\"\n"},
    {"keys", "history",
     "  Tab        complete a keyword, type, label, value, function or file\n"
     "  Up, Down   earlier inputs, kept in ~/.profdb_history\n"
     "  Ctrl-R     search them\n"
     "  Ctrl-C     cancel the running query, or drop what is typed\n"
     "  Ctrl-D     leave\n"
     "A statement goes on while a bracket is open, or after a trailing | vs , or =.\n"},
};

const char *shell_topic_at(size_t index)
{
    if (index < PDB_COUNT(topics))
        return topics[index].name;
    const struct pdb_verb *verb = pdb_verbs;
    for (index -= PDB_COUNT(topics); verb->name && index > 0; index--)
        verb++;
    return verb->name;
}

static void put_row(struct pdb_buf *out, int width, const char *usage, const char *help)
{
    if (strlen(usage) > (size_t)width)
        pdb_buf_printf(out, "  %s\n  %*s  %s\n", usage, width, "", help);
    else
        pdb_buf_printf(out, "  %-*s  %s\n", width, usage, help);
}

static void put_command(struct pdb_buf *out, const struct shell_command *command)
{
    put_row(out, 17, pdb_format(out->arena, "%s %s", command->name, command->operand).ptr,
            command->help);
}

static void put_overview(struct pdb_buf *out, const struct shell_command *commands)
{
    pdb_buf_printf(out, "%s\n", overview);
    for (const struct shell_command *command = commands; command->name; command++)
        put_command(out, command);
    pdb_buf_text(out, "\nTopics:");
    for (size_t i = 0; i < PDB_COUNT(topics); i++)
        pdb_buf_printf(out, "%s%s", i % 8 == 7 ? "\n" : " ", topics[i].name);
    pdb_buf_text(out, ",\nand the name of any stage or view.\n");
}

static void put_topic(struct pdb_buf *out, const struct topic *topic)
{
    pdb_buf_text(out, topic->text);
    for (const struct pdb_verb *verb = pdb_verbs; verb->name; verb++)
        if (topic->roles & 1U << verb->role)
            put_row(out, 24, pdb_verb_usage(out->arena, verb).ptr, verb->help);
}

static void put_verb(struct pdb_buf *out, const struct pdb_verb *verb)
{
    bool for_diff = verb->use == PDB_FOR_DIFF || verb->use == PDB_FOR_CHANGE;
    pdb_buf_printf(out, "%s\n  %s\n    %s | %s\n", pdb_verb_usage(out->arena, verb).ptr, verb->help,
                   for_diff ? "diff cpu{arm=\"base\"} vs cpu{arm=\"slower\"}" : "cpu",
                   verb->example);
}

static bool is_called(const struct topic *topic, struct pdb_str name)
{
    struct pdb_str rest = pdb_str_of(topic->other_names), other;
    while (pdb_str_next(&rest, ' ', &other))
        if (pdb_str_equal(name, other))
            return true;
    return pdb_str_is(name, topic->name);
}

static void put_help(struct pdb_buf *out, const struct shell_command *commands, struct pdb_str name)
{
    for (size_t i = 0; i < PDB_COUNT(topics); i++)
        if (is_called(&topics[i], name))
            put_topic(out, &topics[i]);
    for (const struct shell_command *command = commands; command->name; command++)
        if (pdb_str_is(name, command->name) || pdb_str_is(name, command->name + 1))
            put_command(out, command);
    if (pdb_verb_find(name))
        put_verb(out, pdb_verb_find(name));
    if (!name.len)
        put_overview(out, commands);
}

enum pdb_status shell_help(struct shell *shell, const struct shell_command *commands,
                           struct pdb_str topic, struct pdb_error *err)
{
    struct pdb_buf out = {.arena = shell->scratch};
    put_help(&out, commands, topic);
    if (out.len)
        return shell_page(shell, pdb_buf_view(&out), err);
    struct pdb_nearest nearest = {.word = topic};
    for (size_t i = 0; shell_topic_at(i); i++)
        pdb_nearest_offer(&nearest, pdb_str_of(shell_topic_at(i)));
    if (pdb_nearest_is_close(&nearest))
        return pdb_fail(err, PDB_BAD_QUERY, "there is no help on '%.*s'; did you mean '%.*s'?",
                        PDB_FMT(topic), PDB_FMT(nearest.best));
    return pdb_fail(err, PDB_BAD_QUERY, "there is no help on '%.*s'; .help lists the topics",
                    PDB_FMT(topic));
}
