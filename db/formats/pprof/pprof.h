/* db/formats/pprof/pprof.h: what the parts of the pprof reader and writer share. */
#ifndef PDB_FORMATS_PPROF_PPROF_H
#define PDB_FORMATS_PPROF_PPROF_H

#include "db/formats/common/reader.h"
#include "db/formats/pprof/protobuf.h"

/* The field numbers of profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_DROP_FRAMES,
    PROFILE_KEEP_FRAMES,
    PROFILE_TIME,
    PROFILE_DURATION,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
    PROFILE_COMMENT,
    PROFILE_DEFAULT_TYPE,
    PROFILE_DOC_URL,
    PROFILE_FIELDS,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER, LABEL_UNIT };
enum {
    MAPPING_ID = 1,
    MAPPING_START,
    MAPPING_LIMIT,
    MAPPING_OFFSET,
    MAPPING_FILE,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_START_LINE };
/* Ours, and unknown to other readers: the location's outermost line is itself inlined. */
enum { LOCATION_INLINED = 1000 };

/* Works out what the fields do not say, once the samples are read: families, events, notes.
 * `types_first` says that the file starts with a sample type. */
void pdb_pprof_interpret(struct pdb_read *read, const struct pdb_strs *comments, bool types_first);
/* Whether one of Go's contention profiles is the block profile, by its stacks. */
bool pdb_pprof_is_block(const struct pdb_profile *profile);
/* The type to show where the file names none. */
size_t pdb_pprof_default_column(const struct pdb_profile *profile);
/* Cuts the stacks short by the file's two patterns. Either may be empty. */
enum pdb_status pdb_pprof_prune(struct pdb_read *read, struct pdb_str drop_frames,
                                struct pdb_str keep_frames, struct pdb_error *err);

/* What a profile holds and pprof has no field for travels in comments that start "#profdb ". */
struct pdb_strs pdb_pprof_comments(struct pdb_arena *arena, const struct pdb_profile *profile);
/* Takes those back, over what was inferred. False if there were none. */
bool pdb_pprof_apply_comments(struct pdb_read *read, const struct pdb_strs *comments);

/* A column's increases are written as one more sample type, with this before its name. */
#define PDB_PPROF_INCREASE "profdb_increase_"

#endif
