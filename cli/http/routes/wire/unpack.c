#include "cli/http/routes/wire/unpack.h"

#include "db/formats/common/unpack.h"

enum { MAX_PARTS = 64 };

enum pdb_status http_decompress(struct pdb_arena *arena, struct pdb_str *bytes, size_t *allowance,
                                struct pdb_error *err)
{
    struct pdb_input *input = pdb_input_of_bytes(arena, *bytes, *allowance);
    PDB_TRY(pdb_decompress(arena, &input, err));
    PDB_TRY(pdb_input_all(input, bytes, err));
    *allowance -= PDB_MIN(bytes->len, *allowance);
    return PDB_OK;
}

/* Takes what precedes `mark`, and the mark, off the front of `*rest`. False if there is no mark. */
static bool take_until(struct pdb_str *rest, struct pdb_str mark, struct pdb_str *before)
{
    const char *found = memmem(rest->ptr, rest->len, mark.ptr, mark.len);
    if (!found)
        return false;
    *before = pdb_str_slice(*rest, 0, (size_t)(found - rest->ptr));
    *rest = pdb_str_slice(*rest, before->len + mark.len, rest->len);
    return true;
}

/* The value of `name` in a header such as `form-data; name="profile"`. */
static struct pdb_str header_parameter(struct pdb_str header, struct pdb_str name)
{
    struct pdb_str value, key;
    while (pdb_str_next(&header, ';', &value)) {
        if (!pdb_str_next(&value, '=', &key) || !http_same_text(pdb_str_trim(key), name))
            continue;
        value = pdb_str_trim(value);
        bool quoted = value.len >= 2 && pdb_str_starts(value, "\"") && pdb_str_ends(value, "\"");
        return quoted ? pdb_str_slice(value, 1, value.len - 1) : value;
    }
    return PDB_STR("");
}

static struct pdb_str part_name(struct pdb_str headers)
{
    struct pdb_str line, name;
    while (pdb_str_next(&headers, '\n', &line))
        if (pdb_str_next(&line, ':', &name) && http_same_text(name, PDB_STR("Content-Disposition")))
            return header_parameter(line, PDB_STR("name"));
    return PDB_STR("");
}

enum pdb_status http_read_parts(const struct http_request *request, struct pdb_labels *parts,
                                struct pdb_error *err)
{
    struct pdb_str boundary =
        header_parameter(http_header(request, "Content-Type"), PDB_STR("boundary"));
    if (boundary.len == 0)
        return pdb_fail(err, PDB_BAD_INPUT, "the multipart Content-Type names no boundary");
    struct pdb_str delimiter = pdb_format(request->work, "\r\n--%.*s", PDB_FMT(boundary));
    struct pdb_str rest = request->body, part, headers;
    /* The first boundary needs no line end before it. */
    if (!take_until(&rest, pdb_str_slice(delimiter, 2, delimiter.len), &part))
        return pdb_fail(err, PDB_BAD_INPUT, "the multipart body lacks its boundary");
    for (size_t number = 1; !pdb_str_starts(rest, "--"); number++) {
        if (number > MAX_PARTS)
            return pdb_fail(err, PDB_BAD_INPUT, "the body has over %d parts", MAX_PARTS);
        if (!take_until(&rest, delimiter, &part) ||
            !take_until(&part, PDB_STR("\r\n\r\n"), &headers))
            return pdb_fail(err, PDB_BAD_INPUT, "part %zu of the body is cut off", number);
        struct pdb_str name = part_name(headers);
        if (pdb_labels_get(parts, name).len > 0)
            return pdb_fail(err, PDB_BAD_INPUT, "the body has two parts named '%.*s'",
                            PDB_FMT(name));
        pdb_labels_set(request->work, parts, name, part);
    }
    return PDB_OK;
}
