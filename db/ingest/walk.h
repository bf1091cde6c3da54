/* db/ingest/walk.h: the files that a list of paths stands for. No file is opened. */
#ifndef PDB_INGEST_WALK_H
#define PDB_INGEST_WALK_H

#include "db/base/stop.h"

struct pdb_walk_entry {
    const char *path;
    bool named;          /* outright, and not found in a folder */
    bool regular;        /* so it can be read more than once */
    uint64_t size;       /* 0 if unknown */
    int failure;         /* the errno that stands in the way, or 0 */
    const char *refusal; /* why it is not to be opened, or NULL */
};

struct pdb_walk {
    struct pdb_walk_entry *at;
    size_t count, capacity;
};

/* Appends `path`, or all that lies under it in natural order. Symbolic links in a folder come last,
 * and are refused if they lead to what has been met: a loop ends, and `latest -> v2` does not count
 * v2's profiles twice. "-" is standard input; it and a URL stand for themselves. */
enum pdb_status pdb_walk(struct pdb_arena *arena, const char *path, const struct pdb_stop *stop,
                         struct pdb_walk *out, struct pdb_error *err);

#endif
