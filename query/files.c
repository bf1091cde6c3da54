#include "query/files.h"

#include "db/ingest/import.h"
#include "db/open.h"
#include "db/text/units.h"

enum { NOTES_SHOWN = 3 };

struct pdb_files {
    struct pdb_arena *arena;
    struct pdb_read_options options;
    PDB_VEC(struct pdb_file *) read;
    bool keeps_uploads, received;
};

struct reading {
    struct pdb_arena *arena;
    struct pdb_file *file;
    bool keeps_uploads;
    size_t notes, outcomes[PDB_IMPORT_OUTCOMES];
    struct pdb_error failure; /* the first */
    struct pdb_str stray;     /* likewise */
};

struct pdb_files *pdb_files_new(struct pdb_arena *arena, const struct pdb_read_options *options)
{
    struct pdb_files *files = PDB_NEW(arena, struct pdb_files);
    files->arena = arena;
    if (options)
        files->options = *options;
    return files;
}

void pdb_files_keep_uploads(struct pdb_files *files)
{
    files->keeps_uploads = true;
}

static enum pdb_status write_batch(void *context, struct pdb_prepared *const *profiles,
                                   size_t count, struct pdb_error *err)
{
    const struct reading *reading = context;
    return pdb_store_write(reading->file->store, profiles, count, err);
}

static void warn(struct reading *reading, struct pdb_str warning)
{
    PDB_PUSH(reading->arena, reading->file->warnings, warning);
}

static void note_event(void *context, const struct pdb_import_event *event)
{
    struct reading *reading = context;
    if (event->outcome == PDB_IMPORT_FAILED && !reading->outcomes[PDB_IMPORT_FAILED]) {
        reading->failure = *event->error;
        pdb_error_prefix(&reading->failure, "%s", event->path);
    }
    if (event->outcome == PDB_IMPORT_STRAY && !reading->outcomes[PDB_IMPORT_STRAY])
        reading->stray = pdb_str_copy(reading->arena, pdb_str_of(event->path));
    reading->outcomes[event->outcome]++;
    if (event->prepared && reading->keeps_uploads)
        PDB_PUSH(reading->arena, reading->file->uploads,
                 pdb_upload_of(reading->arena, event->prepared));
    for (size_t i = 0; event->profile && i < event->profile->notes.count; i++)
        if (reading->notes++ < NOTES_SHOWN)
            warn(reading, pdb_format(reading->arena, "%s: %.*s", event->path,
                                     PDB_FMT(event->profile->notes.at[i])));
}

static enum pdb_status take_symbols(void *context, const struct pdb_symbol_table *table,
                                    struct pdb_error *err)
{
    const struct reading *reading = context;
    struct pdb_file *file = reading->file;
    bool changed;
    if (reading->keeps_uploads)
        PDB_PUSH(reading->arena, file->symbols, pdb_symbols_encode(reading->arena, table));
    return file->store->ops->set_symbols(file->store, table->build_id, table, &changed, err);
}

static void warn_of_symbols(void *context, const char *warning)
{
    struct reading *reading = context;
    if (reading->notes++ < NOTES_SHOWN)
        warn(reading, pdb_str_copy(reading->arena, pdb_str_of(warning)));
}

static enum pdb_status read_path(struct reading *reading, const struct pdb_read_options *read,
                                 const struct pdb_stop *stop, struct pdb_error *err)
{
    struct pdb_arena *arena = reading->arena, *scratch = pdb_arena_child(arena);
    const char *path = reading->file->path.ptr;
    struct pdb_import_options options = {.read = *read,
                                         .time = PDB_NO_TIME,
                                         .write = write_batch,
                                         .stop = stop,
                                         .report = note_event,
                                         .context = reading,
                                         .symbols = {take_symbols, warn_of_symbols, reading},
                                         .for_one_query = true};
    PDB_TRY(pdb_store_open_scratch(arena, &reading->file->store, err));
    PDB_TRY(pdb_import(scratch, &path, 1, &options, err));
    pdb_arena_free(scratch);

    size_t failed = reading->outcomes[PDB_IMPORT_FAILED];
    size_t strays = reading->outcomes[PDB_IMPORT_STRAY];
    if (failed > 1)
        return pdb_fail(err, reading->failure.status, "%s (and %s cannot be read)",
                        reading->failure.message, pdb_plural(arena, failed - 1, "more file").ptr);
    if (failed)
        return pdb_fail(err, reading->failure.status, "%s", reading->failure.message);
    if (reading->notes > NOTES_SHOWN)
        warn(reading, pdb_format(arena, "%s: and %s like these", path,
                                 pdb_plural(arena, reading->notes - NOTES_SHOWN, "more note").ptr));
    if (strays)
        warn(reading, pdb_format(arena, "%s: passed over %s with no profile%s%s", path,
                                 pdb_plural(arena, strays, "file").ptr,
                                 strays > 1 ? ", such as " : ": ", reading->stray.ptr));
    return PDB_OK;
}

enum pdb_status pdb_files_open(struct pdb_files *files, struct pdb_str path,
                               const struct pdb_stop *stop, const struct pdb_file **out,
                               struct pdb_error *err)
{
    for (size_t i = 0; i < files->read.count; i++) {
        *out = files->read.at[i];
        if (pdb_str_equal((*out)->path, path))
            return PDB_OK;
    }
    if (files->received)
        return pdb_fail(err, PDB_BAD_QUERY, "the file %.*s was not sent with the statement",
                        PDB_FMT(path));
    struct reading reading = {.arena = pdb_arena_child(files->arena),
                              .keeps_uploads = files->keeps_uploads};
    reading.file = PDB_NEW(reading.arena, struct pdb_file);
    reading.file->path = pdb_str_copy(reading.arena, path);
    enum pdb_status status = read_path(&reading, &files->options, stop, err);
    if (status != PDB_OK) {
        pdb_arena_free(reading.arena);
        return status;
    }
    PDB_PUSH(files->arena, files->read, reading.file);
    *out = reading.file;
    return PDB_OK;
}

enum pdb_status pdb_files_received(struct pdb_arena *arena, struct pdb_file *sent, size_t count,
                                   struct pdb_limits limits, struct pdb_files **out,
                                   struct pdb_error *err)
{
    *out = pdb_files_new(arena, NULL);
    (*out)->received = true;
    for (struct pdb_file *file = sent; file < sent + count; file++) {
        struct pdb_arena *scratch = pdb_arena_child(arena);
        struct pdb_prepared **profiles;
        if (pdb_read_uploads(scratch, &file->uploads, limits, &profiles, err) != PDB_OK)
            return pdb_error_prefix(err, "%.*s", PDB_FMT(file->path));
        PDB_TRY(pdb_store_open_scratch(arena, &file->store, err));
        PDB_TRY(pdb_store_write(file->store, profiles, file->uploads.count, err));
        for (size_t i = 0; i < file->symbols.count; i++) {
            struct pdb_symbol_table table;
            PDB_TRY(pdb_symbols_accept(scratch, file->symbols.at[i], limits.size, &table, err));
            PDB_TRY(take_symbols(&(struct reading){scratch, file}, &table, err));
        }
        pdb_arena_free(scratch);
        PDB_PUSH(arena, (*out)->read, file);
    }
    return PDB_OK;
}
