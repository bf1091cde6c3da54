/* What Profiles Drilldown asks besides data. Its settings are kept in memory only. */
#include "cli/http/routes/pyroscope/pyroscope.h"
#include "cli/http/routes/wire/connect.h"
#include "pyroscope.pb-c.h"

enum { MAX_SETTINGS = 8, NAME_ROOM = 128, VALUE_ROOM = 16 * 1024 };

struct setting {
    char name[NAME_ROOM], value[VALUE_ROOM];
    int64_t modified;
};

struct table {
    size_t count;
    struct setting at[MAX_SETTINGS];
};

/* Of a fixed size, so that nothing is allocated under the lock. */
struct pyroscope_settings {
    pthread_mutex_t lock;
    struct table table;
};

struct pyroscope_settings *pyroscope_settings_new(struct pdb_arena *arena)
{
    struct pyroscope_settings *settings = PDB_NEW(arena, struct pyroscope_settings);
    pthread_mutex_init(&settings->lock, NULL);
    return settings;
}

enum pdb_status pyroscope_get_settings(struct http_request *request, struct pdb_error *err)
{
    const Wire__Empty *nothing;
    PDB_TRY(connect_read(request, &wire__empty__descriptor, &nothing, err));
    struct pyroscope_settings *settings = request->server->settings;
    struct table *table = PDB_RAW_ARRAY(request->work, struct table, 1);
    pthread_mutex_lock(&settings->lock);
    *table = settings->table;
    pthread_mutex_unlock(&settings->lock);

    Wire__Setting *items[MAX_SETTINGS];
    for (size_t i = 0; i < table->count; i++) {
        items[i] = message_new(request->work, &wire__setting__descriptor);
        items[i]->name = message_text(request->work, pdb_str_of(table->at[i].name));
        items[i]->value = message_text(request->work, pdb_str_of(table->at[i].value));
        items[i]->modifiedat = table->at[i].modified;
    }
    Wire__Settings answer = WIRE__SETTINGS__INIT;
    answer.n_settings = table->count;
    answer.settings = items;
    return connect_reply(request, &answer.base);
}

/* False if the table is full. */
static bool keep(struct table *table, const Wire__Setting *setting)
{
    size_t i = 0;
    while (i < table->count && strcmp(table->at[i].name, setting->name) != 0)
        i++;
    if (i == MAX_SETTINGS)
        return false;
    table->count = PDB_MAX(table->count, i + 1);
    memcpy(table->at[i].name, setting->name, strlen(setting->name) + 1);
    memcpy(table->at[i].value, setting->value, strlen(setting->value) + 1);
    table->at[i].modified = setting->modifiedat;
    return true;
}

enum pdb_status pyroscope_set_setting(struct http_request *request, struct pdb_error *err)
{
    Wire__OneSetting *message;
    PDB_TRY(connect_read(request, &wire__one_setting__descriptor, &message, err));
    Wire__Setting *setting = message->setting;
    if (!setting || !*setting->name)
        return pdb_fail(err, PDB_BAD_QUERY, "a setting with a name is required");
    if (strlen(setting->name) >= NAME_ROOM || strlen(setting->value) >= VALUE_ROOM)
        return pdb_fail(err, PDB_LIMIT,
                        "a setting's name must be under %d bytes, its value under %d", NAME_ROOM,
                        VALUE_ROOM);
    if (setting->modifiedat <= 0)
        setting->modifiedat = request->now / PDB_MILLISECOND;

    struct pyroscope_settings *settings = request->server->settings;
    pthread_mutex_lock(&settings->lock);
    bool kept = keep(&settings->table, setting);
    pthread_mutex_unlock(&settings->lock);
    if (!kept)
        return pdb_fail(err, PDB_LIMIT, "there is room for only %d settings", MAX_SETTINGS);
    return connect_reply(request, &message->base);
}

enum pdb_status pyroscope_features(struct http_request *request, struct pdb_error *err)
{
    const Wire__Empty *nothing;
    PDB_TRY(connect_read(request, &wire__empty__descriptor, &nothing, err));
    Wire__Feature utf8 = WIRE__FEATURE__INIT, *flags[] = {&utf8};
    utf8.name = "utf8LabelNames";
    utf8.enabled = true;
    Wire__Features answer = WIRE__FEATURES__INIT;
    answer.n_feature_flags = PDB_COUNT(flags);
    answer.feature_flags = flags;
    return connect_reply(request, &answer.base);
}

/* Pyroscope's own answer to AnalyzeQuery is empty too. */
enum pdb_status pyroscope_analyze(struct http_request *request, struct pdb_error *err)
{
    const Wire__Empty *ignored;
    PDB_TRY(connect_read(request, &wire__empty__descriptor, &ignored, err));
    return connect_reply(request, message_new(request->work, &wire__empty__descriptor));
}
