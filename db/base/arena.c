#include "db/base/arena.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "db/base/stop.h"

/* Small items are cut from shared chunks. A large one has a block to itself, so it can be resized.
 * Under ASan every item counts as large, which lets it see an overrun. */
#ifdef PDB_SEPARATE_ALLOCATIONS
enum { LARGEST_SHARED = 0 };
#else
enum { LARGEST_SHARED = 2048 };
#endif
enum { FIRST_CHUNK = 4096, LAST_CHUNK = 64 * 1024, ALIGN = alignof(max_align_t) };
enum { ALLOCATION_STEPS = 64 };

struct block {
    alignas(max_align_t) struct block *next;
    struct block **link; /* the pointer that leads here */
};

struct deferred {
    struct deferred *next;
    void (*release)(void *);
    void *thing;
};

struct budget {
    struct pdb_limit limit;
    atomic_size_t used;
    struct budget *outer;
};

struct pdb_arena {
    char *spare;
    size_t spare_size, chunk_size, size;
    struct block *blocks;
    struct deferred *deferred;
    struct pdb_arena *children, *sibling, **link;
    struct budget *budget; /* its own, an ancestor's, or NULL */
    struct budget own;
};

static pthread_mutex_t family_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local const struct pdb_limit *passed; /* why a request failed, if it was a limit */
static atomic_long requests_to_failure;

long pdb_arena_fail_at(long nth)
{
    long left = atomic_exchange(&requests_to_failure, nth);
    return left > 0 ? left : 0;
}

static bool must_fail(void)
{
    return atomic_load_explicit(&requests_to_failure, memory_order_relaxed) > 0 &&
           atomic_fetch_sub(&requests_to_failure, 1) == 1;
}

void pdb_out_of_memory(void)
{
    const struct pdb_limit *limit = passed;
    passed = NULL;
    pdb_raise(limit ? PDB_LIMIT : PDB_NO_MEMORY, limit ? limit->message : "out of memory");
}

static void refund(struct pdb_arena *arena, size_t bytes)
{
    arena->size -= bytes;
    for (struct budget *budget = arena->budget; budget; budget = budget->outer)
        atomic_fetch_sub_explicit(&budget->used, bytes, memory_order_relaxed);
}

/* False if that passes a limit. The bytes are counted even then. */
static bool charge(struct pdb_arena *arena, size_t bytes)
{
    arena->size += bytes;
    for (struct budget *budget = arena->budget; budget; budget = budget->outer)
        if (atomic_fetch_add_explicit(&budget->used, bytes, memory_order_relaxed) + bytes >
            budget->limit.bytes)
            passed = &budget->limit;
    return !passed && !must_fail();
}

/* What is allocated is soon worked through, so it stands for that work too. */
static size_t bytes_for(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        pdb_out_of_memory();
    pdb_tick(ALLOCATION_STEPS + bytes);
    return bytes;
}

/* Points the neighbours of a new or moved block at it. */
static void *link_block(struct block *block)
{
    *block->link = block;
    if (block->next)
        block->next->link = &block->next;
    return block + 1;
}

static void *try_block(struct pdb_arena *arena, size_t bytes, bool zero)
{
    struct block *block = NULL;
    if (charge(arena, bytes))
        block = zero ? calloc(1, sizeof *block + bytes) : malloc(sizeof *block + bytes);
    if (!block) {
        refund(arena, bytes);
        return NULL;
    }
    *block = (struct block){.next = arena->blocks, .link = &arena->blocks};
    return link_block(block);
}

static void *try_take(struct pdb_arena *arena, size_t bytes, bool zero)
{
    if (bytes > LARGEST_SHARED)
        return try_block(arena, bytes, zero);
    bytes = (bytes + ALIGN - 1) / ALIGN * ALIGN;
    if (!arena->spare || bytes > arena->spare_size) {
        size_t size = arena->chunk_size ? arena->chunk_size : FIRST_CHUNK;
        char *chunk = try_block(arena, size, false);
        if (!chunk)
            return NULL;
        arena->spare = chunk;
        arena->spare_size = size;
        arena->chunk_size = size < LAST_CHUNK ? size * 2 : size;
    }
    char *items = arena->spare;
    arena->spare += bytes;
    arena->spare_size -= bytes;
    return zero ? memset(items, 0, bytes) : items;
}

