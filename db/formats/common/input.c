#include "db/formats/common/input.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "db/formats/common/limits.h"

/* Small enough for a streamed file to stay in the processor's cache. */
enum { FIRST_ROOM = 128 * 1024 };

struct pdb_input *pdb_input_of_source(struct pdb_arena *arena, pdb_fill *fill, void *source,
                                      size_t limit)
{
    struct pdb_input *input = PDB_NEW(arena, struct pdb_input);
    *input = (struct pdb_input){.limit = limit,
                                .line_end = '\n',
                                .arena = arena,
                                .fill = fill,
                                .source = source,
                                .unread = PDB_STR("")};
    return input;
}

struct pdb_input *pdb_input_of_bytes(struct pdb_arena *arena, struct pdb_str bytes, size_t limit)
{
    struct pdb_input *input = pdb_input_of_source(arena, NULL, NULL, limit);
    if (bytes.len)
        input->unread = bytes;
    input->filled = input->expected = bytes.len;
    return input;
}

static enum pdb_status fill_from_fd(void *source, char *into, size_t room, size_t *count,
                                    struct pdb_error *err)
{
    ssize_t got;
    do
        got = read(*(int *)source, into, room);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        return pdb_fail_errno(err, "cannot read it");
    *count = (size_t)got;
    return PDB_OK;
}

struct pdb_input *pdb_input_of_fd(struct pdb_arena *arena, int fd, size_t limit)
{
    struct pdb_input *input =
        pdb_input_of_source(arena, fill_from_fd, pdb_copy(arena, &fd, 1, sizeof fd), limit);
    struct stat file;
    if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode))
        input->expected = (size_t)file.st_size;
    return input;
}

/* Moves the unread bytes to the front of a buffer that has room for more. */
static void make_room(struct pdb_input *input)
{
    size_t held = input->unread.len;
    if (held && input->unread.ptr != input->buffer)
        memmove(input->buffer, input->unread.ptr, held);
    if (input->capacity - held < PDB_LEAST_FILL) {
        size_t room = PDB_MAX(input->capacity * 2, FIRST_ROOM);
        size_t most = input->expected >= PDB_MAX(held, 1) ? input->expected : input->limit;
        if (room - PDB_LEAST_FILL > most)
            room = PDB_MAX(most, held) + PDB_LEAST_FILL;
        input->buffer = pdb_resize(input->arena, input->buffer, input->capacity, room, 1);
        input->capacity = room;
    }
    input->unread.ptr = input->buffer;
}

static enum pdb_status read_more(struct pdb_input *input, struct pdb_error *err)
{
    if ((input->endless ? input->unread.len : input->filled) > input->limit)
        return pdb_past_size(input->limit, err);
    make_room(input);
    size_t held = input->unread.len, count = 0;
    PDB_TRY(input->fill(input->source, input->buffer + held, input->capacity - held, &count, err));
    input->unread.len += count;
    input->filled += count;
    if (!count)
        input->fill = NULL;
    return PDB_OK;
}

enum pdb_status pdb_input_peek(struct pdb_input *input, size_t wanted, struct pdb_str *bytes,
                               struct pdb_error *err)
{
    while (input->fill && input->unread.len < wanted)
        PDB_TRY(read_more(input, err));
    *bytes = input->unread;
    return !input->endless && input->filled > input->limit ? pdb_past_size(input->limit, err)
                                                           : PDB_OK;
}

void pdb_input_skip(struct pdb_input *input, size_t count)
{
    input->unread.ptr += count;
    input->unread.len -= count;
}

enum pdb_status pdb_input_drain(struct pdb_input *input, struct pdb_error *err)
{
    while (input->fill) {
        input->unread.len = 0;
        PDB_TRY(read_more(input, err));
    }
    return PDB_OK;
}

static enum pdb_status hold_all(void *input, struct pdb_error *err)
{
    struct pdb_str bytes;
    return pdb_input_peek(input, SIZE_MAX, &bytes, err);
}

enum pdb_status pdb_input_all(struct pdb_input *input, struct pdb_str *bytes, struct pdb_error *err)
{
    if (input->expected > input->limit)
        return pdb_past_size(input->limit, err);
    enum pdb_status status = pdb_guard(hold_all, input, err);
    if (status == PDB_NO_MEMORY) {
        /* More memory would not help a file that is over the limit, so find out. */
        PDB_TRY(pdb_input_drain(input, err));
        pdb_out_of_memory();
    }
    *bytes = input->unread;
    return status;
}

enum pdb_status pdb_input_check_size(struct pdb_input *input, struct pdb_error *err)
{
    struct pdb_str rest;
    bool known_to_fit = input->expected && input->expected <= input->limit;
    return known_to_fit ? PDB_OK : pdb_input_all(input, &rest, err);
}

enum pdb_status pdb_input_line(struct pdb_input *input, struct pdb_str *line, struct pdb_error *err)
{
    const char *end;
    size_t searched = 0;
    while (!(end = memchr(input->unread.ptr + searched, input->line_end,
                          input->unread.len - searched)) &&
           input->fill) {
        if (!input->endless && input->expected > input->limit)
            return pdb_past_size(input->limit, err);
        searched = input->unread.len;
        PDB_TRY(read_more(input, err));
    }
    if (!input->unread.len) {
        *line = (struct pdb_str){0};
        return PDB_OK;
    }
    *line = input->unread;
    if (end)
        line->len = (size_t)(end - line->ptr);
    pdb_input_skip(input, line->len + (end != NULL));
    input->line++;
    return PDB_OK;
}
