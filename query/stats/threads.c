#include "query/stats/threads.h"

bool pdb_is_thread_label(struct pdb_str label)
{
    static const char *const names[] = {
        "comm",      "thread",    "thread_name", "thread.name", "thread name", "thread_comm",
        "thread_id", "thread.id", "thread id",   "worker",      "cpu",
    };
    for (size_t i = 0; i < PDB_COUNT(names); i++)
        if (pdb_str_is(label, names[i]))
            return true;
    return false;
}

/* Collectors, compilers and the kernel. Linux cuts a name to 15 bytes. */
static bool serves_runtime(struct pdb_str name)
{
    static const char *const starts[] = {
        "GC Thread",   "G1 ",         "ZWorker",    "Shenandoah", "C1 Compiler",
        "C2 Compiler", "VM Thread",   "V8 Default", "V8Worker",   ".NET Server GC",
        ".NET BGC",    ".NET Tiered", "swapper",    "kworker/",   "ksoftirqd/",
    };
    for (size_t i = 0; i < PDB_COUNT(starts); i++)
        if (pdb_str_starts(name, starts[i]))
            return true;
    return false;
}

struct pdb_str pdb_thread_pool(struct pdb_arena *arena, struct pdb_str name)
{
    if (name.len == 0 || serves_runtime(name))
        return PDB_STR("");
    struct pdb_buf pool = {.arena = arena};
    for (size_t i = 0; i < name.len; i++)
        if (!pdb_is_digit(name.ptr[i]))
            pdb_buf_char(&pool, name.ptr[i]);
        else if (i == 0 || !pdb_is_digit(name.ptr[i - 1]))
            pdb_buf_char(&pool, 'N');
    return pdb_buf_view(&pool);
}
