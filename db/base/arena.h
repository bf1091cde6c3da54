/* db/base/arena.h: all memory belongs to an arena, and is released with it.
 *
 * Allocation never returns NULL. When memory runs out, control jumps to the innermost pdb_guard()
 * on the thread, which returns PDB_NO_MEMORY. So code checks no allocation and leaks nothing,
 * provided that
 *   - anything else it holds (a file, a transaction) is handed to pdb_arena_defer() at once;
 *   - it allocates under a lock, or inside a library's callback, only within a guard of its own;
 *   - state that outlives the guard is never half changed across an allocation.
 *
 * A limit on an arena, and a stop (stop.h), end work by the same jump.
 *
 * An arena is for one thread at a time. Only making and freeing children is safe from several. */
#ifndef PDB_BASE_ARENA_H
#define PDB_BASE_ARENA_H

#include <stddef.h>

#include "db/base/error.h"

struct pdb_arena;

/* A root, or NULL if there is no memory. Needs no guard. */
struct pdb_arena *pdb_arena_root(void);
/* Freed with its parent, if not before: the way to get scratch memory. */
struct pdb_arena *pdb_arena_child(struct pdb_arena *parent);
/* Frees children, then runs deferred calls (last first), then frees memory. Accepts NULL. */
void pdb_arena_free(struct pdb_arena *arena);
/* The same, but the arena stays usable. */
void pdb_arena_reset(struct pdb_arena *arena);
/* Calls `release(thing)` when the arena ends, or at once if memory has run out. */
void pdb_arena_defer(struct pdb_arena *arena, void (*release)(void *), void *thing);
/* Bytes held, children aside. */
size_t pdb_arena_size(const struct pdb_arena *arena);

struct pdb_limit {
    size_t bytes;
    const char *message; /* of the PDB_LIMIT that passing it raises; borrowed */
};

/* A child that, with all of its own, may hold no more than the limit. */
struct pdb_arena *pdb_arena_limited(struct pdb_arena *parent, struct pdb_limit limit);

/* `count` zeroed items, aligned for any type. */
void *pdb_alloc(struct pdb_arena *arena, size_t count, size_t size);
/* The same, not zeroed. */
void *pdb_alloc_raw(struct pdb_arena *arena, size_t count, size_t size);
void *pdb_copy(struct pdb_arena *arena, const void *items, size_t count, size_t size);
/* Moves `items` (or NULL) to room for `count`. `old_count` is exactly what was asked for before.
 * New items are not zeroed. A count of 0 gives large blocks back early. */
void *pdb_resize(struct pdb_arena *arena, void *items, size_t old_count, size_t count, size_t size);

#define PDB_NEW(arena, type) ((type *)pdb_alloc(arena, 1, sizeof(type)))
#define PDB_ARRAY(arena, type, count) ((type *)pdb_alloc(arena, count, sizeof(type)))
#define PDB_RAW_ARRAY(arena, type, count) ((type *)pdb_alloc_raw(arena, count, sizeof(type)))
#define PDB_COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef enum pdb_status pdb_guarded(void *context, struct pdb_error *err);

/* Runs `body`, turning exhausted memory into PDB_NO_MEMORY. Guards nest. Every thread needs one:
 * without it, exhausted memory aborts. */
enum pdb_status pdb_guard(pdb_guarded *body, void *context, struct pdb_error *err);
/* Jumps to the guard, which fails with this. */
_Noreturn void pdb_raise(enum pdb_status status, const char *message);
/* For when a library's own allocation has failed. */
_Noreturn void pdb_out_of_memory(void);

/* For tests: makes the `nth` request to the system from now fail (0: none). Returns how many
 * requests the previous call still had to go. */
long pdb_arena_fail_at(long nth);

#endif
