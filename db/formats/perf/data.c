/* perf.data holds addresses only. `perf script` finds their names in this machine's binaries. */
#include <unistd.h>

#include "db/formats/perf/child.h"
#include "db/formats/perf/places.h"

/* Unless asked, perf leaves out a tracepoint's period and, given any field, its call chain. */
#define FIELDS "+pid,+period,+ip,+sym,+dso"

static const char elsewhere[] =
    "where it was recorded, run: perf script -F " FIELDS " -i perf.data > perf.txt";

static bool sniff_perf_data(struct pdb_read *read, struct pdb_str head)
{
    (void)read;
    return pdb_str_starts(head, "PERFILE2") || pdb_str_starts(head, "2ELIFREP");
}

/* `perf record --threads` writes a folder: a header in `data`, and samples in `data.0` and on. */
static struct pdb_str recording_of(struct pdb_read *read)
{
    struct pdb_str path = pdb_str_of(read->path);
    if (pdb_str_is(pdb_str_basename(path), "data") &&
        access(pdb_format(read->scratch, "%s.0", read->path).ptr, F_OK) == 0)
        path.len -= strlen("data");
    return path;
}

static enum pdb_status start_perf(struct pdb_read *read, struct pdb_child **perf,
                                  struct pdb_error *err)
{
    /* perf seeks in its input, so what came packed or through a pipe goes to a file in memory. */
    int copy = -1;
    if (!read->path)
        PDB_TRY(pdb_memory_file(read->scratch, read->input, &copy, err));
    /* A file named "-" would be taken for standard input. */
    struct pdb_str path = read->path ? recording_of(read) : PDB_STR("/dev/stdin");
    const char *input =
        pdb_format(read->scratch, "--input=%s%.*s", *path.ptr == '/' ? "" : "./", PDB_FMT(path))
            .ptr;
    const char *const arguments[] = {"perf", "script", "-F", FIELDS, input, "--show-mmap-events",
                                     NULL};
    read->places = pdb_perf_places_new(read, input, copy);
    enum pdb_status status = pdb_child_start(read->scratch, arguments, copy, perf, err);
    if (status == PDB_BAD_INPUT)
        return pdb_fail(err, PDB_BAD_INPUT,
                        "reading perf.data needs perf, which is not installed here; %s", elsewhere);
    return status;
}

/* There can be more mappings before the first sample than the text reader looks through. */
static enum pdb_status read_leading_mappings(struct pdb_read *read, bool *samples,
                                             struct pdb_error *err)
{
    enum { SEEN_BYTES = 256 };
    for (struct pdb_str rest, line = {0};; pdb_perf_places_map(read->places, line)) {
        PDB_TRY(pdb_input_peek(read->input, SEEN_BYTES, &rest, err));
        *samples = rest.len;
        pdb_str_next(&rest, '\n', &line);
        if (!*samples || !pdb_str_contains(line, "PERF_RECORD_MMAP"))
            return PDB_OK;
        PDB_TRY(pdb_input_line(read->input, &line, err));
    }
}

static enum pdb_status read_perf_data(struct pdb_read *read, struct pdb_error *err)
{
    if (read->options->uploaded)
        return pdb_fail(err, PDB_BAD_INPUT, "perf.data cannot be uploaded; %s", elsewhere);
    struct pdb_child *perf;
    bool samples;
    PDB_TRY(start_perf(read, &perf, err));
    read->input = pdb_child_output(perf, read->options->limits.size);
    PDB_TRY(read_leading_mappings(read, &samples, err));
    if (samples && pdb_format_perf.read(read, err) != PDB_OK)
        return pdb_error_prefix(err, "in the output of perf script");
    bool succeeded = pdb_child_finish(perf);
    struct pdb_str complaints = pdb_child_complaints(perf);
    if (!succeeded)
        return pdb_fail(err, PDB_BAD_INPUT, "perf script failed: %s; %s", complaints.ptr,
                        elsewhere);
    if (!samples && read->options->may_be_empty)
        return PDB_OK;
    if (!samples)
        return pdb_fail(err, PDB_BAD_INPUT, "perf script found no samples in it%s%s",
                        complaints.len ? ": " : "", complaints.ptr);
    if (complaints.len)
        pdb_builder_note(read->builder, "perf script said: %s", complaints.ptr);
    return pdb_perf_places_fill(read->places, err);
}

const struct pdb_format pdb_format_perf_data = {"perf.data", sniff_perf_data, read_perf_data};
