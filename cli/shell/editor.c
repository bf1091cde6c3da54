/* libedit is loaded only when a shell starts: it needs three more libraries, which would slow the
 * start of every other command. */
#include "cli/shell/editor.h"

#include <dlfcn.h>
#include <histedit.h>
#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>

#include "cli/common/io.h"
#include "cli/shell/history.h"
#include "db/text/utf8.h"

/* clang-format off */
#define LIBEDIT_CALLS(EACH) \
    EACH(el_init) EACH(el_end) EACH(el_set) EACH(el_source) EACH(el_resize) EACH(el_gets) \
    EACH(el_wset) EACH(el_line) EACH(el_insertstr) EACH(el_deletestr) \
    EACH(history_init) EACH(history) EACH(history_end)
/* clang-format on */

#define MEMBER(name) __typeof__(name) *(name);

struct editor {
    LIBEDIT_CALLS(MEMBER)
    EditLine *line;
    History *entries;
    struct shell *shell;
    const char *prompt;
    struct pdb_str latest; /* in the history */
};

/* For libedit's callbacks, which carry no pointer of ours. A process has one terminal. */
static struct editor the_editor;

static enum pdb_status load_library(struct editor *editor, struct pdb_error *err)
{
    void *library = dlopen("libedit.so.2", RTLD_NOW); /* Debian's name for it */
    if (!library)
        library = dlopen("libedit.so.0", RTLD_NOW);
    bool found = library != NULL;
#define FIND(name) found = found && (editor->name = dlsym(library, #name));
    LIBEDIT_CALLS(FIND)
    return found ? PDB_OK : pdb_fail(err, PDB_IO, "the shell needs libedit: %s", dlerror());
}

/* In the C locale libedit drops every byte that is not ASCII. */
static void read_utf8(void)
{
    if (!setlocale(LC_CTYPE, "") || strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
        setlocale(LC_CTYPE, "C.UTF-8");
}

static const char *give_prompt(EditLine *line)
{
    (void)line;
    return the_editor.prompt;
}

static enum pdb_status press_tab(void *context, struct pdb_error *err)
{
    struct editor *editor = &the_editor;
    unsigned char *action = context;
    const LineInfo *info = editor->el_line(editor->line);
    struct pdb_str before = {info->buffer, (size_t)(info->cursor - info->buffer)};
    before = pdb_str_copy(editor->shell->scratch, before);
    struct shell_tab tab =
        shell_tab(editor->shell, before, (char)(info->cursor < info->lastchar ? *info->cursor : 0));
    if (tab.insert.len) {
        int characters = 0;
        for (size_t at = tab.from; at < before.len; characters++)
            pdb_utf8_next(before, &at);
        editor->el_deletestr(editor->line, characters);
        editor->el_insertstr(editor->line, pdb_str_copy(editor->shell->scratch, tab.insert).ptr);
        *action = CC_REFRESH;
    } else if (tab.list.len) {
        *action = CC_REDISPLAY;
        return cli_print(tab.list, err);
    }
    return PDB_OK;
}

static unsigned char on_tab(EditLine *line, int key)
{
    unsigned char action = CC_REFRESH_BEEP;
    struct pdb_error ignored;
    (void)line, (void)key;
    pdb_guard_until(the_editor.shell->stop, press_tab, &action, &ignored);
    pdb_arena_reset(the_editor.shell->scratch);
    atomic_store(&the_editor.shell->stop->cancelled, false); /* Ctrl-C was for the completion */
    return action;
}

static void bind_keys(const struct editor *editor)
{
    static const char *const keys[][2] = {
        {"^I", "complete"},
        {"^R", "em-inc-search-prev"},
        {"^W", "ed-delete-prev-word"},
        {"^U", "vi-kill-line-prev"},
        {"\\e[3~", "ed-delete-next-char"},
        {"\\e[1~", "ed-move-to-beg"},
        {"\\e[4~", "ed-move-to-end"},
        {"\\e[1;5C", "em-next-word"},
        {"\\e[1;5D", "ed-prev-word"},
    };
    /* el_set() would copy these two strings and never free them. */
    editor->el_wset(editor->line, EL_ADDFN, L"complete", L"Complete the word", on_tab);
    for (size_t i = 0; i < PDB_COUNT(keys); i++)
        editor->el_set(editor->line, EL_BIND, keys[i][0], keys[i][1], NULL);
}

static void close_editor(void *thing)
{
    struct editor *editor = thing;
    if (editor->line)
        editor->el_end(editor->line);
    if (editor->entries)
        editor->history_end(editor->entries);
}

static void enter_history(struct editor *editor, struct pdb_str line)
{
    HistEvent event;
    editor->latest = pdb_str_copy(editor->shell->runner.call->arena, line);
    editor->history(editor->entries, &event, H_ENTER, editor->latest.ptr);
}

enum pdb_status editor_open(struct shell *shell, struct editor **out, struct pdb_error *err)
{
    struct editor *editor = *out = &the_editor;
    HistEvent event;
    PDB_TRY(load_library(editor, err));
    read_utf8();
    editor->shell = shell;
    pdb_arena_defer(shell->runner.call->arena, close_editor, editor);
    editor->line = editor->el_init("profdb", stdin, stdout, stderr);
    editor->entries = editor->history_init();
    if (!editor->line || !editor->entries)
        pdb_out_of_memory();

    editor->history(editor->entries, &event, H_SETSIZE, HISTORY_LINES);
    struct pdb_strs lines = history_load(shell->scratch);
    for (size_t i = 0; i < lines.count; i++)
        enter_history(editor, lines.at[i]);
    editor->el_set(editor->line, EL_HIST, editor->history, editor->entries);
    editor->el_set(editor->line, EL_PROMPT, give_prompt);
    editor->el_set(editor->line, EL_SIGNAL, 1);
    editor->el_set(editor->line, EL_EDITOR, "emacs");
    bind_keys(editor);
    editor->el_source(editor->line, NULL);
    return PDB_OK;
}

const char *editor_read(struct editor *editor, const char *prompt)
{
    int count;
    editor->prompt = prompt;
    editor->el_resize(editor->line);               /* it hears of a new size only while it reads */
    editor->el_set(editor->line, EL_PREP_TERM, 1); /* before the prompt invites a key */
    const char *line = editor->el_gets(editor->line, &count);
    return count > 0 ? line : NULL;
}

void editor_remember(struct editor *editor, struct pdb_str line)
{
    if (!line.len || pdb_str_equal(line, editor->latest))
        return;
    enter_history(editor, line);
    history_append(editor->shell->scratch, line);
}
