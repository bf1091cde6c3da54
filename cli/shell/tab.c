/* Tab: gathers candidates, then inserts what they share or lists them. */
#include <dirent.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/io.h"
#include "cli/shell/shell.h"
#include "db/text/utf8.h"

static void offer(struct pdb_arena *arena, struct pdb_completions *out, struct pdb_str line,
                  const char *word, const char *help)
{
    struct pdb_str typed = pdb_str_slice(line, out->from, line.len);
    if (strncmp(word, typed.ptr, typed.len) == 0)
        PDB_PUSH(arena, out->items,
                 (struct pdb_completion){pdb_str_of(word), pdb_str_of(word), "keyword",
                                         pdb_str_of(help)});
}

static void close_folder(void *folder)
{
    closedir(folder);
}

/* `ending` follows the name of a file, and a slash that of a folder. */
static void offer_paths(struct pdb_arena *arena, struct pdb_completions *out, struct pdb_str line,
                        const char *ending)
{
    struct pdb_str path = pdb_str_slice(line, out->from, line.len), typed = pdb_str_basename(path);
    DIR *folder = opendir(pdb_format(arena, "%.*s.", (int)(path.len - typed.len), path.ptr).ptr);
    struct pdb_strs names = {0};
    if (!folder)
        return;
    pdb_arena_defer(arena, close_folder, folder);
    out->from = line.len - typed.len;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strncmp(entry->d_name, typed.ptr, typed.len) == 0 &&
            (typed.len || *entry->d_name != '.'))
            PDB_PUSH(arena, names, pdb_str_copy(arena, pdb_str_of(entry->d_name)));
    pdb_strs_sort_unique(&names);
    for (size_t i = 0; i < names.count; i++) {
        struct stat about;
        bool is_folder =
            fstatat(dirfd(folder), names.at[i].ptr, &about, 0) == 0 && S_ISDIR(about.st_mode);
        struct pdb_str text = pdb_format(arena, "%s%s", names.at[i].ptr, is_folder ? "/" : ending);
        PDB_PUSH(arena, out->items,
                 (struct pdb_completion){text, is_folder ? text : names.at[i], "path"});
    }
}

static void complete_command(struct pdb_arena *arena, struct pdb_str line,
                             struct pdb_completions *out)
{
    struct pdb_str rest = line, name;
    pdb_str_next(&rest, ' ', &name);
    out->from = name.len < line.len ? name.len + 1 : 0;
    for (const struct shell_command *command = shell_commands; command->name; command++) {
        if (out->from == 0)
            offer(arena, out, line, command->name, command->help);
        if (out->from == 0 || !pdb_str_is(name, command->name))
            continue;
        for (size_t i = 0; command->choice && command->choice(i); i++)
            offer(arena, out, line, command->choice(i), NULL);
        if (strcmp(command->operand, "FILE") == 0)
            offer_paths(arena, out, line, "");
    }
}

static struct pdb_completions candidates(struct shell *shell, struct pdb_str line)
{
    struct pdb_completions out = {0};
    struct pdb_buf text = {.arena = shell->scratch};
    struct pdb_error ignored;
    if (!shell->pending.len && pdb_str_starts(line, ".")) {
        complete_command(shell->scratch, line, &out);
        return out;
    }
    pdb_buf_str(&text, pdb_buf_view(&shell->pending));
    pdb_buf_str(&text, line);
    if (shell_complete(shell, pdb_buf_view(&text), &out, &ignored) != PDB_OK)
        return (struct pdb_completions){0};
    out.from -= shell->pending.len;
    if (out.is_path)
        offer_paths(shell->scratch, &out, line,
                    pdb_format(text.arena, "%c", line.ptr[out.from - 1]).ptr);
    return out;
}

static struct pdb_str shared_start(const struct pdb_completions *found)
{
    struct pdb_str shared = found->items.at[0].text;
    for (size_t i = 1; i < found->items.count; i++) {
        struct pdb_str text = found->items.at[i].text;
        size_t length = 0;
        while (length < shared.len && length < text.len && shared.ptr[length] == text.ptr[length])
            length++;
        while (length > 0 && length < shared.len && (shared.ptr[length] & 0xc0) == 0x80)
            length--; /* not into the middle of a character */
        shared.len = length;
    }
    return shared;
}

static void put_padded(struct pdb_buf *out, struct pdb_str text, size_t room, size_t padded)
{
    struct pdb_str shown = pdb_text_head(pdb_printable(out->arena, text), room);
    size_t width = pdb_text_width(shown);
    pdb_buf_printf(out, "%.*s%*s", PDB_FMT(shown), (int)(padded > width ? padded - width : 0), "");
}

