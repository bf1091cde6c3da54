#include "cli/http/server/sessions.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/http/server/signature.h"
#include "db/base/clock.h"

/* A key is three numbers in hex. If it is shared: its end, a random one and their signature. */
enum { MOST_SESSIONS = 4096, WORD_LENGTH = 16, KEY_LENGTH = 3 * WORD_LENGTH };

#define LIFETIME (12 * PDB_HOUR)

/* The keys that hold, where one that has ended is all NULs; or the shared ones that have ended. */
struct ring {
    char keys[MOST_SESSIONS][KEY_LENGTH];
    size_t added;
    struct pdb_str token; /* that signs them, if they are shared */
};

struct http_sessions {
    pthread_mutex_t lock;
    struct ring readers, writers;
};

struct http_sessions *http_sessions_new(struct pdb_arena *arena)
{
    struct http_sessions *sessions = PDB_NEW(arena, struct http_sessions);
    pthread_mutex_init(&sessions->lock, NULL);
    return sessions;
}

void http_share_sessions(struct http_sessions *sessions, struct pdb_str token,
                         struct pdb_str read_token)
{
    sessions->writers.token = token;
    sessions->readers.token = read_token;
}

static void add_key(struct ring *ring, struct pdb_str key)
{
    memcpy(ring->keys[ring->added++ % MOST_SESSIONS], key.ptr, KEY_LENGTH);
}

/* Sets the signature, if the ring has a token. */
static struct pdb_str spell(char text[KEY_LENGTH + 1], const struct ring *ring, uint64_t words[3])
{
    if (ring->token.len)
        words[2] = http_signature(pdb_hash128(ring->token, 0), words[0], words[1]);
    snprintf(text, KEY_LENGTH + 1, "%016" PRIx64 "%016" PRIx64 "%016" PRIx64, words[0], words[1],
             words[2]);
    return (struct pdb_str){text, KEY_LENGTH};
}

enum pdb_status http_session_begin(struct http_sessions *sessions, enum http_role role,
                                   struct pdb_arena *arena, struct pdb_str *key,
                                   struct pdb_error *err)
{
    struct ring *ring = role == HTTP_WRITER ? &sessions->writers : &sessions->readers;
    uint64_t words[3];
    if (getentropy(words, sizeof words) != 0)
        return pdb_fail_errno(err, "cannot make a key for the session");
    words[0] = ring->token.len ? (uint64_t)(pdb_now() + LIFETIME) : words[0];
    *key = spell(PDB_ARRAY(arena, char, KEY_LENGTH + 1), ring, words);
    if (ring->token.len)
        return PDB_OK;
    pthread_mutex_lock(&sessions->lock);
    add_key(ring, *key);
    pthread_mutex_unlock(&sessions->lock);
    return PDB_OK;
}

bool http_is_secret(struct pdb_str offered, struct pdb_str secret)
{
    if (secret.len == 0)
        return false;
    volatile size_t difference = offered.len ^ secret.len;
    for (size_t i = 0; i < offered.len; i++)
        difference |= (uint8_t)(offered.ptr[i] ^ secret.ptr[i % secret.len]);
    return difference == 0;
}

static char *find_key(struct ring *ring, struct pdb_str key)
{
    for (size_t i = 0; i < PDB_MIN(ring->added, MOST_SESSIONS); i++)
        if (ring->keys[i][0] && http_is_secret(key, (struct pdb_str){ring->keys[i], KEY_LENGTH}))
            return ring->keys[i];
    return NULL;
}

static bool is_in_force(const struct ring *ring, struct pdb_str key)
{
    char text[KEY_LENGTH + 1] = {0};
    uint64_t words[3];
    for (size_t i = 0; i < 2; i++)
        words[i] = strtoull(memcpy(text, key.ptr + i * WORD_LENGTH, WORD_LENGTH), NULL, 16);
    return http_is_secret(key, spell(text, ring, words)) && (uint64_t)pdb_now() < words[0];
}

static bool holds(struct ring *ring, struct pdb_str key, bool end)
{
    char *known = find_key(ring, key);
    if (ring->token.len ? known || !is_in_force(ring, key) : !known)
        return false;
    if (end && known)
        memset(known, 0, KEY_LENGTH);
    else if (end)
        add_key(ring, key);
    return true;
}

enum http_role http_session_find(struct http_sessions *sessions, struct pdb_str key, bool end)
{
    if (key.len != KEY_LENGTH)
        return HTTP_STRANGER;
    pthread_mutex_lock(&sessions->lock);
    enum http_role role = holds(&sessions->writers, key, end)   ? HTTP_WRITER
                          : holds(&sessions->readers, key, end) ? HTTP_READER
                                                                : HTTP_STRANGER;
    pthread_mutex_unlock(&sessions->lock);
    return role;
}
