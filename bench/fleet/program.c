/* A random call tree in which a few functions appear everywhere and a few stacks cost the most. */
#include <math.h>

#include "bench/fleet/fleet.h"

enum { ENDPOINT_DEPTH = 12 };

#define CHANCE_OF_CHAIN 0.55
#define REGRESSING_SHARE 0.02
#define REGRESSION 1.5

static void name_code(struct pdb_arena *arena, struct program *program, size_t service)
{
    const char *module = service ? pdb_format(arena, "shop%zu", service).ptr : "shop";
    for (int file = 0; file < FILES; file++)
        program->files[file] = pdb_format(arena, "example.com/%s/pkg%03d/code.go", module, file);
    for (int i = 0; i < FUNCTIONS; i++)
        program->names[i] = pdb_format(arena, "example.com/%s/pkg%03d.(*Type%d).Method%d", module,
                                       i / FUNCTIONS_PER_FILE, i / 8 % 5, i);
}

/* A call goes on from the one before it, or branches off anywhere above the trunk. */
static struct call branch(const struct call *calls, size_t count, struct dice *dice)
{
    size_t top = TRUNK - 1;
    size_t parent = uniform(dice) < CHANCE_OF_CHAIN ? count - 1 : top + below(dice, count - top);
    if (calls[parent].depth >= DEEPEST)
        parent = top;
    bool has_endpoint = calls[parent].depth >= ENDPOINT_DEPTH;
    uint8_t endpoint = has_endpoint ? calls[parent].endpoint : (uint8_t)below(dice, ENDPOINTS);
    uint16_t function = (uint16_t)(TRUNK + pow(uniform(dice), 3) * (FUNCTIONS - TRUNK));
    return (struct call){(uint32_t)parent, function, (uint8_t)(calls[parent].depth + 1), endpoint};
}

static uint16_t function_nearest(const struct program *program, const double *costs, double share)
{
    double self[FUNCTIONS] = {0}, wanted = 0;
    for (size_t i = 0; i < program->count; i++) {
        self[program->calls[i].function] += costs[i];
        wanted += costs[i] * share;
    }
    uint16_t best = TRUNK;
    for (int i = TRUNK; i < FUNCTIONS; i++)
        if (fabs(self[i] - wanted) < fabs(self[best] - wanted))
            best = (uint16_t)i;
    return best;
}

static struct costs add_up(struct pdb_arena *arena, const double *self, size_t count)
{
    struct costs costs = {.up_to = PDB_ARRAY(arena, double, count),
                          .first_in_slice = PDB_ARRAY(arena, uint32_t, count)};
    for (size_t i = 0; i < count; i++)
        costs.up_to[i] = costs.total += self[i];
    uint32_t call = TRUNK;
    for (size_t slice = 0; slice < count; slice++) {
        while (costs.up_to[call] < costs.total * (double)slice / (double)count)
            call++;
        costs.first_in_slice[slice] = call;
    }
    return costs;
}

/* Zipf's law: the nth dearest stack costs 1/n. */
static void assign_costs(struct pdb_arena *arena, struct program *program, struct dice *dice)
{
    double *costs = PDB_ARRAY(arena, double, program->count);
    for (size_t i = TRUNK; i < program->count; i++) {
        size_t rank = i - TRUNK + 1, other = TRUNK + below(dice, rank);
        costs[i] = costs[other];
        costs[other] = 1 / (double)rank;
    }
    program->regressing = function_nearest(program, costs, REGRESSING_SHARE);
    program->costs[0] = add_up(arena, costs, program->count);
    for (size_t i = 0; i < program->count; i++)
        if (program->calls[i].function == program->regressing)
            costs[i] *= REGRESSION;
    program->costs[1] = add_up(arena, costs, program->count);
}

struct program *program_grow(struct pdb_arena *arena, size_t paths, size_t service)
{
    struct dice dice = {service};
    struct program *program = PDB_NEW(arena, struct program);
    program->count = paths;
    program->calls = PDB_ARRAY(arena, struct call, paths);
    for (uint32_t i = 0; i < TRUNK; i++)
        program->calls[i] = (struct call){i ? i - 1 : PDB_NONE, (uint16_t)i, (uint8_t)i, 0};
    for (size_t i = TRUNK; i < paths; i++)
        program->calls[i] = branch(program->calls, i, &dice);
    assign_costs(arena, program, &dice);
    name_code(arena, program, service);
    return program;
}

uint32_t program_draw(const struct program *program, bool regressed, struct dice *dice)
{
    const struct costs *costs = &program->costs[regressed];
    double share = uniform(dice);
    uint32_t call = costs->first_in_slice[(size_t)(share * (double)program->count)];
    while (costs->up_to[call] < share * costs->total)
        call++;
    return call;
}
