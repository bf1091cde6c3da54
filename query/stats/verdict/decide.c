#include "query/stats/verdict/decide.h"

/* The first rule that applies. docs/statistics.md has the same table. */
struct pdb_decision pdb_decide(const struct pdb_evidence *evidence)
{
    const struct pdb_evidence e = *evidence;
    bool promise = e.most < e.detectable && !e.shares_profiles && !e.fixed_time && !e.late_rise;
    bool total_rose = (e.total > 0 || e.rest_rose) && !e.total_aside;
    /* clang-format off */
    const struct {
        bool applies;
        struct pdb_decision decision;
    } rules[] = {
        {e.other_service,                        {PDB_VERDICT_COMPARISON,   PDB_BY_SERVICE}},
        {e.other_workload,                       {PDB_VERDICT_MISMATCH,     PDB_BY_WORKLOAD}},
        {e.other_mix,                            {PDB_VERDICT_MISMATCH,     PDB_BY_MIX}},
        {e.obstacle != PDB_NO_OBSTACLE,          {PDB_VERDICT_INCONCLUSIVE, PDB_BY_OBSTACLE}},
        {e.work_known && e.total > 0,            {PDB_VERDICT_REGRESSED,    PDB_BY_TOTAL}},
        {e.work_known && e.total < 0 && promise, {PDB_VERDICT_IMPROVED,     PDB_BY_TOTAL}},
        {e.other_load,                           {PDB_VERDICT_MISMATCH,     PDB_BY_LOAD}},
        {e.net > 0 && !(e.work_known && e.total < 0),
                                                 {PDB_VERDICT_REGRESSED,    PDB_BY_FUNCTIONS}},
        {e.fixed_time,                           {PDB_VERDICT_INCONCLUSIVE, PDB_BY_FIXED_TIME}},
        {e.late_rise,                            {PDB_VERDICT_INCONCLUSIVE, PDB_BY_LATE_RISE}},
        {total_rose && !promise,                 {PDB_VERDICT_MISMATCH,     PDB_BY_UNEXPLAINED_RISE}},
        {e.shares_profiles,                      {PDB_VERDICT_INCONCLUSIVE, PDB_BY_SHARED_PROFILES}},
        {!promise,                               {PDB_VERDICT_INCONCLUSIVE, PDB_BY_DOUBT}},
        {e.net < 0 && !total_rose,               {PDB_VERDICT_IMPROVED,     PDB_BY_FUNCTIONS}},
        {e.found,                                {PDB_VERDICT_MIXED,        PDB_BY_FUNCTIONS}},
        {true,                                   {PDB_VERDICT_UNCHANGED,    PDB_BY_PROMISE}},
    };
    /* clang-format on */
    size_t rule = 0;
    while (!rules[rule].applies)
        rule++;
    return rules[rule].decision;
}
