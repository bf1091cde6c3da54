/* The stack stages. They work on nodes and frames, and leave the samples where they are. */
#include "db/base/bytes.h"
#include "query/tree/invert.h"

/* Limits on `rename`, since each stage can double a name. */
enum { LONGEST_NAME = 64 << 10, NAMES_GROWTH = 4, NAMES_ALLOWANCE = 16 << 20 };

/* A pattern may match either name. They are the same under `frames function`. */
struct named_frame {
    uint32_t function, shown; /* in `names` */
    bool hidden;
};

struct stacks {
    struct pdb_arena *arena;
    const struct pdb_stored_trees *stored;
    struct pdb_intern names;
    size_t first_bytes;        /* of those, before any stage */
    struct pdb_arena *renamed; /* holds them after a rename */
    struct named_frame *frames;
    struct pdb_calls calls;
    size_t count; /* of the stored trees' nodes */
    uint32_t *at; /* by those: the node that its samples are at now, or PDB_NONE */
    enum pdb_grain grain;
    bool inverted;
    bool distinct; /* no siblings have the same frame */
};

static struct pdb_str shown_name(const struct stacks *stacks, enum pdb_frames frames,
                                 const struct pdb_frame *frame, struct pdb_str function)
{
    struct pdb_buf buf = {.arena = stacks->arena};
    struct pdb_functions *namer = stacks->stored->namer;
    switch (frames) {
    case PDB_FRAMES_FILE:
        return frame->file.len ? pdb_functions_file(namer, frame->file) : PDB_STR("[unknown]");
    case PDB_FRAMES_MODULE:
        return frame->module.len ? pdb_functions_module(namer, frame->module)
                                 : PDB_STR("[unknown]");
    case PDB_FRAMES_LINE:
        pdb_buf_str(&buf, function);
        if (frame->file.len) {
            pdb_buf_char(&buf, ' ');
            pdb_buf_str(&buf, pdb_functions_file(namer, frame->file));
        }
        if (frame->line)
            pdb_buf_printf(&buf, ":%d", frame->line);
        return pdb_buf_view(&buf);
    default:
        return function;
    }
}

static void begin(struct stacks *stacks, const struct pdb_staging *staging)
{
    const struct pdb_stored_trees *stored = stacks->stored;
    enum pdb_frames frames = staging->statement->settings.frames;
    for (size_t i = 0; i < stored->names.keys.count; i++) /* the ids stay the same */
        pdb_intern(stacks->arena, &stacks->names, stored->names.keys.at[i]);
    stacks->frames = PDB_ARRAY(stacks->arena, struct named_frame, stored->frames.count);
    for (size_t i = 0; i < stored->frames.count; i++) {
        struct named_frame *frame = &stacks->frames[i];
        frame->function = frame->shown = stored->functions.at[i];
        if (frames != PDB_FRAMES_FUNCTION)
            frame->shown = pdb_intern(stacks->arena, &stacks->names,
                                      shown_name(stacks, frames, &stored->frames.at[i],
                                                 stored->names.keys.at[frame->function]));
    }
    for (size_t i = 0; i < stacks->names.keys.count; i++)
        stacks->first_bytes += stacks->names.keys.at[i].len;
    stacks->calls = stored->calls;
    stacks->count = PDB_MAX(stored->calls.parent.count, 1);
    stacks->at = PDB_RAW_ARRAY(stored->arena, uint32_t, stacks->count);
    for (uint32_t node = 0; node < stacks->count; node++)
        stacks->at[node] = !staging->sampled || staging->sampled[node] ? node : PDB_NONE;
}

/* By frame: whether it is still there, and matches. */
static enum pdb_status match_frames(const struct stacks *stacks, struct pdb_frame_pattern *pattern,
                                    const struct pdb_stop *stop, bool **out, struct pdb_error *err)
{
    const struct pdb_strs *names = &stacks->names.keys;
    bool *seen = PDB_ARRAY(stacks->arena, bool, names->count);
    bool *matched = PDB_ARRAY(stacks->arena, bool, names->count);
    *out = PDB_ARRAY(stacks->arena, bool, stacks->stored->frames.count);
    for (size_t i = 0; i < stacks->stored->frames.count; i++) {
        struct named_frame frame = stacks->frames[i];
        const uint32_t ids[] = {frame.function, frame.shown};
        for (size_t j = 0; j < PDB_COUNT(ids) && !frame.hidden; j++) {
            if (!seen[ids[j]]) {
                PDB_TRY(pdb_stop_check(stop, err));
                PDB_TRY(pdb_frame_pattern_match(pattern, names->at[ids[j]], &matched[ids[j]], err));
            }
            seen[ids[j]] = true;
            (*out)[i] |= matched[ids[j]];
        }
    }
    return PDB_OK;
}

