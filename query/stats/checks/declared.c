/* The `declared` and `service` checks: what the profiles' labels say of their own work. */
#include "query/stats/checks/checks.h"

#include "db/base/hash.h"

enum { VALUES_SHOWN = 4 };

/* The sorted values of a label. `*always` says whether every profile has it. */
static struct pdb_strs values_of(struct pdb_arena *arena, const struct pdb_replicates *replicates,
                                 size_t side, struct pdb_str name, bool *always)
{
    struct pdb_intern values = {0};
    *always = true;
    for (size_t i = 0; i < replicates->portions.count; i++) {
        if (replicates->portions.at[i].side != side)
            continue;
        struct pdb_str value = pdb_labels_get(replicates->portions.at[i].labels, name);
        if (value.len)
            pdb_intern(arena, &values, value);
        *always &= value.len > 0;
    }
    pdb_strs_sort_unique(&values.keys);
    return values.keys;
}

static void put_values(struct pdb_buf *buf, const struct pdb_strs *values)
{
    for (size_t i = 0; i < PDB_MIN(values->count, VALUES_SHOWN); i++)
        pdb_buf_printf(buf, "%s\"%.*s\"", i ? ", " : "", PDB_FMT(values->at[i]));
    if (values->count > VALUES_SHOWN)
        pdb_buf_printf(buf, " and %zu more", values->count - VALUES_SHOWN);
}

static void put_difference(struct pdb_buf *buf, struct pdb_str name, const struct pdb_strs *values)
{
    pdb_buf_printf(buf, "%s%.*s is ", buf->len ? "; " : "", PDB_FMT(name));
    put_values(buf, &values[PDB_BASELINE]);
    pdb_buf_text(buf, " on the baseline and ");
    put_values(buf, &values[PDB_NEW]);
    pdb_buf_text(buf, " on the new side");
}

static struct pdb_strs workload_labels(struct pdb_arena *arena,
                                       const struct pdb_replicates *replicates)
{
    struct pdb_intern names = {0};
    for (size_t i = 0; i < replicates->portions.count; i++) {
        const struct pdb_labels *labels = replicates->portions.at[i].labels;
        for (size_t at = 0; at < labels->count; at++)
            if (pdb_str_starts(labels->at[at].name, "workload."))
                pdb_intern(arena, &names, labels->at[at].name);
    }
    pdb_strs_sort_unique(&names.keys);
    return names.keys;
}

static struct pdb_check fail_unless(bool force, struct pdb_str detail, const char *fix)
{
    if (force)
        return (struct pdb_check){.status = PDB_CHECK_WAIVED, detail};
    return (struct pdb_check){.status = PDB_CHECK_FAIL, detail, pdb_str_of(fix), PDB_STR("force")};
}

struct pdb_check pdb_check_declared(struct pdb_arena *arena,
                                    const struct pdb_replicates *replicates, bool force,
                                    bool *equal_work)
{
    struct pdb_strs names = workload_labels(arena, replicates);
    struct pdb_buf different = {.arena = arena}, one_sided = {.arena = arena};
    *equal_work = false;
    for (size_t i = 0; i < names.count; i++) {
        struct pdb_strs values[PDB_SIDES];
        bool always[PDB_SIDES];
        for (size_t s = 0; s < PDB_SIDES; s++)
            values[s] = values_of(arena, replicates, s, names.at[i], &always[s]);
        if (!values[PDB_BASELINE].count || !values[PDB_NEW].count)
            pdb_buf_printf(&one_sided, "%sonly the %s declares %.*s", one_sided.len ? "; " : "",
                           values[PDB_NEW].count ? "new side" : "baseline", PDB_FMT(names.at[i]));
        else if (!pdb_strs_equal(&values[PDB_BASELINE], &values[PDB_NEW]))
            put_difference(&different, names.at[i], values);
        else if (pdb_str_is(names.at[i], "workload.hash"))
            *equal_work =
                values[PDB_BASELINE].count == 1 && always[PDB_BASELINE] && always[PDB_NEW];
    }
    *equal_work &= different.len == 0;
    if (different.len)
        return fail_unless(
            force, pdb_format(arena, "The sides declare different workloads: %s.", different.ptr),
            "Capture both sides under one workload, or compare them anyway with `| force`.");
    if (one_sided.len)
        return (struct pdb_check){
            .status = PDB_CHECK_WARN,
            pdb_format(arena, "The workloads may differ: %s.", one_sided.ptr),
            PDB_STR("Give both sides the same `workload.*` labels when you ingest them.")};
    return pdb_check_of(
        arena, PDB_CHECK_OK, "%s",
        *equal_work ? "Every profile has the same workload.hash, so the work is known to be equal."
        : names.count ? "Both sides declare the same workload."
                      : "Neither side declares a workload.");
}

struct pdb_check pdb_check_service(struct pdb_arena *arena, const struct pdb_replicates *replicates,
                                   bool force)
{
    struct pdb_strs values[PDB_SIDES];
    struct pdb_buf text = {.arena = arena};
    bool always;
    for (size_t s = 0; s < PDB_SIDES; s++)
        values[s] = values_of(arena, replicates, s, PDB_STR("service"), &always);
    if (!values[PDB_BASELINE].count && !values[PDB_NEW].count)
        return pdb_check_of(arena, PDB_CHECK_OK, "Neither side names a service.");
    if (!values[PDB_BASELINE].count || !values[PDB_NEW].count)
        return pdb_check_of(arena, PDB_CHECK_UNKNOWN, "Only the %s names its service.",
                            values[PDB_NEW].count ? "new side" : "baseline");
    if (pdb_strs_equal(&values[PDB_BASELINE], &values[PDB_NEW])) {
        put_values(&text, &values[PDB_BASELINE]);
        return pdb_check_of(arena, PDB_CHECK_OK, "Both sides are %s.", text.ptr);
    }
    put_difference(&text, PDB_STR("The service"), values);
    pdb_buf_text(&text, ", so a difference is no regression.");
    return fail_unless(
        force, pdb_buf_view(&text),
        "Select one service on both sides, or judge them as one program with `| force`.");
}
