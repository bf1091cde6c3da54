/* db/formats/otlp/schema.h: the messages, as far as they are read. A request is checked against
 * them once, or made from JSON by them, so what reads it afterwards meets nothing malformed. */
#ifndef PDB_FORMATS_OTLP_SCHEMA_H
#define PDB_FORMATS_OTLP_SCHEMA_H

#include "db/formats/pprof/protobuf.h"

enum { OTLP_RESOURCES = 1, OTLP_DICTIONARY };
enum { OTLP_RESOURCE = 1, OTLP_SCOPES };
enum { OTLP_RESOURCE_ATTRIBUTES = 1, OTLP_SCOPE_PROFILES };
enum { OTLP_KEY = 1, OTLP_VALUE, OTLP_KEY_INDEX }; /* the dictionary's keys are all indexes, as 1 */
enum { OTLP_TEXT = 1, OTLP_BOOL, OTLP_INTEGER, OTLP_DOUBLE, OTLP_TEXT_INDEX = 8 };
enum {
    OTLP_MAPPINGS = 1,
    OTLP_LOCATIONS,
    OTLP_FUNCTIONS,
    OTLP_LINKS,
    OTLP_STRINGS,
    OTLP_ATTRIBUTES,
    OTLP_STACKS,
};
enum {
    OTLP_SAMPLE_TYPE = 1,
    OTLP_SAMPLES,
    OTLP_TIME,
    OTLP_DURATION,
    OTLP_PERIOD_TYPE,
    OTLP_PERIOD,
    OTLP_PROFILE_ID,
    OTLP_DROPPED,
    OTLP_PROFILE_ATTRIBUTES = 11,
    OTLP_FIELDS = 13, /* of any message */
};
enum { OTLP_TYPE = 1, OTLP_UNIT };
enum { OTLP_STACK = 1, OTLP_SAMPLE_ATTRIBUTES, OTLP_LINK, OTLP_VALUES, OTLP_TIMESTAMPS };
enum { OTLP_STACK_LOCATIONS = 1 };
enum { OTLP_MAPPING = 1, OTLP_ADDRESS, OTLP_LINES };
enum { OTLP_FUNCTION = 1, OTLP_LINE };
enum { OTLP_NAME = 1, OTLP_SYSTEM_NAME, OTLP_FILE, OTLP_START_LINE };
enum { OTLP_START = 1, OTLP_LIMIT, OTLP_OFFSET, OTLP_MODULE, OTLP_MAPPING_ATTRIBUTES };
enum { OTLP_TRACE_ID = 1, OTLP_SPAN_ID };

enum otlp_kind {
    OTLP_IS_VARINT,
    OTLP_IS_FIXED,
    OTLP_IS_BOOL,
    OTLP_IS_DOUBLE,
    OTLP_IS_TEXT,
    OTLP_IS_ID, /* bytes, which are hex in JSON */
    OTLP_IS_MESSAGE,
    OTLP_IS_RETIRED, /* only an older protocol has this number, or this name */
};

/* A message is a list of these, which ends with one that has no name. None contains its own kind.
 */
struct otlp_field {
    const char *name; /* as in the .proto file */
    unsigned number;
    enum otlp_kind kind;
    bool repeated;
    const struct otlp_field *message;
};

extern const struct otlp_field otlp_request[];

enum pdb_status otlp_check(struct pdb_str request, struct pdb_error *err);
/* The refusal of an older layout, with what shows it. */
enum pdb_status otlp_too_old(struct pdb_error *err, const char *sign);

#endif
