/* cli/source/locate.h: where a profile's function is in a commit. A build's path is matched to the
 * repository's by its end, and never opened. */
#ifndef CLI_SOURCE_LOCATE_H
#define CLI_SOURCE_LOCATE_H

#include "cli/source/git.h"

/* What a profile says of a function. A line of 0 is unknown. */
struct cli_sighting {
    struct pdb_str name, path;
    size_t start_line;
    struct cli_range sampled;
};

struct cli_place {
    const struct cli_file *file; /* read; NULL if the function is not there */
    struct cli_range range;
};

/* Of the files that hold such a function, it takes the one whose path ends most like the build's.
 * If two end equally like it, it takes none. With no path, it takes the only definition. */
enum pdb_status cli_locate(struct cli_git *git, const char *commit,
                           const struct cli_sighting *sighting, struct cli_place *out,
                           struct pdb_error *err);
/* Its lines; none if it is not there. */
struct pdb_strs cli_text_at(const struct cli_place *place);

#endif
