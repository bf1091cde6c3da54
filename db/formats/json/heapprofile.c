/* V8's .heapprofile: a call tree, with an estimate of the bytes that each node still holds. */
#include "db/formats/common/call_tree.h"
#include "db/formats/common/text.h"
#include "db/formats/json/json_profile.h"
#include "db/model/types.h"

struct heapprofile {
    struct pdb_call_tree tree;
    PDB_VEC(const struct pdb_json *) sources; /* for each node */
    uint32_t column;
};

static enum pdb_status add_node(struct heapprofile *file, const struct pdb_json *source,
                                uint32_t parent, struct pdb_error *err)
{
    uint32_t frame, sample;
    int64_t size;
    PDB_TRY(pdb_v8_frame(file->tree.builder, file->tree.scratch, source, &frame, err));
    if (!pdb_json_scaled(pdb_json_get(source, "selfSize"), 0, &size) || size < 0)
        return pdb_fail(err, PDB_BAD_INPUT, "its selfSize is not a number of bytes");
    uint32_t node = pdb_call_tree_add(&file->tree, parent, frame);
    if (size) {
        PDB_TRY(pdb_call_tree_sample(&file->tree, node, &sample, err));
        PDB_TRY(pdb_builder_add(file->tree.builder, sample, file->column, size, err));
    }
    PDB_PUSH(file->tree.scratch, file->sources, source);
    return PDB_OK;
}

/* Breadth first, with the nodes so far as the queue. */
static enum pdb_status read_tree(struct heapprofile *file, const struct pdb_json *head,
                                 struct pdb_error *err)
{
    PDB_TRY(add_node(file, head, PDB_NONE, err));
    for (uint32_t node = 0; node < file->sources.count; node++) {
        const struct pdb_json *children = pdb_json_get(file->sources.at[node], "children");
        for (size_t i = 0; i < pdb_json_length(children); i++)
            PDB_TRY(add_node(file, &children->items[i], node, err));
    }
    return PDB_OK;
}

static enum pdb_status read_heapprofile(struct pdb_read *read, struct pdb_error *err)
{
    struct heapprofile file = {.tree = {read->builder, read->scratch}};
    const struct pdb_json *root;
    PDB_TRY(pdb_read_json(read, &root, err));
    root = pdb_v8_unwrap(root);
    if (!pdb_json_get(root, "head"))
        return pdb_fail(err, PDB_BAD_INPUT, "a heapprofile needs `head`");
    PDB_TRY(pdb_builder_column(read->builder, pdb_type_of(PDB_STR("inuse_space"), PDB_STR("bytes")),
                               &file.column, err));
    read->builder->profile.columns.at[file.column].events =
        (int64_t)pdb_json_length(pdb_json_get(root, "samples"));
    if (read_tree(&file, pdb_json_get(root, "head"), err) != PDB_OK)
        return pdb_error_prefix(err, "node %zu, counted level by level", file.sources.count + 1);
    return PDB_OK;
}

static bool sniff_heapprofile(struct pdb_read *read, struct pdb_str head)
{
    (void)read;
    return pdb_opens_json_object(head) && pdb_str_contains(head, "\"selfSize\"") &&
           pdb_str_contains(head, "\"head\"") && pdb_str_contains(head, "\"functionName\"") &&
           (pdb_json_opens_with_key(head, "head") || pdb_json_opens_with_key(head, "profile") ||
            pdb_json_opens_with_key(head, "result"));
}

const struct pdb_format pdb_format_heapprofile = {"heapprofile", sniff_heapprofile,
                                                  read_heapprofile};
