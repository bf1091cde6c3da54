#include "db/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct pdb_error *err, const char *text)
{
    size_t used = strlen(err->message);
    size_t length = strnlen(text, sizeof err->message - 1 - used);
    memcpy(err->message + used, text, length);
    err->message[used + length] = '\0';
}

enum pdb_status pdb_fail(struct pdb_error *err, enum pdb_status status, const char *format, ...)
{
    struct pdb_error fresh = {.status = status}; /* an argument may be the old message */
    va_list args;
    va_start(args, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, args);
    va_end(args);
    *err = fresh;
    return status;
}

enum pdb_status pdb_fail_errno(struct pdb_error *err, const char *format, ...)
{
    char buffer[128];
    const char *cause = strerror_r(errno, buffer, sizeof buffer);
    va_list args;
    *err = (struct pdb_error){.status = PDB_IO};
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message - sizeof buffer, format, args);
    va_end(args);
    append(err, ": ");
    append(err, cause);
    return PDB_IO;
}

enum pdb_status pdb_error_prefix(struct pdb_error *err, const char *format, ...)
{
    struct pdb_error old = *err;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message / 2, format, args);
    va_end(args);
    append(err, ": ");
    append(err, old.message);
    return err->status;
}

enum pdb_status pdb_error_place(struct pdb_error *err, size_t offset, size_t length)
{
    err->placed = true;
    err->offset = offset;
    err->length = length;
    return err->status;
}
