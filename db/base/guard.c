/* The jump that ends work early. arena.h declares these. */
#include <setjmp.h>
#include <stdlib.h>

#include "db/base/arena.h"

struct guard {
    jmp_buf place;
    struct pdb_error *err;
};

static _Thread_local struct guard *innermost_guard;

void pdb_raise(enum pdb_status status, const char *message)
{
    if (!innermost_guard)
        abort();
    pdb_fail(innermost_guard->err, status, "%s", message);
    longjmp(innermost_guard->place, 1);
}

enum pdb_status pdb_guard(pdb_guarded *body, void *context, struct pdb_error *err)
{
    struct guard here, *outer = innermost_guard;
    here.err = err;
    if (setjmp(here.place)) {
        innermost_guard = outer;
        return err->status;
    }
    innermost_guard = &here;
    enum pdb_status status = body(context, err);
    innermost_guard = outer;
    return status;
}
