/* The two programs that the shell starts: a pager and a browser. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli/common/io.h"
#include "cli/common/report.h"
#include "cli/shell/shell.h"

size_t shell_screen_height(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_row : 0;
}

static bool overflows_screen(struct pdb_str text)
{
    size_t height = shell_screen_height(), lines = 0;
    for (size_t i = 0; i < text.len && lines < height; i++)
        lines += text.ptr[i] == '\n';
    return height > 0 && lines >= height;
}

/* False if there is no pager, or sh could not find it. */
static bool run_pager(struct pdb_arena *arena, struct pdb_str text)
{
    enum { CANNOT_RUN = 126, NOT_FOUND = 127 };
    const char *chosen = getenv("PROFDB_PAGER") ? getenv("PROFDB_PAGER") : getenv("PAGER");
    if (chosen && !*chosen)
        return false;
    /* Ctrl-C is for the pager, not for the sh that waits on it. */
    struct pdb_str script =
        pdb_format(arena, "trap : INT; export LESS=\"${LESS-FRX}\"; %s",
                   chosen ? chosen : "command -v less >/dev/null || exit 127; less -R");
    FILE *pager = popen(script.ptr, "we");
    if (!pager)
        return false;
    fwrite(text.ptr, 1, text.len, pager); /* it may quit before the end */
    int status = pclose(pager);
    return !WIFEXITED(status) ||
           (WEXITSTATUS(status) != CANNOT_RUN && WEXITSTATUS(status) != NOT_FOUND);
}

enum pdb_status shell_page(struct shell *shell, struct pdb_str text, struct pdb_error *err)
{
    if (shell->interactive && shell->paging && cli_is_smart_terminal(STDOUT_FILENO) &&
        overflows_screen(text) && run_pager(shell->scratch, text))
        return PDB_OK;
    return cli_print(text, err);
}

/* An opener ends at once, and says if it failed; a browser itself runs on. */
static bool fails_soon(pid_t child)
{
    enum { POLLS = 20 };
    for (int i = 0, status; i < POLLS; i++) {
        if (waitpid(child, &status, WNOHANG) == child)
            return status != 0;
        nanosleep(&(struct timespec){.tv_nsec = 25 * PDB_MILLISECOND}, NULL);
    }
    return false;
}

/* In a session of its own, so that Ctrl-C at the prompt does not close it. */
static bool start_browser(char *path)
{
    char sh[] = "sh", flag[] = "-c";
    char script[] = "exec ${BROWSER:-xdg-open} \"$0\" </dev/null >/dev/null 2>&1";
    posix_spawnattr_t attributes;
    pid_t child;
    if (!getenv("BROWSER") && !getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY"))
        return false;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    int failed = posix_spawn(&child, "/bin/sh", NULL, &attributes,
                             (char *[]){sh, flag, script, path, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    return !failed && !fails_soon(child);
}

enum pdb_status shell_browse(struct shell *shell, struct pdb_statement statement,
                             struct pdb_error *err)
{
    const char *folder = getenv("TMPDIR") && *getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    struct pdb_buf path = {.arena = shell->scratch}, screen = {.arena = shell->scratch};
    pdb_buf_printf(&path, "%s/profdb-XXXXXX.html", folder);
    int fd = mkstemps(path.ptr, (int)strlen(".html"));
    if (fd < 0)
        return pdb_fail_errno(err, "cannot make a file in %s", folder);
    close(fd);
    statement.redirect = pdb_buf_view(&path);
    if (cli_run_statement(&shell->runner, &statement, &screen, err) != PDB_OK) {
        unlink(path.ptr);
        return err->status;
    }
    if (start_browser(path.ptr))
        cli_say("Opened %s", path.ptr);
    else
        cli_say("No browser could be started; set $BROWSER. The page is %s", path.ptr);
    return PDB_OK;
}