/* By node: whether its stack has a matching frame. */
static bool *match_stacks(const struct stacks *stacks, const bool *frames)
{
    const struct pdb_calls *calls = &stacks->calls;
    bool *matched = PDB_ARRAY(stacks->arena, bool, calls->parent.count + 1);
    for (size_t node = 1; node < calls->parent.count; node++)
        matched[node] = matched[calls->parent.at[node]] || frames[calls->frame.at[node]];
    return matched;
}

static void keep_stacks(struct stacks *stacks, const bool *matched, bool wanted)
{
    for (size_t i = 0; i < stacks->count; i++)
        if (stacks->at[i] != PDB_NONE && matched[stacks->at[i]] != wanted)
            stacks->at[i] = PDB_NONE;
}

static void cut_callers(struct stacks *stacks, const bool *matched)
{
    size_t count = stacks->calls.parent.count;
    uint32_t *parent = pdb_copy(stacks->arena, stacks->calls.parent.at, count, sizeof *parent);
    for (size_t node = 1; node < count; node++)
        if (matched[node] && !matched[parent[node]])
            parent[node] = 0;
    stacks->calls.parent.at = parent;
    stacks->distinct = false;
}

static struct pdb_frame final_frame(const struct stacks *stacks, size_t index)
{
    enum pdb_grain grain = stacks->grain;
    struct named_frame named = stacks->frames[index];
    struct pdb_frame frame = stacks->stored->frames.at[index];
    struct pdb_str function = stacks->names.keys.at[named.function];
    if (grain == PDB_GRAIN_SHOWN)
        return (struct pdb_frame){.name = stacks->names.keys.at[named.shown]};
    if (grain == PDB_GRAIN_CALLS)
        return (struct pdb_frame){function, stacks->names.keys.at[named.shown]};
    if (grain == PDB_GRAIN_LINES)
        return (struct pdb_frame){function, frame.file, .line = frame.line,
                                  .start_line = frame.start_line};
    if (!pdb_str_equal(function,
                       stacks->stored->names.keys.at[stacks->stored->functions.at[index]]))
        frame.name = function;
    frame.inlined &= !stacks->inverted;
    return frame;
}

static void put_frame(struct pdb_buf *buf, const struct pdb_frame *frame)
{
    pdb_put_str(buf, frame->name);
    pdb_put_str(buf, frame->file);
    pdb_put_str(buf, frame->module);
    pdb_put_varint(buf, frame->address);
    pdb_put_str(buf, frame->build_id);
    pdb_put_varint(buf, frame->offset);
    pdb_put_varint(buf, frame->mapping_offset);
    pdb_put_signed(buf, frame->line);
    pdb_put_signed(buf, frame->start_line);
    pdb_put_varint(buf, frame->inlined);
}

/* Moves the samples to the nodes of a folding. */
static void follow(struct stacks *stacks, const uint32_t *nodes)
{
    for (size_t i = 0; i < stacks->count; i++)
        if (stacks->at[i] != PDB_NONE)
            stacks->at[i] = nodes[stacks->at[i]];
}

/* Merges the stacks that neither a stage nor the view could tell apart, and takes out what is
 * hidden. Each stored tree has frames of its own, and would be inverted apart. */
static void merge_twins(struct stacks *stacks)
{
    const struct pdb_stored_trees *stored = stacks->stored;
    uint32_t *twins = PDB_RAW_ARRAY(stacks->arena, uint32_t, stored->frames.count);
    PDB_VEC(uint32_t) first = {0}; /* by key */
    struct pdb_intern keys = {0};
    struct pdb_buf key = {.arena = stacks->arena};
    for (uint32_t i = 0; i < stored->frames.count; i++) {
        struct pdb_frame frame =
            stacks->grain == PDB_GRAIN_RAW ? stored->frames.at[i] : final_frame(stacks, i);
        twins[i] = PDB_NONE;
        if (stacks->frames[i].hidden)
            continue;
        key.len = 0;
        put_frame(&key, &frame);
        pdb_put_varint(&key, stacks->frames[i].function);
        pdb_put_varint(&key, stacks->frames[i].shown);
        uint32_t id = pdb_intern(stacks->arena, &keys, pdb_buf_view(&key));
        if (id == first.count)
            PDB_PUSH(stacks->arena, first, i);
        twins[i] = first.at[id];
    }
    struct pdb_folding folding = pdb_fold(stacks->arena, &stacks->calls, twins);
    stacks->calls = (struct pdb_calls){{folding.tree.parent, folding.tree.count},
                                       {folding.tree.function, folding.tree.count}};
    follow(stacks, folding.nodes);
}

