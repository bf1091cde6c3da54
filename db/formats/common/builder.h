/* db/formats/common/builder.h: puts a profile together, within the limits. Equal frames, label sets
 * and samples are kept once, and every string is copied, so a reader may reuse its buffers.
 * Messages name no place: the reader adds that with pdb_error_prefix(). */
#ifndef PDB_FORMATS_COMMON_BUILDER_H
#define PDB_FORMATS_COMMON_BUILDER_H

#include "db/base/hash.h"
#include "db/formats/common/limits.h"

/* The label set that is empty. */
enum { PDB_NO_LABELS = 0 };

struct pdb_builder {
    /* The reader sets time, duration, default_column, labels and build_ids here, with memory from
     * `arena`, and each column's period and events. */
    struct pdb_profile profile;
    struct pdb_arena *arena;
    struct pdb_limits limits;

    /* Private. */
    struct pdb_arena *scratch;
    struct pdb_intern strings, column_keys, label_keys, label_names;
    struct pdb_map frame_by_hash, sample_by_hash;
    PDB_VEC(int64_t) magnitudes; /* for each column, the sum of its values without their signs */
    size_t value_room;           /* in every column */
    size_t string_bytes, label_count;
    struct pdb_buf key;
};

/* The profile goes in `arena`. `scratch` may be freed once the builder is done with. */
void pdb_builder_start(struct pdb_builder *builder, struct pdb_arena *arena,
                       struct pdb_arena *scratch, struct pdb_limits limits);

/* A copy that lives as long as the profile. */
struct pdb_str pdb_builder_str(struct pdb_builder *builder, struct pdb_str text);
void pdb_builder_note(struct pdb_builder *builder, const char *format, ...) PDB_PRINTF(2, 3);

/* Finds the column with this family, name and unit, or adds one of zeros; at any time. */
enum pdb_status pdb_builder_column(struct pdb_builder *builder, struct pdb_type type,
                                   uint32_t *column, struct pdb_error *err);
/* Each call hashes the strings, so remember the id where the format has ids of its own. */
enum pdb_status pdb_builder_frame(struct pdb_builder *builder, struct pdb_frame frame, uint32_t *id,
                                  struct pdb_error *err);
/* In any order. Empty values are left out, and those of a repeated name are joined. */
enum pdb_status pdb_builder_labels(struct pdb_builder *builder, const struct pdb_label *labels,
                                   size_t count, uint32_t *label_set, struct pdb_error *err);
/* Finds the sample with these frames (root first) and labels, or adds one of zeros. */
enum pdb_status pdb_builder_sample(struct pdb_builder *builder, const uint32_t *frames,
                                   size_t depth, uint32_t label_set, uint32_t *sample,
                                   struct pdb_error *err);

/* For a format that has merged its samples already. The first makes room for so many more. The
 * second adds a sample of zeros, whose frames are those that the reader has pushed onto
 * `profile.stacks` from `start` on. */
enum pdb_status pdb_builder_reserve(struct pdb_builder *builder, size_t samples,
                                    struct pdb_error *err);
enum pdb_status pdb_builder_append(struct pdb_builder *builder, size_t start, uint32_t label_set,
                                   uint32_t *sample, struct pdb_error *err);

/* Adds to a sample's value. A column whose total would pass 64 bits is PDB_BAD_INPUT. */
enum pdb_status pdb_builder_add(struct pdb_builder *builder, uint32_t sample, uint32_t column,
                                int64_t value, struct pdb_error *err);
/* The same for a count that may have a fraction; the first that does makes the column fractional.
 * Round nanoseconds and use pdb_builder_add(): millionths of them overflow within three hours. */
enum pdb_status pdb_builder_add_real(struct pdb_builder *builder, uint32_t sample, uint32_t column,
                                     long double value, struct pdb_error *err);

/* For formats that put the leaf first. */
static inline void pdb_reverse_frames(uint32_t *frames, size_t depth)
{
    for (size_t i = 0; i < depth / 2; i++) {
        uint32_t leafward = frames[i];
        frames[i] = frames[depth - 1 - i];
        frames[depth - 1 - i] = leafward;
    }
}

/* The sum of a column's values, as they are kept. */
int64_t pdb_column_total(const struct pdb_profile *profile, size_t column);

#endif
