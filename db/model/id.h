/* db/model/id.h: the hashes that a profile's id is made of. Stores know duplicates by them, so
 * they must never change. */
#ifndef PDB_MODEL_ID_H
#define PDB_MODEL_ID_H

#include "db/base/hash.h"
#include "db/model/profile.h"

/* A hash of a profile's content, labels and time. */
struct pdb_id {
    uint8_t bytes[16];
};

enum { PDB_ID_DIGITS = 32 };

/* In hex. The second writes into `digits`, with no NUL after them. */
struct pdb_str pdb_id_text(struct pdb_arena *arena, struct pdb_id id);
struct pdb_str pdb_id_digits(char digits[PDB_ID_DIGITS], struct pdb_id id);

static inline struct pdb_str pdb_id_bytes(const struct pdb_id *id)
{
    return (struct pdb_str){(const char *)id->bytes, sizeof id->bytes};
}

static inline int pdb_id_compare(struct pdb_id a, struct pdb_id b)
{
    return memcmp(a.bytes, b.bytes, sizeof a.bytes);
}

/* All of a frame but its line and inlining. */
void pdb_put_symbol(struct pdb_buf *buf, const struct pdb_frame *frame);

/* A stack is known by its hash, which is built up from the root one frame at a time. The writer
 * can so find a stack's node, or that of any prefix, without walking the tree. */
#define PDB_EMPTY_STACK ((struct pdb_hash128){0})

/* `scratch` is overwritten. */
struct pdb_hash128 pdb_hash_symbol(struct pdb_buf *scratch, const struct pdb_frame *frame);

static inline struct pdb_hash128 pdb_hash_frame(struct pdb_hash128 symbol, int32_t line,
                                                bool inlined)
{
    uint64_t place = pdb_mix((uint64_t)(uint32_t)line << 1 | inlined);
    return (struct pdb_hash128){symbol.low ^ place, symbol.high + place};
}

static inline struct pdb_hash128 pdb_hash_call(struct pdb_hash128 stack, struct pdb_hash128 frame)
{
    return (struct pdb_hash128){pdb_mix(stack.low + frame.low), pdb_mix(stack.high ^ frame.high)};
}

#endif
