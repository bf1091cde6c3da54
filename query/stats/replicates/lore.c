#include "query/stats/replicates/lore.h"

#include "db/base/stop.h"
#include "query/stats/math/constants.h"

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

/* A name's identifiers, up to its arguments or file, each ended by a dot: no case, digit or `_`. */
static struct pdb_str stem_of(struct pdb_str name, char *letters, size_t room)
{
    size_t count = 0;
    for (size_t i = 0; i < name.len && count + 2 < room; i++) {
        char c = name.ptr[i], lower = (char)(c | 0x20);
        if (c == '(' && i > 0 && name.ptr[i - 1] != '.')
            break;
        if (lower >= 'a' && lower <= 'z')
            letters[count++] = lower;
        else if (!pdb_is_digit(c) && c != '_' && count && letters[count - 1] != '.')
            letters[count++] = '.';
    }
    if (count && letters[count - 1] != '.')
        letters[count++] = '.';
    return (struct pdb_str){letters, count};
}

/* Once the identifiers that both start and end with are off, what is left of one is in the other.
 */
bool pdb_names_are_alike(struct pdb_str a, struct pdb_str b)
{
    char one[256], other[256];
    struct pdb_str x = stem_of(a, one, sizeof one), y = stem_of(b, other, sizeof other);
    struct pdb_str shorter = x.len < y.len ? x : y, longer = x.len < y.len ? y : x, word;
    pdb_tick(x.len + y.len);
    size_t start = 0, end = 0, last = 0;
    for (size_t i = 0; i < shorter.len && shorter.ptr[i] == longer.ptr[i]; i++)
        start = shorter.ptr[i] == '.' ? i + 1 : start;
    for (size_t i = 1;
         start + i <= shorter.len && shorter.ptr[shorter.len - i] == longer.ptr[longer.len - i];
         i++)
        end = shorter.ptr[shorter.len - i] == '.' ? i : end;
    if (start == shorter.len) { /* they differ only in digits, unless one is a part of the other */
        for (struct pdb_str rest = shorter; pdb_str_next(&rest, '.', &word);)
            last = word.len ? word.len : last;
        return shorter.len == longer.len && last >= PDB_NAME_LETTERS;
    }
    size_t left = shorter.len - start - end;
    return left >= PDB_NAME_LETTERS &&
           memmem(longer.ptr + start, longer.len - start - end, shorter.ptr + start, left);
}
