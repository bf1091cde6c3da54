#include "cli/shell/history.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/common/io.h"

enum { LARGEST_FILE = 64 << 20 };

/* Empty if there is none. */
static const char *history_path(struct pdb_arena *arena)
{
    const char *chosen = getenv("PROFDB_HISTORY"), *home = getenv("HOME");
    return chosen ? chosen : home ? pdb_format(arena, "%s/.profdb_history", home).ptr : "";
}

struct pdb_strs history_load(struct pdb_arena *arena)
{
    struct pdb_strs lines = {0};
    struct pdb_str text, line;
    struct pdb_error ignored;
    if (cli_read_file(arena, history_path(arena), LARGEST_FILE, &text, &ignored) != PDB_OK)
        return lines;
    for (struct pdb_str rest = text; pdb_str_next(&rest, '\n', &line);)
        if (line.len)
            PDB_PUSH(arena, lines, line);
    if (lines.count <= HISTORY_LINES)
        return lines;
    size_t dropped = lines.count - HISTORY_LINES;
    if (dropped >= HISTORY_LINES)
        cli_write_file(arena, history_path(arena),
                       pdb_str_slice(text, (size_t)(lines.at[dropped].ptr - text.ptr), text.len),
                       &ignored);
    return (struct pdb_strs){lines.at + dropped, HISTORY_LINES};
}

void history_append(struct pdb_arena *arena, struct pdb_str line)
{
    int fd = open(history_path(arena), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    dprintf(fd, "%.*s\n", PDB_FMT(line));
    close(fd);
}
