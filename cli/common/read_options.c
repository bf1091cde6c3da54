#include "cli/common/read_options.h"

#include "cli/common/args.h"

const struct cli_option cli_input_options[] = {
    {"input-format", "NAME", "read files as this, whatever they resemble",
     .choice = pdb_format_name},
    {"as", "TYPE:UNIT", "what folded counts measure, such as alloc_space:bytes"},
    {"hz", "RATE", "folded counts are ticks of CPU time at this rate"},
    {"counters", "KIND", "whose Go's heap, mutex and block files are", .choice = pdb_counting_name},
    {0},
};

const struct cli_option cli_limit_options[] = {
    {"max-unpacked", "BYTES", "limit on a file after decompression, such as 4G"},
    {"max-depth", "N", "limit on the frames in a stack"},
    {"max-name", "BYTES", "limit on a name or a label"},
    {"max-labels", "N", "limit on the names of a file's sample labels"},
    {"max-json-depth", "N", "limit on the nesting of JSON"},
    {0},
};

static enum pdb_status read_meaning(const char *text, struct pdb_read_options *out,
                                    struct pdb_error *err)
{
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || !colon[1])
        return pdb_fail(err, PDB_BAD_QUERY,
                        "--as needs TYPE:UNIT, such as cpu:microseconds, not '%s'", text);
    out->as_type = (struct pdb_str){text, (size_t)(colon - text)};
    out->as_unit = pdb_str_of(colon + 1);
    return PDB_OK;
}

enum pdb_status cli_read_options(const struct cli_call *call, struct pdb_read_options *out,
                                 struct pdb_error *err)
{
    *out = (struct pdb_read_options){.format = cli_value(call, "input-format")};
    out->counting = pdb_counting_called(pdb_str_of(cli_value(call, "counters")));
    if (cli_flag(call, "as"))
        PDB_TRY(read_meaning(cli_value(call, "as"), out, err));
    PDB_TRY(cli_number(call, "hz", &out->hz, err));
    PDB_TRY(cli_size(call, "max-unpacked", &out->limits.size, err));
    PDB_TRY(cli_size(call, "max-depth", &out->limits.depth, err));
    PDB_TRY(cli_size(call, "max-name", &out->limits.name, err));
    PDB_TRY(cli_size(call, "max-labels", &out->limits.labels, err));
    return cli_size(call, "max-json-depth", &out->limits.json_depth, err);
}
