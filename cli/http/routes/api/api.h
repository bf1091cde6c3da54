/* cli/http/routes/api/api.h: our own routes; docs/openapi.yaml describes them. */
#ifndef PDB_HTTP_ROUTES_API_API_H
#define PDB_HTTP_ROUTES_API_API_H

#include "cli/http/server/request.h"

http_handler api_query, api_complete;    /* query.c */
http_handler api_parse;                  /* parse.c */
http_handler api_ingest;                 /* ingest.c */
http_handler api_symbols;                /* symbols.c */
http_handler api_page, api_ready;        /* page.c */
http_handler api_metrics, api_targets;   /* status.c */
http_handler api_services, api_findings; /* overview.c */
/* client.c */
http_handler api_client_run, api_client_write, api_client_remove, api_client_export,
    api_client_holds, api_client_stats, api_client_symbols, api_client_builds,
    api_client_set_symbols;

#endif
