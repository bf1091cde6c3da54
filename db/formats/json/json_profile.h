/* db/formats/json/json_profile.h: what the readers of JSON formats share. */
#ifndef PDB_FORMATS_JSON_JSON_PROFILE_H
#define PDB_FORMATS_JSON_JSON_PROFILE_H

#include "db/formats/common/reader.h"
#include "db/text/json.h"

/* Whether `text` opens an object with this key at its top level. The text may be cut short. */
bool pdb_json_opens_with_key(struct pdb_str text, const char *key);

/* Parses the whole input into the read's scratch memory. */
enum pdb_status pdb_read_json(struct pdb_read *read, const struct pdb_json **root,
                              struct pdb_error *err);

/* A line or column that the file counts from `first`, counted from 1; 0 if it is unknown. */
int32_t pdb_json_position(const struct pdb_json *value, int first);

/* "(anonymous) cart.js:12:5". The script's folder is left out, as it differs between two checkouts,
 * except under node_modules, where it names the package. */
struct pdb_str pdb_anonymous_name(struct pdb_arena *arena, struct pdb_str url, int32_t line,
                                  int32_t column);

/* The frame of a node of one of V8's call trees; PDB_NONE for the root. */
enum pdb_status pdb_v8_frame(struct pdb_builder *builder, struct pdb_arena *scratch,
                             const struct pdb_json *node, uint32_t *id, struct pdb_error *err);
/* The profile itself, where the inspector's whole answer was saved. */
const struct pdb_json *pdb_v8_unwrap(const struct pdb_json *root);

#endif
