#include "query/stats/judgement.h"

#include <math.h>

void pdb_say(struct pdb_judgement *judgement, enum pdb_check_name name,
             enum pdb_check_status status, const char *format, ...)
{
    struct pdb_buf detail = {.arena = judgement->arena};
    va_list args;
    va_start(args, format);
    pdb_buf_vprintf(&detail, format, args);
    va_end(args);
    struct pdb_check *check = &judgement->checks[name];
    *check = (struct pdb_check){check->name, status, pdb_buf_view(&detail)};
}

const char *pdb_ratio_text(struct pdb_arena *arena, double ratio)
{
    double percent = fabs(ratio) * 100;
    int decimals = percent >= 9.95 || percent == 0 ? 0 : percent >= 0.495 ? 1 : 2;
    return pdb_format(arena, "%.*f%%", decimals, percent).ptr;
}
