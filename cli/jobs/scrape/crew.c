#include "cli/jobs/scrape/crew.h"

#include <errno.h>

struct queue {
    struct scrape_job *first, *last;
};

struct scrape_crew {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct queue waiting, finished;
    bool closing;
    pthread_t *threads;
    size_t count;
};

static void put(struct queue *queue, struct scrape_job *job)
{
    job->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = job;
    queue->last = job;
}

static struct scrape_job *take(struct queue *queue)
{
    struct scrape_job *job = queue->first;
    if (job)
        queue->first = job->next;
    return job;
}

static void *work(void *context)
{
    struct scrape_crew *crew = context;
    pthread_mutex_lock(&crew->lock);
    while (!crew->closing) {
        struct scrape_job *job = take(&crew->waiting);
        if (!job) {
            pthread_cond_wait(&crew->wake, &crew->lock);
            continue;
        }
        pthread_mutex_unlock(&crew->lock);
        scrape_job_finish(job);
        pthread_mutex_lock(&crew->lock);
        put(&crew->finished, job);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

static void dismiss(void *context)
{
    struct scrape_crew *crew = context;
    pthread_mutex_lock(&crew->lock);
    crew->closing = true;
    pthread_cond_broadcast(&crew->wake);
    pthread_mutex_unlock(&crew->lock);
    for (size_t i = 0; i < crew->count; i++)
        pthread_join(crew->threads[i], NULL);
}

enum pdb_status scrape_crew_start(struct pdb_arena *arena, size_t size, struct scrape_crew **out,
                                  struct pdb_error *err)
{
    struct scrape_crew *crew = *out = PDB_NEW(arena, struct scrape_crew);
    *crew = (struct scrape_crew){.lock = PTHREAD_MUTEX_INITIALIZER,
                                 .wake = PTHREAD_COND_INITIALIZER,
                                 .threads = PDB_ARRAY(arena, pthread_t, size)};
    pdb_arena_defer(arena, dismiss, crew);
    for (; crew->count < size; crew->count++)
        if ((errno = pthread_create(&crew->threads[crew->count], NULL, work, crew)))
            return pdb_fail_errno(err, "cannot start a thread");
    return PDB_OK;
}

void scrape_crew_give(struct scrape_crew *crew, struct scrape_job *job)
{
    pthread_mutex_lock(&crew->lock);
    put(&crew->waiting, job);
    pthread_cond_signal(&crew->wake);
    pthread_mutex_unlock(&crew->lock);
}

struct scrape_job *scrape_crew_take(struct scrape_crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    struct scrape_job *job = take(&crew->finished);
    pthread_mutex_unlock(&crew->lock);
    return job;
}
