#include "db/store/parts/counted.h"

/* The flags of a snapshot. Two bits each below these hold `as` and `told`. */
enum { CONTINUED = 16, AMBIGUOUS = 32, FELL = 64 };

void pdb_put_counted(struct pdb_buf *buf, const struct pdb_counted *counted)
{
    pdb_put_varint(buf, counted->as | counted->told << 2 | counted->continued * CONTINUED |
                            counted->ambiguous * AMBIGUOUS | counted->fell * FELL);
    pdb_put_varint(buf, (uint64_t)counted->size);
    pdb_put_signed(buf, counted->since);
    pdb_put_varint(buf, counted->risen);
}

void pdb_read_counted(struct pdb_reader *in, struct pdb_counted *counted)
{
    uint64_t flags = pdb_read_varint(in);
    counted->as = flags & 3;
    counted->told = flags >> 2 & 3;
    counted->continued = flags & CONTINUED;
    counted->ambiguous = flags & AMBIGUOUS;
    counted->fell = flags & FELL;
    counted->size = (int64_t)pdb_read_varint(in);
    counted->since = pdb_read_signed(in);
    counted->risen = pdb_read_varint(in);
    in->failed |= counted->as > PDB_AS_INCREASE || counted->told >= PDB_COUNTINGS;
}

bool pdb_names_process(const struct pdb_labels *labels)
{
    static const char *const names[] = {"instance", "pod", "pod_id", "pid"};
    for (size_t i = 0; i < PDB_COUNT(names); i++)
        if (pdb_labels_get(labels, pdb_str_of(names[i])).len)
            return true;
    return false;
}

/* Whether each lies between 0 and the value, as in every export. */
static bool has_increases(const struct pdb_profile *profile)
{
    for (size_t type = 0; type < profile->columns.count; type++) {
        const struct pdb_column *column = &profile->columns.at[type];
        for (size_t i = 0; column->increases && i < profile->samples.count; i++)
            if (column->increases[i] < 0 || column->increases[i] > column->values[i])
                return false;
    }
    return profile->columns.at->increases != NULL;
}

struct pdb_counted pdb_start_counting(const struct pdb_prepared *snapshot, int64_t removed,
                                      int64_t *duration)
{
    const struct pdb_profile *profile = snapshot->samples->profile;
    struct pdb_counted counted = {.told = profile->counting, .since = PDB_NO_TIME};
    for (size_t type = 0; type < profile->columns.count; type++)
        if (!profile->columns.at[type].type.gauge)
            counted.size = snapshot->samples->measures[type].total;
    counted.continued =
        profile->is_continued || (removed != PDB_NO_TIME && removed < snapshot->time);
    if (!profile->cut_off || profile->counting == PDB_SEPARATE_RUNS || profile->since < 0 ||
        profile->since > snapshot->time)
        return counted;
    counted.as = has_increases(profile) ? PDB_AS_INCREASE : PDB_AS_WHOLE;
    counted.since = profile->since;
    counted.fell = profile->restarted;
    if (profile->restarted || counted.as == PDB_AS_INCREASE)
        *duration = snapshot->time - profile->since;
    return counted;
}

bool pdb_retell(struct pdb_counted *counted, enum pdb_counting told)
{
    if (!told || told == counted->told)
        return false;
    counted->told = told;
    if (told == PDB_SEPARATE_RUNS)
        counted->since = PDB_NO_TIME;
    return true;
}
