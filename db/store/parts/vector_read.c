#include "db/store/parts/vector.h"

static struct pdb_str read_hex(struct pdb_arena *arena, struct pdb_reader *in)
{
    uint64_t count = pdb_read_varint(in);
    struct pdb_str bytes = pdb_read_bytes(in, count / 2 + count % 2);
    char *digits = pdb_alloc_raw(arena, bytes.len, 2);
    for (size_t i = 0; i < bytes.len; i++) {
        digits[2 * i] = "0123456789abcdef"[(uint8_t)bytes.ptr[i] >> 4];
        digits[2 * i + 1] = "0123456789abcdef"[bytes.ptr[i] & 15];
    }
    return (struct pdb_str){digits, in->failed ? 0 : count};
}

static void read_label(struct pdb_arena *arena, struct pdb_reader *in, struct pdb_head_label *label)
{
    label->name = pdb_read_str(in);
    uint64_t code = pdb_read_varint(in), count = code >> 1;
    in->failed |= count > pdb_reader_left(in);
    label->count = in->failed ? 1 : count + 1;
    label->values = PDB_RAW_ARRAY(arena, struct pdb_str, label->count);
    label->values[0] = PDB_STR("");
    for (size_t i = 1; i < label->count; i++)
        label->values[i] = code & 1 ? read_hex(arena, in) : pdb_read_str(in);
}

static bool read_group(struct pdb_reader *in, struct pdb_head *head, size_t group)
{
    for (size_t label = 0; label < head->label_count; label++) {
        uint64_t value = pdb_read_varint(in);
        if (value >= head->labels[label].count)
            return false;
        head->values[group * head->label_count + label] = (uint32_t)value;
    }
    uint64_t entries = pdb_read_varint(in);
    head->starts[group + 1] = head->starts[group] + entries;
    for (size_t type = 0; type < head->type_count; type++)
        if (__builtin_mul_overflow(pdb_read_signed(in), head->units[type],
                                   &head->totals[group * head->type_count + type]))
            return false;
    return entries <= UINT32_MAX;
}

bool pdb_head_decode(struct pdb_arena *arena, struct pdb_str bytes, struct pdb_head *out)
{
    struct pdb_reader in = pdb_reader_of(bytes);
    out->type_count = pdb_read_count(&in);
    out->units = PDB_RAW_ARRAY(arena, int64_t, out->type_count);
    for (size_t type = 0; type < out->type_count; type++)
        out->units[type] = (int64_t)pdb_read_varint(&in);
    out->label_count = pdb_read_count(&in);
    out->labels = PDB_RAW_ARRAY(arena, struct pdb_head_label, out->label_count);
    for (size_t label = 0; label < out->label_count; label++)
        read_label(arena, &in, &out->labels[label]);
    out->group_count = pdb_read_count(&in);
    if (out->group_count * (out->label_count + out->type_count) > pdb_reader_left(&in))
        return false;
    out->values = PDB_RAW_ARRAY(arena, uint32_t, out->group_count * out->label_count);
    out->totals = PDB_RAW_ARRAY(arena, int64_t, out->group_count * out->type_count);
    out->starts = PDB_RAW_ARRAY(arena, size_t, out->group_count + 1);
    out->starts[0] = 0;
    for (size_t group = 0; group < out->group_count; group++)
        if (!read_group(&in, out, group))
            return false;
    return !in.failed;
}

uint32_t pdb_head_find(const struct pdb_head *head, struct pdb_str name)
{
    for (uint32_t label = 0; label < head->label_count; label++)
        if (pdb_str_equal(head->labels[label].name, name))
            return label;
    return PDB_NONE;
}

struct pdb_str pdb_head_value(const struct pdb_head *head, size_t group, uint32_t label)
{
    if (label == PDB_NONE)
        return PDB_STR("");
    return head->labels[label].values[head->values[group * head->label_count + label]];
}

struct pdb_labels pdb_head_labels(struct pdb_arena *arena, const struct pdb_head *head,
                                  size_t group)
{
    struct pdb_labels labels = {0};
    for (uint32_t label = 0; label < head->label_count; label++)
        pdb_labels_set(arena, &labels, head->labels[label].name,
                       pdb_head_value(head, group, label));
    return labels;
}

bool pdb_vector_open(const struct pdb_head *head, struct pdb_str body, size_t type,
                     struct pdb_sparse *out)
{
    struct pdb_reader in = pdb_reader_of(body);
    uint64_t run = 0;
    *out = (struct pdb_sparse){.count = head->starts[head->group_count]};
    for (size_t i = 0; i < head->type_count; i++) {
        uint64_t its_run = pdb_read_varint(&in);
        if (i == type) {
            out->multiplier = head->units[type];
            out->zigzag = its_run & 1;
            run = its_run >> 1;
        }
    }
    if (type >= head->type_count || !pdb_packed_open(pdb_read_str(&in), out->count, &out->steps))
        return false;
    out->values = out->steps; /* any run will do for a type that is all zeros */
    if (!out->multiplier)
        return !in.failed;
    for (; run > 0 && !in.failed; run--)
        pdb_read_str(&in);
    return pdb_packed_open(pdb_read_str(&in), out->count, &out->values) && !in.failed;
}

uint32_t *pdb_vector_nodes(struct pdb_arena *arena, const struct pdb_head *head,
                           struct pdb_str body, size_t bound)
{
    struct pdb_sparse rest;
    if (!pdb_vector_open(head, body, 0, &rest))
        return NULL;
    uint32_t *nodes = PDB_RAW_ARRAY(arena, uint32_t, rest.count + 1);
    int64_t *values = PDB_RAW_ARRAY(arena, int64_t, rest.count);
    for (size_t group = 0; group < head->group_count; group++) {
        size_t first = head->starts[group];
        struct pdb_sparse entries = pdb_sparse_split(&rest, head->starts[group + 1] - first);
        if (!pdb_sparse_is_below(&entries, bound))
            return NULL;
        pdb_sparse_unpack(&entries, nodes + first, values);
    }
    return nodes;
}

bool pdb_vector_variants(const struct pdb_head *head, struct pdb_str body, uint64_t *out)
{
    struct pdb_reader in = pdb_reader_of(body);
    size_t count = head->starts[head->group_count];
    struct pdb_str last = {0};
    struct pdb_packed run;
    for (size_t type = 0; type < head->type_count; type++)
        pdb_read_varint(&in);
    while (pdb_reader_left(&in) && !in.failed)
        last = pdb_read_str(&in);
    if (in.failed || (last.len && !pdb_packed_open(last, count, &run)))
        return false;
    if (last.len)
        pdb_unpack(&run, pdb_packed_blocks(count), 1, out);
    else
        memset(out, 0, count * sizeof *out);
    return true;
}

bool pdb_head_keeps(const struct pdb_head *head, const struct pdb_strs *labels)
{
    for (size_t label = 0; label < head->label_count; label++)
        if (head->labels[label].count == 1 &&
            (!labels || pdb_strs_has(labels, head->labels[label].name)))
            return false;
    return true;
}
