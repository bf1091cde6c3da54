#include "query/stats/lore.h"

#include "db/base/stop.h"
#include "query/stats/constants.h"

static bool starts_with_any(struct pdb_str name, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (pdb_str_starts(name, starts[i]))
            return true;
    return false;
}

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
    return starts_with_any(name, starts, PDB_COUNT(starts));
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

bool pdb_is_runtime(struct pdb_str function)
{
    /* clang-format off */
    static const char *const starts[] = {
        /* Go */
        "runtime.", "runtime/", "internal/", "sync.", "sync/", "syscall.", "time.Sleep", "os/signal.",
        /* Java */
        "java.util.concurrent.", "java/util/concurrent/", "jdk.internal.", "jdk/internal/",
        "sun.misc.", "sun.nio.", "java.lang.Object.wait", "java.lang.Thread.sleep",
        /* C, C++ and Rust */
        "pthread_", "__pthread_", "___pthread_", "__GI_", "__libc_", "__lll_", "__futex", "futex_",
        "_int_malloc", "_int_free", "je_", "tc_", "tcmalloc::", "operator new", "operator delete",
        "std::mutex", "std::condition_variable", "std::allocator", "std::sync::", "std::sys::",
        "std::thread::park", "std::thread::sleep", "alloc::", "__rust_", "__rdl_", "parking_lot",
        /* .NET */
        "System.Threading.",
    };
    static const char *const names[] = {
        "malloc", "calloc", "realloc", "free", "cfree", "syscall", "nanosleep", "clock_nanosleep",
    };
    /* clang-format on */
    for (size_t i = 0; i < PDB_COUNT(names); i++)
        if (pdb_str_is(function, names[i]))
            return true;
    return starts_with_any(function, starts, PDB_COUNT(starts)) ||
           pdb_str_ends(function, "threading.py)");
}

bool pdb_is_timed_loop(struct pdb_str function)
{
    static const char *const starts[] = {
        "testing.(*B).", "benchmark::internal::", "org.openjdk.jmh.runner.", "criterion::"};
    return starts_with_any(function, starts, PDB_COUNT(starts));
}

struct stem {
    char letters[64];
    size_t count;
};

/* The letters of the last identifier before the arguments or the file: no package, case or digit.
 */
static struct stem stem_of(struct pdb_str name)
{
    struct stem stem = {0};
    bool ended = false;
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i], lower = (char)(c | 0x20);
        if (c == '(' && i > 0 && name.ptr[i - 1] != '.')
            break;
        if (lower < 'a' || lower > 'z') {
            ended |= !pdb_is_digit(c) && c != '_';
            continue;
        }
        stem.count = ended ? 0 : stem.count;
        ended = false;
        if (stem.count < sizeof stem.letters)
            stem.letters[stem.count++] = lower;
    }
    return stem;
}

bool pdb_names_are_alike(struct pdb_str a, struct pdb_str b)
{
    struct stem x = stem_of(a), y = stem_of(b);
    size_t longest = 0;
    pdb_tick(a.len + b.len + x.count * y.count);
    for (size_t i = 0; i < x.count; i++)
        for (size_t j = 0; j < y.count; j++) {
            size_t n = 0;
            while (i + n < x.count && j + n < y.count && x.letters[i + n] == y.letters[j + n])
                n++;
            longest = PDB_MAX(longest, n);
        }
    return longest >= PDB_NAME_LETTERS &&
           (longest == PDB_MIN(x.count, y.count) ||
            (double)longest > PDB_NAMES_ALIKE * (double)PDB_MAX(x.count, y.count));
}
