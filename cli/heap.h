/* cli/heap.h: tuning of the C library's allocator. Page faults on fresh memory would otherwise take
 * a third of a large query, and half of an ingest. */
#ifndef PDB_CLI_HEAP_H
#define PDB_CLI_HEAP_H

/* For every command: freed memory is kept for the next use. */
void cli_heap_keep_freed(void);
/* For a command that ends soon, before it starts a thread: the heap is backed by huge pages, and
 * is not given back. */
void cli_heap_use_huge_pages(void);

#endif
