#include "cli/http/server/sessions.h"

#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

enum { MOST_SESSIONS = 4096, KEY_LENGTH = 32 };

/* A key that has ended is all NULs. */
struct ring {
    char keys[MOST_SESSIONS][KEY_LENGTH];
    size_t begun;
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

enum pdb_status http_session_begin(struct http_sessions *sessions, enum http_role role,
                                   struct pdb_arena *arena, struct pdb_str *key,
                                   struct pdb_error *err)
{
    struct ring *ring = role == HTTP_WRITER ? &sessions->writers : &sessions->readers;
    uint64_t random[2];
    if (getentropy(random, sizeof random) != 0)
        return pdb_fail_errno(err, "cannot make a key for the session");
    *key = pdb_format(arena, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    pthread_mutex_lock(&sessions->lock);
    memcpy(ring->keys[ring->begun++ % MOST_SESSIONS], key->ptr, KEY_LENGTH);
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

static bool holds(struct ring *ring, struct pdb_str key, bool end)
{
    for (size_t i = 0; i < PDB_MIN(ring->begun, MOST_SESSIONS); i++) {
        if (!ring->keys[i][0] || !http_is_secret(key, (struct pdb_str){ring->keys[i], KEY_LENGTH}))
            continue;
        if (end)
            memset(ring->keys[i], 0, KEY_LENGTH);
        return true;
    }
    return false;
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
