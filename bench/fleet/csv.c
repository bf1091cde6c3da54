/* The same data for a column store. Stacks are numbered by their functions alone, so a deploy adds
 * none. */
#include "bench/fleet/fleet.h"

/* For tens of millions of rows, printf is too slow. */
static void put_cell(struct pdb_buf *out, uint64_t number)
{
    size_t digits = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        digits++;
    char *cell = pdb_buf_reserve(out, digits + 1);
    out->len += digits + 1;
    cell[digits] = ',';
    for (; digits > 0; number /= 10)
        cell[--digits] = (char)('0' + number % 10);
}

void csv_add_samples(struct pdb_buf *out, const struct plan *plan, const struct capture *capture)
{
    for (size_t i = 0; i < capture->samples.count; i++) {
        const struct sample *sample = &capture->samples.at[i];
        put_cell(out, capture->minute);
        put_cell(out, capture->pod);
        put_cell(out, capture->program->calls[sample->call].endpoint);
        put_cell(out, capture->service * plan->paths + sample->call);
        put_cell(out, (uint64_t)sample->ticks * PERIOD);
        if (plan->services > 1)
            put_cell(out, capture->service);
        if (plan->span_ids)
            put_cell(out, sample->span_id);
        out->ptr[out->len - 1] = '\n';
    }
}

void csv_add_stacks(struct pdb_buf *out, const struct program *program, size_t service)
{
    long long first = (long long)service * (long long)program->count;
    for (size_t i = 0; i < program->count; i++) {
        const struct call *call = &program->calls[i];
        pdb_buf_printf(out, "%lld,%lld,%s\n", first + (long long)i,
                       call->parent == PDB_NONE ? -1 : first + call->parent,
                       program->names[call->function].ptr);
    }
}
