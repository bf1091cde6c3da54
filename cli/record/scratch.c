#include "cli/record/scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/report.h"

enum { OUTPUT_READ = 4 << 20, LINES_SHOWN = 10, COLUMNS_SHOWN = 300, OPEN_FOLDERS = 8 };

/* A build can leave folders that nobody may write to, as Go's module cache does. */
static int unlock_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)place;
    if (kind == FTW_D)
        chmod(path, info->st_mode | S_IRWXU);
    return 0;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_folder(void *path)
{
    nftw(path, unlock_entry, OPEN_FOLDERS, FTW_PHYS | FTW_MOUNT);
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

enum pdb_status cli_scratch_folder(struct pdb_arena *arena, const char **out, struct pdb_error *err)
{
    const char *parent = getenv("TMPDIR");
    char resolved[PATH_MAX]; /* absolute, as the command runs elsewhere */
    parent = parent && *parent ? parent : "/tmp";
    if (!realpath(parent, resolved))
        return pdb_fail_errno(err, "cannot use the temporary folder %s", parent);
    struct pdb_buf path = {.arena = arena};
    pdb_buf_printf(&path, "%s/profdb-run-XXXXXX", resolved);
    if (!mkdtemp(path.ptr))
        return pdb_fail_errno(err, "cannot make a folder in %s", parent);
    pdb_arena_defer(arena, remove_folder, path.ptr);
    *out = path.ptr;
    return PDB_OK;
}

struct cli_process cli_process_in(struct pdb_arena *arena, const char *scratch)
{
    return (struct cli_process){.output = pdb_format(arena, "%s/output", scratch).ptr,
                                .errors = pdb_format(arena, "%s/errors", scratch).ptr};
}

struct pdb_str cli_read_tail(struct pdb_arena *arena, const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return PDB_STR("");
    size_t size = (size_t)PDB_MIN(info.st_size, OUTPUT_READ);
    char *text = pdb_alloc(arena, size + 1, 1);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return PDB_STR("");
    ssize_t count = pread(fd, text, size, info.st_size - (off_t)size);
    close(fd);
    return (struct pdb_str){text, count > 0 ? (size_t)count : 0};
}

static void show_tail(struct pdb_str text, const char *stream)
{
    text = pdb_str_trim(text);
    size_t start = text.len;
    for (size_t lines = 0; start > 0; start--)
        if (text.ptr[start - 1] == '\n' && ++lines == LINES_SHOWN)
            break;
    if (!text.len)
        return;
    cli_say("The command's %s ended with:", stream);
    text = pdb_str_slice(text, start, text.len);
    for (struct pdb_str line; pdb_str_next(&text, '\n', &line);)
        cli_say("  %.*s", (int)PDB_MIN(line.len, COLUMNS_SHOWN), line.ptr);
}

void cli_show_last_output(struct pdb_arena *arena, const struct cli_process *process)
{
    show_tail(cli_read_tail(arena, process->output), "standard output");
    show_tail(cli_read_tail(arena, process->errors), "standard error");
}

enum pdb_status cli_run_step(struct pdb_arena *arena, struct cli_process *process,
                             struct pdb_error *err)
{
    enum pdb_status status = cli_run_processes(arena, &process, 1, NULL, err);
    if (process->failed)
        cli_show_last_output(arena, process);
    return status;
}
