#include "cli/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#if defined(M_TRIM_THRESHOLD) && defined(MADV_HUGEPAGE)

enum { MEGABYTE = 1 << 20, HUGE_PAGE = 2 * MEGABYTE, RESERVED = 512 * MEGABYTE };

void cli_heap_keep_freed(void)
{
    mallopt(M_MMAP_THRESHOLD, 32 * MEGABYTE);
    mallopt(M_TRIM_THRESHOLD, 64 * MEGABYTE);
}

/* glibc has this built in, but only behind an environment variable. So the heap is stretched once,
 * which costs address space alone, and the kernel is advised about that stretch. */
void cli_heap_use_huge_pages(void)
{
    struct rlimit space, data;
    if (getrlimit(RLIMIT_AS, &space) || space.rlim_cur != RLIM_INFINITY ||
        getrlimit(RLIMIT_DATA, &data) || data.rlim_cur != RLIM_INFINITY)
        return;
    char *start = sbrk(0);
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_TRIM_THRESHOLD, 2 * RESERVED);
    mallopt(M_TOP_PAD, RESERVED);
    void *volatile stretch = malloc(MEGABYTE);
    free(stretch);
    mallopt(M_TOP_PAD, MEGABYTE);

    /* The first pages stay small, so a small command stays small. */
    start += HUGE_PAGE - (uintptr_t)start % HUGE_PAGE;
    char *end = sbrk(0);
    if (end > start)
        madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
}

#else

void cli_heap_keep_freed(void)
{
}

void cli_heap_use_huge_pages(void)
{
}

#endif
