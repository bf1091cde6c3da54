#include "db/formats/perf/stack.h"

#include "db/formats/common/text.h"
#include "db/formats/perf/places.h"

/* Offsets make many texts for one function, so the memory of them is emptied now and then. */
enum { MOST_REMEMBERED_BYTES = 32 << 20 };

/* kernel.perf_event_max_stack, unless it is raised. */
enum { USUAL_MOST_FRAMES = 127 };

struct entry {
    uint64_t address;
    uint32_t frame;  /* as far as its own line tells */
    uint32_t module; /* among `places`, or PDB_NONE */
    bool unnamed;    /* so `frame` still lacks the address */
    bool inlined;    /* marked so */
    bool complete;   /* had a module, or something in its place */
};

struct pdb_perf_stack {
    struct pdb_builder *builder;
    struct pdb_perf_places *places;
    struct pdb_arena *scratch, *memory;
    struct pdb_intern texts;
    PDB_VEC(struct entry) meanings; /* the entries of each text, end to end, */
    PDB_VEC(uint32_t) ends;         /* and where each text's end */
    PDB_VEC(struct entry) entries;
    PDB_VEC(uint32_t) frames;
    bool seen_module;
    size_t finished, at_limit, past_limit; /* samples */
};

struct pdb_perf_stack *pdb_perf_stack_new(struct pdb_read *read)
{
    struct pdb_perf_stack *stack = PDB_NEW(read->scratch, struct pdb_perf_stack);
    stack->builder = read->builder;
    stack->places = read->places;
    stack->scratch = read->scratch;
    stack->memory = pdb_arena_child(read->scratch);
    return stack;
}

bool pdb_perf_stack_add_known(struct pdb_perf_stack *stack, uint64_t address, struct pdb_str text)
{
    uint32_t id = pdb_intern_find(&stack->texts, text);
    if (id == PDB_NONE)
        return false;
    for (size_t i = id ? stack->ends.at[id - 1] : 0; i < stack->ends.at[id]; i++) {
        PDB_PUSH(stack->scratch, stack->entries, stack->meanings.at[i]);
        stack->entries.at[stack->entries.count - 1].address = address;
    }
    return true;
}

/* perf-map-agent writes Java's inlining as "outer->inner". Gives where the innermost starts. In
 * other languages an arrow is part of a name: "operator->", a regular expression. */
static size_t innermost_start(const struct pdb_perf_frame *frame)
{
    struct pdb_str symbol = frame->symbol;
    if (frame->has_module && !pdb_str_ends(frame->module, ".map"))
        return 0;
    size_t at = symbol.len;
    while (at > 2 && memcmp(symbol.ptr + at - 2, "->", 2) != 0)
        at--;
    struct pdb_str inner = pdb_str_slice(symbol, at, symbol.len);
    struct pdb_str outer_end = pdb_str_slice(symbol, at > 10 ? at - 10 : 0, at);
    bool method = pdb_str_contains(inner, "::") || pdb_str_contains(inner, ".");
    bool java = at > 2 && method && !pdb_str_ends(outer_end, "operator->") &&
                !pdb_str_starts(symbol, "RegExp") && !pdb_str_contains(inner, " ");
    return java ? at : 0;
}

enum pdb_status pdb_perf_stack_add(struct pdb_perf_stack *stack, uint64_t address,
                                   struct pdb_str text, struct pdb_error *err)
{
    if (pdb_perf_stack_add_known(stack, address, text))
        return PDB_OK;
    if (pdb_arena_size(stack->memory) > MOST_REMEMBERED_BYTES) {
        pdb_arena_reset(stack->memory);
        stack->texts = (struct pdb_intern){0};
        stack->meanings.count = stack->ends.count = 0;
    }
    struct pdb_perf_frame parsed = pdb_perf_parse_frame(text);
    if (parsed.symbol.len > stack->builder->limits.name)
        return pdb_past_name(stack->builder->limits.name, err);
    stack->seen_module |= parsed.has_module;
    uint32_t module =
        stack->places ? pdb_perf_places_module(stack->places, parsed.module) : PDB_NONE;
    for (size_t start = 1; start;) {
        start = innermost_start(&parsed);
        struct pdb_frame frame = {.name = pdb_str_slice(parsed.symbol, start, parsed.symbol.len),
                                  .module = parsed.module};
        if (stack->places && !frame.name.len && pdb_str_starts(frame.module, "/"))
            frame.build_id = pdb_perf_places_build_id(stack->places, frame.module);
        struct entry entry = {.module = module,
                              .unnamed = !frame.name.len,
                              .inlined = parsed.inlined || start,
                              .complete = parsed.inlined || parsed.has_module};
        PDB_TRY(pdb_builder_frame(stack->builder, frame, &entry.frame, err));
        PDB_PUSH(stack->scratch, stack->meanings, entry);
        parsed.symbol.len = start ? start - strlen("->") : 0;
    }
    pdb_intern(stack->memory, &stack->texts, text);
    PDB_PUSH(stack->scratch, stack->ends, (uint32_t)stack->meanings.count);
    pdb_perf_stack_add_known(stack, address, text);
    return PDB_OK;
}

