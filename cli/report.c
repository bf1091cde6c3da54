#include "cli/report.h"

#include <stdio.h>

struct message {
    struct pdb_arena *arena;
    const char *prefix;
    const struct pdb_error *error;
    const struct pdb_source *sources;
    size_t count;
    bool json;
};

static void put_harmless(struct pdb_buf *out, const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7f)
            pdb_buf_printf(out, "\\x%02x", *text);
        else
            pdb_buf_char(out, *text);
}

static enum pdb_status write_message(void *context, struct pdb_error *err)
{
    const struct message *message = context;
    struct pdb_buf line = {.arena = message->arena};
    struct pdb_error shown = *message->error;
    (void)err;
    put_harmless(&line, shown.message);
    snprintf(shown.message, sizeof shown.message, "%.*s", PDB_FMT(pdb_buf_view(&line)));
    struct pdb_str text = pdb_error_text(message->arena, &shown, message->sources, message->count);
    fprintf(stderr, "%s%.*s\n", message->prefix, PDB_FMT(text));
    return PDB_OK;
}

static void send(struct message message)
{
    struct pdb_error ignored;
    message.arena = pdb_arena_root();
    if (!message.arena || pdb_guard(write_message, &message, &ignored) != PDB_OK)
        fputs("profdb: out of memory\n", stderr);
    pdb_arena_free(message.arena);
}

PDB_PRINTF(2, 0) static void send_formatted(const char *prefix, const char *format, va_list args)
{
    struct pdb_error text = {0};
    vsnprintf(text.message, sizeof text.message, format, args);
    send((struct message){.prefix = prefix, .error = &text});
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
    send((struct message){
        .prefix = "profdb: ", .error = err, .sources = sources, .count = count, .json = json});
}

enum cli_exit cli_exit_of(enum pdb_status status)
{
    if (status == PDB_OK)
        return CLI_EXIT_OK;
    return status == PDB_BAD_QUERY ? CLI_EXIT_USAGE : CLI_EXIT_FAILED;
}

const char *cli_plural(size_t count)
{
    return count == 1 ? "" : "s";
}