/* One a line with its help if they all fit; else in columns, as many as fit. */
static struct pdb_str listing(const struct shell *shell, const struct pdb_completions *found)
{
    enum { GAP = 2, USUAL_HEIGHT = 24, LINES_KEPT = 3 };
    struct pdb_buf out = {.arena = shell->scratch};
    size_t count = found->items.count, width = PDB_MAX(cli_terminal_width(STDOUT_FILENO), 20) - 1;
    size_t height = shell_screen_height() > LINES_KEPT ? shell_screen_height() : USUAL_HEIGHT;
    size_t widest = 0;
    bool detailed = false;
    for (size_t i = 0; i < count; i++) {
        widest =
            PDB_MAX(widest, pdb_text_width(pdb_printable(out.arena, found->items.at[i].label)));
        detailed |= found->items.at[i].detail.len > 0;
    }
    widest = PDB_MIN(widest, width - GAP);
    detailed &= count <= height - LINES_KEPT;
    size_t columns = detailed ? 1 : width / (widest + GAP);
    size_t shown = PDB_MIN(count, columns * (height - LINES_KEPT));
    for (size_t i = 0; i < shown; i++) {
        const struct pdb_completion *item = &found->items.at[i];
        pdb_buf_text(&out, i % columns == 0 ? "\n" : "");
        put_padded(&out, item->label, widest, widest + GAP);
        if (detailed) {
            pdb_buf_text(&out, shell->runner.render.colour ? "\x1b[2m" : "");
            put_padded(&out, item->detail, width - widest - GAP, 0);
            pdb_buf_text(&out, shell->runner.render.colour ? "\x1b[0m" : "");
        }
    }
    if (shown < count || found->truncated)
        pdb_buf_text(&out, "\n... and more; type a few letters");
    pdb_buf_char(&out, '\n');
    return pdb_buf_view(&out);
}

static struct pdb_str whole_word(const struct shell *shell, const struct pdb_completion *item,
                                 char next)
{
    struct pdb_str text = item->text;
    if ((next == '"' || next == '\'') && text.ptr[text.len - 1] == next)
        return pdb_str_slice(text, 0, text.len - 1);
    if (next != ' ' && (strcmp(item->kind, "keyword") == 0 || strcmp(item->kind, "stage") == 0))
        return pdb_str_is(text, "now") ? text : pdb_format(shell->scratch, "%.*s ", PDB_FMT(text));
    return text;
}

/* A tab with more already waiting behind it was pasted, as the indent of a line. */
static bool is_pasted_indent(struct pdb_str before_cursor)
{
    return !pdb_str_trim(before_cursor).len &&
           poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) > 0;
}

/* Whether the item is a matcher's label that is typed out already. */
static bool lacks_operator(const struct pdb_completion *item, struct pdb_str before_cursor,
                           size_t from, char next)
{
    const char *open = memrchr(before_cursor.ptr, '{', from);
    return open && !memchr(open, '}', (size_t)(before_cursor.ptr + from - open)) &&
           strcmp(item->kind, "label") == 0 && (!next || next == '}' || next == ',') &&
           pdb_str_equal(item->text, pdb_str_slice(before_cursor, from, before_cursor.len));
}

struct shell_tab shell_tab(struct shell *shell, struct pdb_str before_cursor, char next)
{
    if (is_pasted_indent(before_cursor))
        return (struct shell_tab){before_cursor.len, PDB_STR(" ")};
    struct pdb_completions found = candidates(shell, before_cursor);
    struct shell_tab tab = {.from = found.from};
    if (found.items.count == 1 && lacks_operator(found.items.at, before_cursor, found.from, next)) {
        tab.insert = pdb_format(shell->scratch, "%.*s=", PDB_FMT(found.items.at[0].text));
    } else if (found.items.count == 1) {
        tab.insert = whole_word(shell, &found.items.at[0], next);
    } else if (found.items.count > 1) {
        struct pdb_str shared = shared_start(&found);
        struct pdb_str typed = pdb_str_slice(before_cursor, found.from, before_cursor.len);
        /* Functions match anywhere, so what they start with may lose what was typed. */
        bool gains = !found.truncated && shared.len > typed.len + pdb_str_starts(shared, "\"") &&
                     memmem(shared.ptr, shared.len, typed.ptr, typed.len);
        if (gains)
            tab.insert = shared;
        else
            tab.list = listing(shell, &found);
    }
    return tab;
}
