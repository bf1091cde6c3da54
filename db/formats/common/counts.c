#include "db/formats/common/counts.h"

#include <math.h>

#include "db/model/types.h"

struct pdb_counts pdb_counts_of(const struct pdb_read_options *options, struct pdb_str name)
{
    int64_t period = options->hz >= 1e-3 ? (int64_t)fmax(1e9 / options->hz, 1) : 0;
    struct pdb_str unit = options->as_unit;
    if (options->as_type.len || period)
        name = options->as_type.len ? options->as_type : PDB_STR("cpu");
    if (!unit.len)
        unit = period && !pdb_str_is(name, "samples") ? PDB_STR("nanoseconds") : PDB_STR("count");
    struct pdb_counts counts = {pdb_type_of(name, unit), pdb_unit_nanoseconds(unit)};
    if (period && (counts.scale || pdb_str_is(name, "samples"))) {
        counts.type.period_type = PDB_STR("cpu");
        counts.type.period_unit = PDB_STR("nanoseconds");
        counts.scale = counts.scale ? period : 0;
        counts.period = period;
    }
    return counts;
}
