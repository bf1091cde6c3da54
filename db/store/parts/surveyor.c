#include "db/store/parts/surveyor.h"

enum { NODE_BYTES = 12 }; /* in either store, roughly */

static struct pdb_service_share *find_service(struct pdb_surveyor *surveyor, struct pdb_str name)
{
    uint32_t *slot = pdb_map_slot(surveyor->work, &surveyor->services, pdb_hash(name, 0));
    if (*slot == PDB_NONE) {
        *slot = (uint32_t)surveyor->out->services.count;
        PDB_PUSH(surveyor->arena, surveyor->out->services,
                 (struct pdb_service_share){pdb_str_copy(surveyor->arena, name)});
    }
    return &surveyor->out->services.at[*slot];
}

struct pdb_label_share *pdb_survey_values(struct pdb_surveyor *surveyor, struct pdb_str name,
                                          bool on_samples, const struct pdb_str *values,
                                          size_t count)
{
    uint64_t hash = pdb_hash(name, on_samples);
    uint32_t *slot = pdb_map_slot(surveyor->work, &surveyor->labels, hash);
    if (*slot == PDB_NONE) {
        *slot = (uint32_t)surveyor->out->labels.count;
        PDB_PUSH(surveyor->arena, surveyor->out->labels,
                 (struct pdb_label_share){pdb_str_copy(surveyor->arena, name), on_samples});
    }
    struct pdb_label_share *label = &surveyor->out->labels.at[*slot];
    for (size_t i = 0; i < count; i++)
        label->values += pdb_map_add(surveyor->work, &surveyor->values, pdb_hash(values[i], hash));
    return label;
}

struct pdb_service_share *pdb_survey_series(struct pdb_surveyor *surveyor,
                                            const struct pdb_series *series)
{
    for (size_t i = 0; i < series->labels.count; i++)
        pdb_survey_values(surveyor, series->labels.at[i].name, false, &series->labels.at[i].value,
                          1)
            ->series++;
    for (size_t i = 0; i < series->sample_labels.count; i++)
        pdb_survey_values(surveyor, series->sample_labels.at[i], true, NULL, 0)->series++;
    struct pdb_service_share *service =
        find_service(surveyor, pdb_labels_get(&series->labels, PDB_STR("service")));
    service->series++;
    return service;
}

static int compare_services(const void *a, const void *b, void *unused)
{
    const struct pdb_service_share *x = a, *y = b;
    int order =
        PDB_ORDER(y->sample_bytes + y->nodes * NODE_BYTES, x->sample_bytes + x->nodes * NODE_BYTES);
    (void)unused;
    return order ? order : pdb_str_compare(x->name, y->name);
}

static int compare_labels(const void *a, const void *b, void *unused)
{
    const struct pdb_label_share *x = a, *y = b;
    (void)unused;
    return x->values != y->values ? PDB_ORDER(y->values, x->values)
                                  : pdb_str_compare(x->name, y->name);
}

void pdb_survey_sort(struct pdb_survey *out)
{
    pdb_sort(out->services.at, out->services.count, sizeof *out->services.at, compare_services,
             NULL);
    pdb_sort(out->labels.at, out->labels.count, sizeof *out->labels.at, compare_labels, NULL);
}
