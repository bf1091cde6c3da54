#include "cli/common/report.h"

#include <stdio.h>

#include "db/text/utf8.h"
#include "query/render/data/json.h"

enum { LONGEST_LINE = 8192 };

struct message {
    struct pdb_arena *arena;
    const char *prefix, *text;
    const struct pdb_error *error; /* NULL for a plain line */
    const struct pdb_source *sources;
    size_t count;
    bool json;
};

static void put_json_error(struct pdb_buf *out, const struct message *message)
{
    struct pdb_position at = pdb_error_position(message->error, message->sources, message->count);
    pdb_put_json_error(out, pdb_str_of(message->text), at.line, at.column);
}

static enum pdb_status write_message(void *context, struct pdb_error *err)
{
    const struct message *message = context;
    struct pdb_buf line = {.arena = message->arena};
    (void)err;
    pdb_buf_text(&line, message->prefix);
    if (message->json)
        put_json_error(&line, message);
    else if (message->error)
        pdb_buf_str(&line,
                    pdb_error_text(line.arena, message->error, message->sources, message->count));
    else
        pdb_put_printable(&line, pdb_str_of(message->text));
    pdb_buf_char(&line, '\n');
    fputs(line.ptr, stderr);
    return PDB_OK;
}

static void deliver(struct message message)
{
    struct pdb_error ignored;
    message.arena = pdb_arena_root();
    if (!message.arena || pdb_guard(write_message, &message, &ignored) != PDB_OK)
        fputs("profdb: out of memory\n", stderr);
    pdb_arena_free(message.arena);
}

PDB_PRINTF(2, 0) static void send_formatted(const char *prefix, const char *format, va_list args)
{
    char text[LONGEST_LINE];
    vsnprintf(text, sizeof text, format, args);
    deliver((struct message){.prefix = prefix, .text = text});
}

void cli_say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    send_formatted("", format, args);
    va_end(args);
}

void cli_warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    send_formatted("profdb: warning: ", format, args);
    va_end(args);
}

void cli_print_error(const struct pdb_error *err, const struct pdb_source *sources, size_t count,
                     bool json)
{
    deliver((struct message){.prefix = json ? "" : "profdb: ",
                             .text = err->message,
                             .error = err,
                             .sources = sources,
                             .count = count,
                             .json = json});
}

enum cli_exit cli_exit_of(enum pdb_status status)
{
    if (status == PDB_OK)
        return CLI_EXIT_OK;
    return status == PDB_BAD_QUERY ? CLI_EXIT_USAGE : CLI_EXIT_FAILED;
}
