#include "db/formats/common/limits.h"

enum { MEBIBYTE = 1 << 20 };

struct pdb_limits pdb_limits_filled(struct pdb_limits limits)
{
    return (struct pdb_limits){
        .size = limits.size ? limits.size : 1024 * MEBIBYTE,
        .depth = limits.depth ? limits.depth : 131072,
        .name = limits.name ? limits.name : MEBIBYTE,
        .labels = limits.labels ? limits.labels : 256,
        .json_depth = limits.json_depth ? limits.json_depth : 32768,
    };
}

enum pdb_status pdb_past_size(size_t limit, struct pdb_error *err)
{
    bool round = limit % MEBIBYTE == 0;
    return pdb_fail(
        err, PDB_LIMIT,
        "once unpacked it is over the size limit of %zu %s; raise that with --max-unpacked",
        round ? limit / MEBIBYTE : limit, round ? "MiB" : "bytes");
}

enum pdb_status pdb_past_depth(size_t limit, struct pdb_error *err)
{
    return pdb_fail(err, PDB_LIMIT,
                    "a stack is over the depth limit of %zu frames; raise that with --max-depth",
                    limit);
}

enum pdb_status pdb_past_name(size_t limit, struct pdb_error *err)
{
    return pdb_fail(err, PDB_LIMIT,
                    "a name is over the length limit of %zu bytes; raise that with --max-name",
                    limit);
}

enum pdb_status pdb_past_labels(size_t limit, struct pdb_error *err)
{
    return pdb_fail(
        err, PDB_LIMIT,
        "its samples are over the limit of %zu label names; raise that with --max-labels", limit);
}
