/* cli/http/routes/pyroscope/labels.h: label names as Pyroscope's clients see them, and as they are
 * stored.
 *
 *     service_name          <->  service
 *     service, id, ...      <->  exported_service, exported_id, ...: names that we reserve
 */
#ifndef PDB_HTTP_ROUTES_PYROSCOPE_LABELS_H
#define PDB_HTTP_ROUTES_PYROSCOPE_LABELS_H

#include "db/model/labels.h"
#include "db/model/profile.h"
#include "pyroscope.pb-c.h"

/* The service_name of a profile that has no service. */
#define PYROSCOPE_NO_SERVICE "unknown_service"

/* __name__ and the other labels that a type gives; NULL ends them. */
extern const char *const pyroscope_type_labels[];

struct pdb_str pyroscope_stored_name(struct pdb_arena *arena, struct pdb_str name);
struct pdb_str pyroscope_shown_name(struct pdb_str stored);
/* False for the sample labels that differ from one sample to the next, such as span_id. Listings
 * leave them out, though a selector can match them. */
bool pyroscope_makes_series(struct pdb_str name);

/* An upload's labels under their stored names, less those that start with "__". */
struct pdb_labels pyroscope_stored_labels(struct pdb_arena *arena, const struct pdb_labels *sent);
/* Does the same to each sample's. Older clients' `profile_id` becomes `span_id` too. */
void pyroscope_rename_sample_labels(struct pdb_arena *arena, struct pdb_profile *profile);

/* As a repeated field of `labels->count` items. */
Wire__LabelPair **pyroscope_label_pairs(struct pdb_arena *arena, const struct pdb_labels *labels);

#endif