static void invert(struct stacks *stacks)
{
    merge_twins(stacks);
    size_t count = stacks->calls.parent.count;
    float *weights = PDB_RAW_ARRAY(stacks->arena, float, count);
    for (size_t node = 0; node < count; node++)
        weights[node] = -1;
    for (size_t i = 0; i < stacks->count; i++)
        if (stacks->at[i] != PDB_NONE)
            weights[stacks->at[i]] = 0;
    struct pdb_inversion inversion =
        pdb_invert(stacks->arena, &stacks->calls, stacks->stored->frames.count, weights, 0);
    follow(stacks, inversion.nodes);
    stacks->calls = inversion.calls;
    stacks->distinct = true;
    stacks->inverted = !stacks->inverted;
}

struct renaming {
    struct pdb_frame_pattern *pattern;
    struct pdb_str replacement;
    struct pdb_arena *arena;
    struct pdb_intern names;
    size_t bytes;  /* of those */
    uint32_t *ids; /* by old id, plus 1 */
    struct pdb_buf name;
};

static enum pdb_status rename_one(const struct stacks *stacks, struct renaming *renaming,
                                  uint32_t *id, struct pdb_error *err)
{
    struct pdb_str old = stacks->names.keys.at[*id];
    struct pdb_buf *name = &renaming->name;
    if (!renaming->ids[*id]) {
        struct pdb_limit limit = {PDB_MAX(LONGEST_NAME, old.len),
                                  "`rename` would pass the limit of 64 KiB on a name"};
        name->len = 0;
        name->limit = &limit;
        PDB_TRY(
            pdb_frame_pattern_replace(renaming->pattern, old, renaming->replacement, name, err));
        name->limit = NULL;
        if (name->len > limit.bytes)
            return pdb_fail(err, PDB_LIMIT, "%s", limit.message);
        renaming->bytes += name->len;
        renaming->ids[*id] = pdb_intern(renaming->arena, &renaming->names, pdb_buf_view(name)) + 1;
    }
    *id = renaming->ids[*id] - 1;
    if (renaming->bytes + renaming->pattern->growth >
        NAMES_GROWTH * stacks->first_bytes + NAMES_ALLOWANCE)
        return pdb_fail(err, PDB_LIMIT,
                        "`rename` would pass the limit on all names together: %d times their "
                        "first size, and %d MiB more",
                        NAMES_GROWTH, NAMES_ALLOWANCE >> 20);
    return PDB_OK;
}

/* The new names get a table of their own, so that a run of stages keeps none of the old. */
static enum pdb_status rename_frames(struct stacks *stacks, struct pdb_frame_pattern *pattern,
                                     struct pdb_str replacement, struct pdb_error *err)
{
    struct pdb_arena *arena = pdb_arena_child(stacks->arena);
    struct renaming renaming = {pattern, replacement, arena, .name.arena = arena};
    renaming.ids = PDB_ARRAY(arena, uint32_t, stacks->names.keys.count);
    for (size_t i = 0; i < stacks->stored->frames.count; i++) {
        PDB_TRY(rename_one(stacks, &renaming, &stacks->frames[i].function, err));
        PDB_TRY(rename_one(stacks, &renaming, &stacks->frames[i].shown, err));
    }
    pattern->growth += renaming.bytes - PDB_MIN(renaming.bytes, NAMES_GROWTH * stacks->first_bytes);
    pdb_arena_free(stacks->renamed);
    stacks->renamed = arena;
    stacks->names = renaming.names;
    return PDB_OK;
}

