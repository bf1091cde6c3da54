/* cli/http/routes/pyroscope/pyroscope.h: Pyroscope's routes. They keep its meanings, and translate
 * to and from our store and engine; docs/pyroscope.md lists where they depart. */
#ifndef PDB_HTTP_ROUTES_PYROSCOPE_PYROSCOPE_H
#define PDB_HTTP_ROUTES_PYROSCOPE_PYROSCOPE_H

#include "cli/http/server/request.h"

http_handler pyroscope_ingest; /* ingest.c */
http_handler pyroscope_push;   /* push.c */

/* listings.c */
http_handler pyroscope_profile_types, pyroscope_label_names, pyroscope_label_values,
    pyroscope_label_sets, pyroscope_stats;
/* series.c */
http_handler pyroscope_select_series;
/* stacks.c */
http_handler pyroscope_stacktraces, pyroscope_span_profile, pyroscope_profile, pyroscope_diff;
/* render.c */
http_handler pyroscope_render, pyroscope_render_diff;

/* settings.c */
struct pyroscope_settings *pyroscope_settings_new(struct pdb_arena *arena);
http_handler pyroscope_get_settings, pyroscope_set_setting, pyroscope_features, pyroscope_analyze;

#endif
