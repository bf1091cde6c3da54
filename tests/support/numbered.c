#include "tests/support/numbered.h"

#include <inttypes.h>

#include "db/formats/format.h"
#include "grammar/parse.h"
#include "query/engine.h"
#include "query/whole.h"
#include "tests/support/unit.h"

struct pdb_id store_numbered(struct pdb_store *store, int64_t number, int64_t time)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_origin origin = {.time = time};
    struct pdb_profile profile;
    struct pdb_prepared prepared, *batch = &prepared;
    struct pdb_str text = pdb_format(
        scratch, "main;own%0400" PRId64 " 1\nmain;shared %" PRId64 "\n", number, number - 1);
    pdb_labels_set(scratch, &origin.labels, PDB_STR("run"),
                   pdb_format(scratch, "%" PRId64, number));
    pdb_labels_set(scratch, &origin.labels, PDB_STR("service"),
                   pdb_format(scratch, "s%" PRId64, number % 3));
    assert_ok(pdb_read_memory(scratch, text, &(struct pdb_read_options){0}, &profile, &error));
    assert_ok(pdb_prepare(scratch, &profile, &origin, &prepared, &error));
    assert_ok(pdb_store_write(store, &batch, 1, &error));
    pdb_arena_free(scratch);
    return prepared.id;
}

int64_t verified_total(struct pdb_store *store)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_verified verified;
    struct pdb_script script = {0};
    struct pdb_result result;
    int64_t total = 0;
    assert_ok(store->upkeep->verify(scratch, store, &verified, &error));
    if (verified.damage.count)
        fail_msg("%s", verified.damage.at[0].ptr);
    if (verified.profiles) {
        assert_ok(pdb_parse_script(scratch, &(struct pdb_scope){.arena = scratch},
                                   &(struct pdb_source){.text = PDB_STR("{} | top 1 by total")},
                                   &script, &error));
        assert_ok(pdb_run(scratch, &(struct pdb_engine){store}, script.at, &result, &error));
        total = (int64_t)pdb_cell_number(pdb_result_field(&result, "total"), 0);
    }
    pdb_arena_free(scratch);
    return total;
}

enum pdb_status delete_where(struct pdb_arena *holder, struct pdb_store *store,
                             const char *selector, size_t *removed, struct pdb_error *err)
{
    struct pdb_selector parsed;
    struct pdb_whole whole;
    struct pdb_removed done;
    PDB_TRY(pdb_parse_selector(holder, &(struct pdb_scope){.arena = holder},
                               &(struct pdb_source){.text = pdb_str_of(selector)}, &parsed, err));
    PDB_TRY(pdb_select_whole(holder, store, &parsed, true, &whole, err));
    PDB_TRY(store->ops->remove(holder, store, &whole.subset, true, &done, err));
    *removed = done.profiles;
    return PDB_OK;
}

size_t delete_by_id(struct pdb_store *store, struct pdb_id id)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    const char *selector = pdb_format(scratch, "{id=\"%s\"}", pdb_id_text(scratch, id).ptr).ptr;
    size_t removed = 0;
    assert_ok(delete_where(scratch, store, selector, &removed, &error));
    pdb_arena_free(scratch);
    return removed;
}
