#include "cli/http/routes/pyroscope/tenants.h"

/* Pyroscope's name for the tenant of those who send no header. */
#define NO_TENANT "anonymous"

struct pdb_strs pyroscope_tenants(const struct http_request *request)
{
    struct pdb_strs tenants = {0};
    struct pdb_str rest = http_header(request, "X-Scope-OrgID"), name;
    while (rest.len > 0 && pdb_str_next(&rest, '|', &name))
        PDB_PUSH(request->work, tenants, pdb_str_is(name, NO_TENANT) ? PDB_STR("") : name);
    return tenants;
}

enum pdb_status pyroscope_label_tenant(const struct http_request *request,
                                       struct pdb_labels *labels, struct pdb_error *err)
{
    struct pdb_strs tenants = pyroscope_tenants(request);
    if (tenants.count > 1)
        return pdb_fail(err, PDB_BAD_QUERY, "in a write, X-Scope-OrgID must name one tenant");
    if (tenants.count == 1)
        pdb_labels_set(request->work, labels, PDB_STR(PYROSCOPE_TENANT), tenants.at[0]);
    return PDB_OK;
}

void pyroscope_select_tenants(const struct http_request *request, struct pdb_selector *selector)
{
    struct pdb_strs tenants = pyroscope_tenants(request);
    struct pdb_matcher matcher = {.label = PDB_STR(PYROSCOPE_TENANT)};
    for (size_t i = 0; i < tenants.count; i++)
        PDB_PUSH(request->work, matcher.patterns, (struct pdb_pattern){.text = tenants.at[i]});
    if (tenants.count > 0)
        PDB_PUSH(request->work, selector->matchers, matcher);
}
