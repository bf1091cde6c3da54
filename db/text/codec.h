/* db/text/codec.h: structures to JSON and back, without loss. One function describes a structure,
 * and serves both ways:
 *
 *     void code_step(struct pdb_codec *codec, const char *key, struct step *step)
 *     {
 *         pdb_code_object(codec, key);
 *         pdb_code_text(codec, "name", &step->name);
 *         pdb_code_integer(codec, "elapsed", &step->elapsed);
 *         pdb_code_end(codec);
 *     }
 *
 * `key` is NULL for an item of an array, and for the whole. Writing leaves the structure as it is.
 * Reading fills a zeroed one; it notes the first value that does not fit, and goes on with zeros.
 */
#ifndef PDB_TEXT_CODEC_H
#define PDB_TEXT_CODEC_H

#include "db/base/str.h"

struct pdb_codec;

struct pdb_codec *pdb_codec_writer(struct pdb_buf *out);
/* What is read lives in `arena`, and borrows nothing from `text`. */
struct pdb_codec *pdb_codec_reader(struct pdb_arena *arena, struct pdb_str text);
/* Ends the codec. Fails with PDB_BAD_INPUT if a reader's text was not what was described. */
enum pdb_status pdb_codec_finish(struct pdb_codec *codec, struct pdb_error *err);

/* Where a reader's values go; NULL for a writer. */
struct pdb_arena *pdb_codec_arena(const struct pdb_codec *codec);
/* For a rule that the types do not state. */
void pdb_code_require(struct pdb_codec *codec, const char *key, bool holds);

void pdb_code_object(struct pdb_codec *codec, const char *key);
/* Gives the number of items: for a writer, `count`. */
size_t pdb_code_array(struct pdb_codec *codec, const char *key, size_t count);
/* Ends either. */
void pdb_code_end(struct pdb_codec *codec);
/* Whether a value is there, and so is to be coded next. One that is not is `null`. */
bool pdb_code_present(struct pdb_codec *codec, const char *key, bool present);

void pdb_code_flag(struct pdb_codec *codec, const char *key, bool *value);
/* INT64_MIN, which stands for no number and no time, is `null`. */
void pdb_code_integer(struct pdb_codec *codec, const char *key, int64_t *value);
void pdb_code_count(struct pdb_codec *codec, const char *key, size_t *value);
/* NaN is `null`, and infinity 1e999. */
void pdb_code_real(struct pdb_codec *codec, const char *key, double *value);
/* Printable ASCII is a string, and any other bytes {"base64": "..."}. A NUL follows what is read.
 */
void pdb_code_text(struct pdb_codec *codec, const char *key, struct pdb_str *value);
/* The same the first time; after that, the number of the text among those coded by this call. */
void pdb_code_repeating_text(struct pdb_codec *codec, const char *key, struct pdb_str *value);
void pdb_code_texts(struct pdb_codec *codec, const char *key, struct pdb_strs *list);
/* One of `names`, which has a word for each value from 0 on. Gives the value. */
unsigned pdb_code_choice(struct pdb_codec *codec, const char *key, const char *names,
                         unsigned value);

/* An enum, with the names of its values as one string: "ok warn fail". */
#define PDB_CODE_ENUM(codec, key, names, place) \
    (*(place) = pdb_code_choice(codec, key, names, *(place)))

/* A PDB_VEC, each item by `code`. */
#define PDB_CODE_VEC(codec, key, vec, code)                                        \
    do {                                                                           \
        size_t coded = pdb_code_array(codec, key, (vec).count);                    \
        if (pdb_codec_arena(codec)) {                                              \
            (vec).at = pdb_alloc(pdb_codec_arena(codec), coded, sizeof *(vec).at); \
            (vec).count = (vec).capacity = coded;                                  \
        }                                                                          \
        for (size_t item = 0; item < coded; item++)                                \
            code(codec, NULL, &(vec).at[item]);                                    \
        pdb_code_end(codec);                                                       \
    } while (0)

#endif