static void *checked(void *memory)
{
    if (!memory)
        pdb_out_of_memory();
    return memory;
}

void *pdb_alloc(struct pdb_arena *arena, size_t count, size_t size)
{
    return checked(try_take(arena, bytes_for(count, size), true));
}

void *pdb_alloc_raw(struct pdb_arena *arena, size_t count, size_t size)
{
    return checked(try_take(arena, bytes_for(count, size), false));
}

void *pdb_copy(struct pdb_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = pdb_alloc_raw(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

static void free_block(struct block *block)
{
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    free(block);
}

void *pdb_resize(struct pdb_arena *arena, void *items, size_t old_count, size_t count, size_t size)
{
    size_t old_bytes = items ? old_count * size : 0, bytes = bytes_for(count, size);
    struct block *own = old_bytes > LARGEST_SHARED ? (struct block *)items - 1 : NULL;
    if (own && bytes > LARGEST_SHARED) {
        refund(arena, old_bytes);
        own = charge(arena, bytes) ? realloc(own, sizeof *own + bytes) : NULL;
        if (!own)
            refund(arena, bytes - old_bytes); /* modulo 2^64, if it was to shrink */
        return link_block(checked(own));
    }
    void *moved = bytes ? pdb_alloc_raw(arena, count, size) : NULL;
    if (old_bytes && bytes)
        memcpy(moved, items, old_bytes < bytes ? old_bytes : bytes);
    if (own) {
        free_block(own);
        refund(arena, old_bytes);
    }
    return moved;
}

struct pdb_arena *pdb_arena_root(void)
{
    return must_fail() ? NULL : calloc(1, sizeof(struct pdb_arena));
}

struct pdb_arena *pdb_arena_child(struct pdb_arena *parent)
{
    struct pdb_arena *child = checked(pdb_arena_root());
    child->budget = parent->budget;
    pthread_mutex_lock(&family_lock);
    child->sibling = parent->children;
    child->link = &parent->children;
    if (child->sibling)
        child->sibling->link = &child->sibling;
    parent->children = child;
    pthread_mutex_unlock(&family_lock);
    return child;
}

struct pdb_arena *pdb_arena_limited(struct pdb_arena *parent, struct pdb_limit limit)
{
    struct pdb_arena *child = pdb_arena_child(parent);
    child->own = (struct budget){.limit = limit, .outer = parent->budget};
    child->budget = &child->own;
    return child;
}

void pdb_arena_defer(struct pdb_arena *arena, void (*release)(void *), void *thing)
{
    struct deferred *call = try_take(arena, sizeof *call, false);
    if (!call) {
        release(thing);
        pdb_out_of_memory();
    }
    *call = (struct deferred){arena->deferred, release, thing};
    arena->deferred = call;
}

size_t pdb_arena_size(const struct pdb_arena *arena)
{
    return arena->size;
}

void pdb_arena_reset(struct pdb_arena *arena)
{
    while (arena->children)
        pdb_arena_free(arena->children);
    for (struct deferred *call = arena->deferred; call; call = call->next)
        call->release(call->thing);
    for (struct block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    arena->deferred = NULL;
    arena->blocks = NULL;
    arena->spare = NULL;
    refund(arena, arena->size);
}

void pdb_arena_free(struct pdb_arena *arena)
{
    if (!arena)
        return;
    pdb_arena_reset(arena);
    pthread_mutex_lock(&family_lock);
    if (arena->link)
        *arena->link = arena->sibling;
    if (arena->sibling)
        arena->sibling->link = arena->link;
    pthread_mutex_unlock(&family_lock);
    free(arena);
}
