#include "db/base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "db/base/stop.h"

enum { WORKER_STACK = 2 << 20 };

struct loop {
    pdb_task *task;
    void *context;
    size_t count;
    const struct pdb_stop *stop;
    atomic_size_t next;
    atomic_bool failed;
};

struct worker {
    struct loop *loop;
    pthread_t thread;
    size_t number, index;
    enum pdb_status status;
    struct pdb_error error;
};

/* A loop inside another stays on its thread: the cores are busy already. */
static _Thread_local bool in_loop;

size_t pdb_worker_count(void)
{
    if (in_loop)
        return 1;
    const char *setting = getenv("PROFDB_THREADS");
    long count = setting ? strtol(setting, NULL, 10) : 0;
    cpu_set_t cores;
    if (count < 1)
        count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return (size_t)PDB_MIN(count, PDB_MAX_WORKERS);
}

void pdb_work_alone(void)
{
    in_loop = true;
}

static enum pdb_status take_tasks(void *context, struct pdb_error *err)
{
    struct worker *worker = context;
    struct loop *loop = worker->loop;
    while (!atomic_load(&loop->failed)) {
        worker->index = atomic_fetch_add(&loop->next, 1);
        if (worker->index >= loop->count)
            break;
        PDB_TRY(pdb_stop_check(loop->stop, err));
        PDB_TRY(loop->task(loop->context, worker->index, worker->number, err));
    }
    return PDB_OK;
}

static void *work(void *context)
{
    struct worker *worker = context;
    bool nested = in_loop;
    in_loop = nested || worker->loop->count > 1;
    worker->status = pdb_guard_until(worker->loop->stop, take_tasks, worker, &worker->error);
    in_loop = nested;
    if (worker->status != PDB_OK)
        atomic_store(&worker->loop->failed, true);
    return NULL;
}

static bool start(struct worker *worker)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, WORKER_STACK);
    bool started = pthread_create(&worker->thread, &attributes, work, worker) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

enum pdb_status pdb_parallel(size_t count, pdb_task *task, void *context, struct pdb_error *err)
{
    struct loop loop = {
        .task = task, .context = context, .count = count, .stop = pdb_heeded_stop()};
    struct worker own = {.loop = &loop};
    size_t wanted = count > 1 ? PDB_MIN(pdb_worker_count(), count) - 1 : 0, started = 0;
    /* Not on the stack: where address space has run out, growing that ends the process. */
    struct worker *others = wanted ? malloc(wanted * sizeof *others) : NULL;

    /* A thread that cannot be started only makes the loop slower. */
    for (; others && started < wanted; started++) {
        others[started] = (struct worker){.loop = &loop, .number = started + 1};
        if (!start(&others[started]))
            break;
    }
    work(&own);

    const struct worker *first = &own;
    for (size_t i = 0; i < started; i++) {
        pthread_join(others[i].thread, NULL);
        if (others[i].status != PDB_OK &&
            (first->status == PDB_OK || others[i].index < first->index))
            first = &others[i];
    }
    enum pdb_status status = first->status;
    if (status != PDB_OK)
        *err = first->error;
    free(others);
    return status;
}

#ifdef __SANITIZE_THREAD__
static bool splits_finely = true;
#else
static bool splits_finely;
#endif

void pdb_split_finely(bool finely)
{
    splits_finely = finely;
}

size_t pdb_task_size(size_t usual)
{
    return splits_finely ? usual / 10000 + 1 : usual;
}

enum pdb_status pdb_parallel_if_many(size_t steps, size_t count, pdb_task *task, void *context,
                                     struct pdb_error *err)
{
    enum { MANY = 100000 }; /* fewer are done sooner than a thread starts */
    if (steps >= pdb_task_size(MANY))
        return pdb_parallel(count, task, context, err);
    for (size_t index = 0; index < count; index++)
        PDB_TRY(task(context, index, 0, err));
    return PDB_OK;
}
