#include "query/stats/checks/checks.h"

#include <math.h>

struct pdb_check pdb_check_of(struct pdb_arena *arena, enum pdb_check_status status,
                              const char *format, ...)
{
    struct pdb_buf detail = {.arena = arena};
    va_list args;
    va_start(args, format);
    pdb_buf_vprintf(&detail, format, args);
    va_end(args);
    return (struct pdb_check){.status = status, pdb_buf_view(&detail)};
}

const char *pdb_ratio_text(struct pdb_arena *arena, double ratio)
{
    const char *multiple = pdb_multiple_text(arena, ratio);
    if (multiple)
        return multiple;
    double percent = fabs(ratio) * 100;
    int decimals = percent >= 9.95 || percent == 0 ? 0 : percent >= 0.495 ? 1 : 2;
    return pdb_format(arena, "%.*f%%", decimals, percent).ptr;
}
