#include "cli/http/acceptor.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* With every place taken, and none given back for so long, an idle client is closed; and after the
 * second span newcomers are let in, to be refused in words. */
#define CLOSE_IDLE_AFTER (500 * PDB_MILLISECOND)
#define REFUSE_AFTER (5 * PDB_SECOND)

enum { POLL_MICROSECONDS = 1000 };

struct acceptor {
    int fd;
    struct http_connections *all;
    http_adopter *adopt;
    void *context;
    atomic_bool ended;
    pthread_t thread;
};

static void wait_for_a_place(const struct acceptor *acceptor)
{
    struct http_connections *all = acceptor->all;
    for (; all->count >= all->limit && !acceptor->ended; usleep(POLL_MICROSECONDS)) {
        int64_t full = pdb_monotonic() - all->last_turnover;
        if (full > CLOSE_IDLE_AFTER && http_connections_close_idle(all))
            continue;
        if (full > PDB_MAX(PDB_MIN(REFUSE_AFTER, all->timeout / 6), 2 * CLOSE_IDLE_AFTER))
            return;
    }
}

static void *run(void *context)
{
    struct acceptor *acceptor = context;
    while (!acceptor->ended) {
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        poll(&(struct pollfd){.fd = acceptor->fd, .events = POLLIN}, 1, -1);
        wait_for_a_place(acceptor);
        int fd =
            accept4(acceptor->fd, (struct sockaddr *)&peer, &size, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd >= 0)
            acceptor->adopt(acceptor->context, fd, (struct sockaddr *)&peer, size);
        else /* out of descriptors, perhaps */
            usleep(POLL_MICROSECONDS);
    }
    return NULL;
}

static void stop(void *context)
{
    struct acceptor *acceptor = context;
    acceptor->ended = true;
    shutdown(acceptor->fd, SHUT_RDWR); /* it ends the poll, and the system's accepting for us */
    pthread_join(acceptor->thread, NULL);
}

enum pdb_status http_acceptor_start(struct pdb_arena *arena, int fd, struct http_connections *all,
                                    http_adopter *adopt, void *context, struct pdb_error *err)
{
    struct acceptor *acceptor = PDB_NEW(arena, struct acceptor);
    *acceptor = (struct acceptor){fd, all, adopt, context};
    errno = pthread_create(&acceptor->thread, NULL, run, acceptor);
    if (errno != 0)
        return pdb_fail_errno(err, "cannot start a thread");
    pdb_arena_defer(arena, stop, acceptor);
    return PDB_OK;
}
