/* Counts and ranks the words of a made-up text. Built with -DREGRESSION, its hash table has too few
 * buckets, which makes find_word() slower.
 *
 *     words ROUNDS [PROFILE] */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sampler.h"

/* Data, not a constant: both builds then have the same code at the same addresses. Moving a loop by
 * a few bytes can change its speed, and profdb would report that too. */
#ifdef REGRESSION
uint32_t bucket_mask = 127;
#else
uint32_t bucket_mask = 4095;
#endif
enum { VOCABULARY = 4096, TEXT_WORDS = 50000, CHECKSUM_PASSES = 12 };

/* Each step stays a frame of its own, and is exported so that the sampler can name it. */
#define STEP __attribute__((noinline))

struct word {
    uint32_t key, count;
    struct word *next;
};

static uint32_t text[2 * TEXT_WORDS];
static struct word words[VOCABULARY], *buckets[VOCABULARY];
static size_t text_length, word_count;

void write_text(uint32_t seed);
struct word *find_word(uint32_t key);
void count_words(void);
void rank_words(void);
uint32_t checksum(uint32_t sum);

STEP void write_text(uint32_t seed)
{
    for (size_t i = 0; i < text_length; i++) {
        for (int shuffle = 0; shuffle < 16; shuffle++)
            seed = (seed ^ seed >> 15) * 1664525U + 1013904223U;
        text[i] = (seed >> 16) % VOCABULARY;
    }
}

STEP struct word *find_word(uint32_t key)
{
    struct word **link = &buckets[key & bucket_mask];
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    if (!*link) {
        *link = &words[word_count++];
        **link = (struct word){.key = key};
    }
    return *link;
}

STEP void count_words(void)
{
    memset(buckets, 0, sizeof buckets);
    word_count = 0;
    for (size_t i = 0; i < text_length; i++)
        find_word(text[i])->count++;
}

STEP void rank_words(void)
{
    for (size_t i = 1; i < word_count; i++) {
        struct word moved = words[i];
        size_t at = i;
        for (; at > 0 && words[at - 1].count < moved.count; at--)
            words[at] = words[at - 1];
        words[at] = moved;
    }
}

STEP uint32_t checksum(uint32_t sum)
{
    for (int pass = 0; pass < CHECKSUM_PASSES; pass++)
        for (size_t i = 0; i < text_length; i++)
            sum = (sum ^ text[i]) * 16777619U;
    return sum;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: words ROUNDS [PROFILE]\n", stderr);
        return 2;
    }
    long rounds = strtol(argv[1], NULL, 10);
    uint32_t sum = 1;
    if (argc > 2)
        sampler_start();
    for (long round = 0; round < rounds; round++) {
        /* Rounds of one length could keep step with the sampler, which would then see the same
         * part of each. */
        text_length = TEXT_WORDS / 2 + (sum >> 8) % TEXT_WORDS;
        write_text(sum);
        count_words();
        rank_words();
        sum = checksum(sum + words[0].key);
    }
    printf("ranked %ld texts; checksum %08x\n", rounds, sum);
    return argc > 2 && !sampler_write(argv[2]);
}
