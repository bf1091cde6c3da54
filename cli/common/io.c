#include "cli/common/io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "db/base/clock.h"
#include "db/formats/common/unpack.h"

enum { READ_CHUNK = 1 << 16, DEFAULT_WIDTH = 80 };

static void close_file(void *file)
{
    fclose(file);
}

enum pdb_status cli_read_file(struct pdb_arena *arena, const char *path, size_t limit,
                              struct pdb_str *out, struct pdb_error *err)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "standard input" : path;
    struct pdb_arena *holder = pdb_arena_child(arena);
    FILE *file = is_stdin ? stdin : fopen(path, "re");
    if (!file)
        return pdb_fail_errno(err, "cannot open %s", name);
    if (!is_stdin)
        pdb_arena_defer(holder, close_file, file);

    struct pdb_buf text = {.arena = arena};
    while (!feof(file) && !ferror(file) && text.len <= limit) {
        text.len += fread(pdb_buf_reserve(&text, READ_CHUNK), 1, READ_CHUNK, file);
        text.ptr[text.len] = '\0';
    }
    enum pdb_status status = ferror(file) ? pdb_fail_errno(err, "cannot read %s", name) : PDB_OK;
    pdb_arena_free(holder);
    if (text.len > limit)
        return pdb_fail(err, PDB_LIMIT, "%s is longer than the limit of %zu bytes", name, limit);
    *out = pdb_buf_view(&text);
    return status;
}

enum pdb_status cli_read_text(struct pdb_arena *arena, const char *path, size_t limit,
                              struct pdb_str *out, struct pdb_error *err)
{
    PDB_TRY(cli_read_file(arena, path, limit, out, err));
    struct pdb_input *input = pdb_input_of_bytes(arena, *out, 2 * limit);
    if (pdb_decode_text(arena, &input, err) != PDB_OK || pdb_input_all(input, out, err) != PDB_OK)
        return pdb_error_prefix(err, "%s", path);
    *out = pdb_str_copy(arena, *out);
    return PDB_OK;
}

/* False, with errno set, on any failure but a pipe without a reader. */
static bool write_all(int fd, struct pdb_str bytes)
{
    for (size_t done = 0; done < bytes.len;) {
        ssize_t count = write(fd, bytes.ptr + done, bytes.len - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno == EAGAIN) /* the parent left the pipe non-blocking */
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return errno == EPIPE;
    }
    return true;
}

/* Closes `fd` whatever happens. */
static bool write_and_close(int fd, struct pdb_str bytes)
{
    bool written = write_all(fd, bytes);
    int cause = errno;
    if (close(fd) != 0)
        return false;
    errno = cause;
    return written;
}

/* With the signals that end a process held back, so that no temporary file is left behind. */
static bool replace_file(const char *temporary, const char *target, const struct stat *old,
                         struct pdb_str bytes)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0 && old)
        fchmod(fd, old->st_mode & 0777);
    bool done = fd >= 0 && write_and_close(fd, bytes) && rename(temporary, target) == 0;
    int cause = errno;
    if (!done && fd >= 0)
        unlink(temporary);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return done;
}

/* The descriptor that /dev/stdout or /dev/fd/N names, or -1. Opening such a path again would lose
 * the position in a file that the shell has opened, and fails for a socket. */
static int named_descriptor(const char *path)
{
    static const char folder[] = "/dev/fd/";
    if (strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    if (!pdb_str_starts(pdb_str_of(path), folder))
        return -1;
    const char *digits = path + strlen(folder);
    char *end;
    long fd = strtol(digits, &end, 10);
    return end == digits || *end || fd > INT_MAX ? -1 : (int)fd;
}

static bool write_file(struct pdb_arena *arena, const char *path, struct pdb_str bytes)
{
    int fd = named_descriptor(path);
    if (fd >= 0)
        return write_all(fd, bytes);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return fd >= 0 && write_and_close(fd, bytes);
    }
    if (exists && access(path, W_OK) != 0)
        return false;
    char resolved[PATH_MAX]; /* so that a symbolic link stays one */
    struct pdb_str target = pdb_str_of(exists && realpath(path, resolved) ? resolved : path);
    struct pdb_str folder = pdb_str_slice(target, 0, target.len - pdb_str_basename(target).len);
    struct pdb_str temporary = pdb_format(arena, "%.*s.profdb-%ld-%lld.tmp", PDB_FMT(folder),
                                          (long)getpid(), (long long)pdb_now());
    return replace_file(temporary.ptr, target.ptr, exists ? &old : NULL, bytes);
}

enum pdb_status cli_write_file(struct pdb_arena *arena, const char *path, struct pdb_str bytes,
                               struct pdb_error *err)
{
    return write_file(arena, path, bytes) ? PDB_OK : pdb_fail_errno(err, "cannot write %s", path);
}

bool cli_path_exists(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0;
}

enum pdb_status cli_print(struct pdb_str bytes, struct pdb_error *err)
{
    if (!write_all(STDOUT_FILENO, bytes))
        return pdb_fail_errno(err, "cannot write to standard output");
    return PDB_OK;
}

bool cli_reader_left(void)
{
    struct pollfd out = {.fd = STDOUT_FILENO};
    return poll(&out, 1, 0) > 0 && (out.revents & POLLERR);
}

size_t cli_terminal_width(int fd)
{
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : DEFAULT_WIDTH;
}

bool cli_is_smart_terminal(int fd)
{
    const char *term = getenv("TERM");
    return isatty(fd) && !(term && strcmp(term, "dumb") == 0);
}

bool cli_wants_colour(int fd)
{
    const char *refusal = getenv("NO_COLOR");
    return cli_is_smart_terminal(fd) && !(refusal && *refusal);
}
