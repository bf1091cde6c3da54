/* db/formats/common/input.h: the bytes of one file, taken whole or a line at a time. An input lives
 * as long as its arena. What a call gives is valid until the next call that reads. */
#ifndef PDB_FORMATS_COMMON_INPUT_H
#define PDB_FORMATS_COMMON_INPUT_H

#include "db/base/str.h"

/* Puts up to `room` bytes at `into`; none means the end. `room` is at least PDB_LEAST_FILL. */
typedef enum pdb_status pdb_fill(void *source, char *into, size_t room, size_t *count,
                                 struct pdb_error *err);
enum { PDB_LEAST_FILL = 16 };

struct pdb_input {
    size_t limit;  /* on the bytes read in all; past it, calls fail with PDB_LIMIT */
    bool endless;  /* `limit` bounds only what is held at once */
    size_t line;   /* the number of the line last taken */
    char line_end; /* '\n' unless changed */

    /* Private. */
    struct pdb_arena *arena;
    pdb_fill *fill; /* NULL once the source has ended */
    void *source;
    struct pdb_str unread;
    char *buffer;
    size_t capacity, expected;
    uint64_t filled;
};

struct pdb_input *pdb_input_of_bytes(struct pdb_arena *arena, struct pdb_str bytes, size_t limit);
struct pdb_input *pdb_input_of_fd(struct pdb_arena *arena, int fd, size_t limit);
struct pdb_input *pdb_input_of_source(struct pdb_arena *arena, pdb_fill *fill, void *source,
                                      size_t limit);

/* The bytes not yet taken: `wanted` or more, or else all that there are. */
enum pdb_status pdb_input_peek(struct pdb_input *input, size_t wanted, struct pdb_str *bytes,
                               struct pdb_error *err);
/* Everything not yet taken. */
enum pdb_status pdb_input_all(struct pdb_input *input, struct pdb_str *bytes,
                              struct pdb_error *err);
/* Meets the size limit now rather than later. Unless the size is known, that holds the rest. */
enum pdb_status pdb_input_check_size(struct pdb_input *input, struct pdb_error *err);
/* Takes `count` of the bytes just seen. */
void pdb_input_skip(struct pdb_input *input, size_t count);
/* Takes the next line, without its end. `line->ptr` is NULL when there are no more. */
enum pdb_status pdb_input_line(struct pdb_input *input, struct pdb_str *line,
                               struct pdb_error *err);
/* Reads to the end and keeps nothing, to meet any damage or limit on the way. */
enum pdb_status pdb_input_drain(struct pdb_input *input, struct pdb_error *err);

#endif