enum pdb_status pdb_perf_stack_set_source(struct pdb_perf_stack *stack,
                                          struct pdb_perf_source source, struct pdb_error *err)
{
    struct entry *entry = &stack->entries.at[stack->entries.count - 1];
    struct pdb_frame frame = stack->builder->profile.frames.at[entry->frame];
    frame.file = source.file;
    frame.line = source.line;
    entry->inlined |= source.inlined;
    entry->complete = true;
    return pdb_builder_frame(stack->builder, frame, &entry->frame, err);
}

size_t pdb_perf_stack_depth(const struct pdb_perf_stack *stack)
{
    return stack->entries.count;
}

void pdb_perf_stack_clear(struct pdb_perf_stack *stack)
{
    stack->entries.count = 0;
}

bool pdb_perf_stack_ends_short(const struct pdb_perf_stack *stack)
{
    return stack->seen_module && stack->entries.count &&
           !stack->entries.at[stack->entries.count - 1].complete;
}

/* In a call chain perf prints offsets, and a caller's is that of what follows its call. */
static uint64_t offset_of(const struct pdb_perf_stack *stack, const struct entry *entry,
                          uint32_t module, bool lone)
{
    return lone ? pdb_perf_places_offset(stack->places, module, entry->address)
                : entry->address - (entry->address != stack->entries.at[0].address);
}

static enum pdb_status mark_places(struct pdb_perf_stack *stack, bool lone, struct pdb_error *err)
{
    const struct entry *leaf = stack->entries.at;
    uint32_t module = PDB_NONE, level = 0;
    for (size_t i = 0, depth = stack->entries.count; i < depth; i++) {
        const struct entry *entry = &leaf[depth - 1 - i];
        bool inlined = stack->builder->profile.frames.at[stack->frames.at[i]].inlined;
        level = inlined ? level + 1 : 0;
        if (!entry->inlined) /* or perf prints no module, and it is likely the caller's */
            module = entry->module;
        if (module == PDB_NONE || entry->unnamed)
            continue;
        uint64_t offset = offset_of(stack, entry, module, lone);
        PDB_TRY(
            pdb_perf_places_mark(stack->places, module, offset, level, &stack->frames.at[i], err));
    }
    return PDB_OK;
}

enum pdb_status pdb_perf_stack_finish(struct pdb_perf_stack *stack, uint32_t label_set, bool lone,
                                      uint32_t *sample, struct pdb_error *err)
{
    const struct pdb_profile *profile = &stack->builder->profile;
    size_t depth = stack->entries.count, calls = depth;
    PDB_RESERVE(stack->scratch, stack->frames, depth);
    for (size_t i = 0; i < depth; i++) {
        const struct entry *entry = &stack->entries.at[depth - 1 - i];
        /* perf also marks a function "inlined" when only its symbol has another name. Real
         * inlining shares the caller's address. */
        bool inlined = entry->inlined && i > 0 && entry[1].address == entry->address;
        stack->frames.at[i] = entry->frame;
        if (!inlined && !entry->unnamed)
            continue;
        struct pdb_frame frame = profile->frames.at[entry->frame];
        frame.inlined = inlined;
        calls -= inlined;
        if (inlined)
            frame.module = profile->frames.at[stack->frames.at[i - 1]].module;
        if (entry->unnamed)
            frame.address = entry->address;
        if (frame.build_id.len && entry->address)
            frame.offset = offset_of(stack, entry, entry->module, lone);
        PDB_TRY(pdb_builder_frame(stack->builder, frame, &stack->frames.at[i], err));
    }
    if (stack->places)
        PDB_TRY(mark_places(stack, lone, err));
    stack->finished++;
    stack->at_limit += calls == USUAL_MOST_FRAMES;
    stack->past_limit += calls > USUAL_MOST_FRAMES;
    pdb_perf_stack_clear(stack);
    return pdb_builder_sample(stack->builder, stack->frames.at, depth, label_set, sample, err);
}

void pdb_perf_stack_note_cuts(const struct pdb_perf_stack *stack)
{
    if (stack->at_limit && !stack->past_limit)
        pdb_builder_note(
            stack->builder,
            "%zu of %zu stacks are cut off at perf's limit of %d frames, and lack their "
            "outermost callers; raise the sysctl kernel.perf_event_max_stack and record "
            "again",
            stack->at_limit, stack->finished, USUAL_MOST_FRAMES);
}

enum layer { ENTRY, PROGRAM, KERNEL };

static enum layer layer_of(const struct pdb_frame *frame)
{
    if (pdb_is_among(frame->name, "_start __libc_start_main __libc_start_call_main start_thread"))
        return ENTRY;
    return frame->name.len && pdb_str_is(frame->module, "[kernel.kallsyms]") ? KERNEL : PROGRAM;
}

bool pdb_perf_stacks_are_upside_down(const struct pdb_profile *profile)
{
    enum { SEARCHED_STACKS = 4096 };
    size_t upright = 0, upturned = 0;
    for (size_t i = 0; i < PDB_MIN(profile->samples.count, SEARCHED_STACKS); i++) {
        const struct pdb_sample *sample = &profile->samples.at[i];
        if (sample->depth < 2)
            continue;
        const uint32_t *frames = &profile->stacks.at[sample->start];
        enum layer root = layer_of(&profile->frames.at[frames[0]]);
        enum layer leaf = layer_of(&profile->frames.at[frames[sample->depth - 1]]);
        upright += root < leaf;
        upturned += root > leaf;
    }
    return upturned > upright;
}