static enum pdb_status apply(struct stacks *stacks, const struct pdb_stage *stage,
                             struct pdb_frame_pattern *pattern, const struct pdb_stop *stop,
                             struct pdb_error *err)
{
    bool *frames;
    if (stage->kind == PDB_STAGE_INVERT) {
        invert(stacks);
        return pdb_stop_check(stop, err);
    }
    if (stage->kind == PDB_STAGE_RENAME)
        return rename_frames(stacks, pattern, stage->replacement, err);
    PDB_TRY(match_frames(stacks, pattern, stop, &frames, err));
    if (stage->kind == PDB_STAGE_HIDE) {
        for (size_t i = 0; i < stacks->stored->frames.count; i++)
            stacks->frames[i].hidden |= frames[i];
        return PDB_OK;
    }
    const bool *matched = match_stacks(stacks, frames);
    keep_stacks(stacks, matched, stage->kind != PDB_STAGE_IGNORE);
    if (stage->kind == PDB_STAGE_ROOT)
        cut_callers(stacks, matched);
    return PDB_OK;
}

/* Whether each frame in use has a function, and one of its own. */
static bool are_one_to_one(const struct stacks *stacks, const uint32_t *functions, size_t count)
{
    uint32_t *owners = PDB_ARRAY(stacks->arena, uint32_t, count); /* a frame, plus 1 */
    for (size_t node = 1; node < stacks->calls.frame.count; node++) {
        uint32_t frame = stacks->calls.frame.at[node], function = functions[frame];
        if (function == PDB_NONE || (owners[function] && owners[function] != frame + 1))
            return false;
        owners[function] = frame + 1;
    }
    return true;
}

static struct pdb_folding fold(struct stacks *stacks)
{
    struct pdb_arena *arena = stacks->stored->arena;
    uint32_t *functions = PDB_RAW_ARRAY(stacks->arena, uint32_t, stacks->stored->frames.count);
    PDB_VEC(struct pdb_frame) frames = {0};
    struct pdb_intern keys = {0};
    struct pdb_buf key = {.arena = stacks->arena};
    for (size_t i = 0; i < stacks->stored->frames.count; i++) {
        struct pdb_frame frame = final_frame(stacks, i);
        key.len = 0;
        put_frame(&key, &frame);
        /* Not sooner, so that a stage can still select by it. */
        bool marker = stacks->grain != PDB_GRAIN_RAW &&
                      pdb_stored_trees_hides(stacks->stored, stacks->frames[i].function);
        functions[i] = stacks->frames[i].hidden || marker
                           ? PDB_NONE
                           : pdb_intern(stacks->arena, &keys, pdb_buf_view(&key));
        if (functions[i] == frames.count) {
            frame.name = pdb_str_copy(arena, frame.name);
            if (stacks->grain == PDB_GRAIN_CALLS)
                frame.file = pdb_str_copy(arena, frame.file);
            PDB_PUSH(arena, frames, frame);
        }
    }
    struct pdb_folding folding = stacks->distinct && are_one_to_one(stacks, functions, frames.count)
                                     ? pdb_fold_distinct(arena, &stacks->calls, functions)
                                     : pdb_fold(arena, &stacks->calls, functions);
    folding.tree.functions = frames.count;
    folding.tree.frames = frames.at;
    follow(stacks, folding.nodes);
    pdb_resize(arena, folding.nodes, PDB_MAX(stacks->calls.parent.count, 1), 0,
               sizeof *folding.nodes);
    folding.nodes = stacks->at;
    return folding;
}

size_t pdb_inversions(const struct pdb_statement *statement)
{
    size_t count = 0;
    for (size_t i = 0; i < statement->stages.count; i++)
        count += statement->stages.at[i].kind == PDB_STAGE_INVERT;
    return count;
}

enum pdb_status pdb_fold_staged(struct pdb_stored_trees *stored, const struct pdb_staging *staging,
                                enum pdb_grain grain, struct pdb_folding *out,
                                struct pdb_error *err)
{
    struct stacks stacks = {
        .arena = pdb_arena_child(stored->arena), .stored = stored, .grain = grain};
    const struct pdb_statement *statement = staging->statement;
    begin(&stacks, staging);
    for (size_t i = 0; i < statement->stages.count; i++)
        if (!staging->upright || statement->stages.at[i].kind != PDB_STAGE_INVERT)
            PDB_TRY(apply(&stacks, &statement->stages.at[i], &staging->patterns[i], staging->stop,
                          err));
    *out = fold(&stacks);
    pdb_arena_free(stacks.arena);
    return PDB_OK;
}
