#include "db/ingest/file_name.h"

#include "db/formats/common/text.h"

/* Takes the last extension off a name; empty if it has none. */
static struct pdb_str take_extension(struct pdb_str *name)
{
    const char *dot = memrchr(name->ptr, '.', name->len);
    if (!dot)
        return PDB_STR("");
    struct pdb_str extension = pdb_str_slice(*name, (size_t)(dot + 1 - name->ptr), name->len);
    name->len -= extension.len + 1;
    return extension;
}

enum pdb_file_name pdb_file_name_of(const char *path)
{
    struct pdb_str name = pdb_str_basename(pdb_str_of(path));
    /* Among hidden files is the "._cpu.pprof" that macOS leaves beside a profile. */
    if (pdb_str_starts(name, "."))
        return PDB_NAME_OF_NOTES;
    /* wget keeps a URL's query, and numbers the copies. */
    name.len = PDB_MIN(name.len, strcspn(name.ptr, "?"));
    struct pdb_str extension;
    int64_t copy;
    do
        extension = take_extension(&name);
    while (pdb_is_among(extension, "gz zst xz") || pdb_parse_digits(extension, &copy));

    if (pdb_is_among(extension,
                     "pprof pb prof folded collapsed cpuprofile heapprofile jfr speedscope") ||
        (pdb_is_among(extension, "json") && pdb_str_ends(name, ".speedscope")) ||
        (pdb_is_among(extension, "data") && pdb_is_among(name, "perf")) ||
        (pdb_is_among(extension, "out") && pdb_is_among(name, "cpu mem block mutex")) ||
        (!extension.len && pdb_is_among(name, "profile heap allocs goroutine")))
        return PDB_NAME_OF_PROFILE;
    if (pdb_is_among(extension, "html htm xhtml svg svgz md"))
        return PDB_NAME_OF_PAGE;
    if (pdb_is_among(extension, "log csv tsv yaml yml toml ini conf cfg mod") ||
        pdb_is_among(name, "readme notes version"))
        return PDB_NAME_OF_NOTES;
    return PDB_NAME_UNTELLING;
}
