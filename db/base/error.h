/* db/base/error.h: how every call reports failure. */
#ifndef PDB_BASE_ERROR_H
#define PDB_BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>

#define PDB_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

enum pdb_status {
    PDB_OK,
    PDB_IO,          /* the system refused: a missing file, a full disk */
    PDB_NO_MEMORY,   /* only from pdb_guard(); see arena.h */
    PDB_BAD_INPUT,   /* a profile that cannot be read */
    PDB_NOT_PROFILE, /* bytes that resemble no profile; in a folder, a stray */
    PDB_LIMIT,       /* past a stated limit */
    PDB_CORRUPT,     /* a damaged database */
    PDB_NO_MATCH,    /* a selector that picks nothing */
    PDB_BAD_QUERY,   /* a bad statement, or bad usage */
    PDB_STOPPED,     /* cancelled or out of time; see stop.h */
    PDB_UNAVAILABLE, /* the database is locked by another process, or has been replaced */
};

struct pdb_error {
    enum pdb_status status;
    bool placed; /* `offset` and `length` point into the text of the query */
    size_t offset, length;
    char message[1024]; /* names the thing and the cause; no "error:", no final full stop */
};

/* Each fills `err` and gives back the status, so that a caller can `return pdb_fail(...)`. */
enum pdb_status pdb_fail(struct pdb_error *err, enum pdb_status status, const char *format, ...)
    PDB_PRINTF(3, 4);
/* Appends ": " and the text of errno. The status is PDB_IO. */
enum pdb_status pdb_fail_errno(struct pdb_error *err, const char *format, ...) PDB_PRINTF(2, 3);
/* Puts context in front of the message already there: "CONTEXT: message". */
enum pdb_status pdb_error_prefix(struct pdb_error *err, const char *format, ...) PDB_PRINTF(2, 3);
/* Points the error already there at a part of the query. */
enum pdb_status pdb_error_place(struct pdb_error *err, size_t offset, size_t length);

/* Returns from the caller if `call` fails. Arenas own all memory, so nothing needs releasing. */
#define PDB_TRY(call)                   \
    do {                                \
        enum pdb_status tried = (call); \
        if (tried != PDB_OK)            \
            return tried;               \
    } while (0)

#endif
