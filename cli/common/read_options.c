#include "cli/common/read_options.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/common/args.h"
#include "cli/common/token.h"
#include "grammar/parse.h"

#define DEFAULT_TIMEOUT (5 * PDB_MINUTE)

const struct cli_option cli_input_options[] = {
    {"input-format", "NAME", "read files as this, whatever they resemble",
     .choice = pdb_format_name},
    {"as", "TYPE:UNIT",
     "what folded, bpftrace or DTrace counts measure, such as alloc_space:bytes"},
    {"hz", "RATE", "those counts are ticks of CPU time at this rate"},
    {"counters", "KIND", "whose Go's heap, mutex and block files are", .choice = pdb_counting_name},
    {"symbols", "DIR", "name the files' frames from the binaries in this folder"},
    {"url-token-file", "FILE", "fetch URLs with the bearer token in this file"},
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

enum pdb_status cli_read_timeout(int64_t *out, struct pdb_error *err)
{
    struct pdb_str given = pdb_str_of(getenv("PROFDB_TIMEOUT"));
    *out = DEFAULT_TIMEOUT;
    if (given.len && (pdb_parse_duration(given, out, err) != PDB_OK || *out <= 0))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "$PROFDB_TIMEOUT needs a duration above 0, such as 30s, not '%s'",
                        given.ptr);
    return PDB_OK;
}

enum pdb_status cli_read_options(const struct cli_call *call, struct pdb_read_options *out,
                                 struct pdb_error *err)
{
    *out = (struct pdb_read_options){.format = cli_value(call, "input-format")};
    out->counting = pdb_counting_called(pdb_str_of(cli_value(call, "counters")));
    if (cli_flag(call, "as"))
        PDB_TRY(read_meaning(cli_value(call, "as"), out, err));
    PDB_TRY(cli_read_token(call, "url-token-file", &out->url_token, err));
    out->symbols = cli_values(call, "symbols");
    for (size_t i = 0; i < out->symbols.count; i++)
        if (access(out->symbols.at[i].ptr, R_OK) != 0)
            return pdb_fail_errno(err, "--symbols: cannot open %s", out->symbols.at[i].ptr);
    PDB_TRY(cli_read_timeout(&out->url_timeout, err));
    PDB_TRY(cli_number(call, "hz", &out->hz, err));
    PDB_TRY(cli_size(call, "max-unpacked", &out->limits.size, err));
    PDB_TRY(cli_size(call, "max-depth", &out->limits.depth, err));
    PDB_TRY(cli_size(call, "max-name", &out->limits.name, err));
    PDB_TRY(cli_size(call, "max-labels", &out->limits.labels, err));
    return cli_size(call, "max-json-depth", &out->limits.json_depth, err);
}
