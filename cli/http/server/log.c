#include "cli/http/server/log.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "db/text/utf8.h"

enum { LONGEST_PATH = 200, PATIENCE_MILLISECONDS = 250 };

/* Whoever reads the log may stall, and must not stall the server. Lines are then dropped. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_size_t dropped;
static int output = STDERR_FILENO;

/* A terminal blocks even when it has some room. Its descriptor is shared with the user's shell, so
 * the flag goes on a new one. */
void http_log_start(void)
{
    const char *terminal = ttyname(STDERR_FILENO);
    int own = terminal ? open(terminal, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;
    if (own >= 0)
        output = own;
}

/* A pipe that has any room takes PIPE_BUF bytes without blocking. */
static bool try_to_write(struct pdb_str line)
{
    struct pollfd log = {.fd = output, .events = POLLOUT};
    return poll(&log, 1, dropped ? 0 : PATIENCE_MILLISECONDS) > 0 &&
           write(output, line.ptr, line.len) == (ssize_t)line.len;
}

static struct pdb_str line_of(struct pdb_arena *arena, struct pdb_str text)
{
    struct pdb_buf line = {.arena = arena};
    pdb_put_time(&line, pdb_time_floor(pdb_now(), PDB_SECOND));
    pdb_buf_char(&line, ' ');
    pdb_put_printable(&line, text);
    line.len = PDB_MIN(line.len, PIPE_BUF - 1);
    pdb_buf_char(&line, '\n');
    return pdb_buf_view(&line);
}

static bool deliver(struct pdb_str line)
{
    struct timespec until = pdb_timespec(pdb_now() + PATIENCE_MILLISECONDS * PDB_MILLISECOND);
    if (pthread_mutex_timedlock(&lock, &until))
        return false;
    bool written = try_to_write(line);
    pthread_mutex_unlock(&lock);
    return written;
}

void http_log(struct pdb_arena *arena, const char *format, ...)
{
    struct pdb_buf text = {.arena = arena};
    va_list args;
    va_start(args, format);
    pdb_buf_vprintf(&text, format, args);
    va_end(args);

    if (!deliver(line_of(arena, pdb_buf_view(&text)))) {
        dropped++;
        return;
    }
    size_t count = atomic_exchange(&dropped, 0);
    if (count &&
        !deliver(line_of(
            arena, pdb_format(arena, "the log was not being read; lines dropped: %zu", count))))
        dropped += count;
}

void http_log_request(const struct http_request *request, struct pdb_str peer, int64_t elapsed,
                      const char *reason)
{
    struct pdb_str method = request->method.len > 0 ? request->method : PDB_STR("-");
    http_log(request->arena, "%s %.*s %.*s %u in=%zu out=%zu %.1fms%s%s", peer.ptr, PDB_FMT(method),
             LONGEST_PATH, request->path.ptr, request->response.status, request->body.len,
             request->response.body.len, (double)elapsed / PDB_MILLISECOND, reason ? " " : "",
             reason ? reason : "");
}
