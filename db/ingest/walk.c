#include "db/ingest/walk.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "db/base/hash.h"
#include "db/net/url.h"
#include "db/open.h"

struct walker {
    struct pdb_arena *arena, *scratch;
    struct pdb_walk *out;
    struct pdb_strs pending; /* a stack: the next path is last */
    struct pdb_strs links;
    struct pdb_intern seen; /* device and inode */
};

static void add(struct walker *walker, struct pdb_walk_entry entry)
{
    entry.path = pdb_str_copy(walker->arena, pdb_str_of(entry.path)).ptr;
    PDB_PUSH(walker->arena, *walker->out, entry);
}

static bool first_meeting(struct walker *walker, const struct stat *info)
{
    uint64_t key[] = {info->st_dev, info->st_ino};
    size_t known = walker->seen.keys.count;
    struct pdb_str bytes = {(const char *)key, sizeof key};
    return pdb_intern(walker->scratch, &walker->seen, bytes) == known;
}

/* Closing any descriptor of a database's files would drop this process's locks on it. */
static bool belongs_to_store(const char *path)
{
    char resolved[PATH_MAX];
    if (!realpath(path, resolved) || !pdb_str_ends(pdb_str_of(resolved), ".mdb"))
        return false;
    *strrchr(resolved, '/') = '\0';
    return pdb_is_store(resolved);
}

static bool is_version_control(const char *path)
{
    struct pdb_str name = pdb_str_basename(pdb_str_of(path));
    return pdb_str_is(name, ".git") || pdb_str_is(name, ".hg") || pdb_str_is(name, ".svn");
}

static void close_folder(void *folder)
{
    closedir(folder);
}

static int last_first(const void *a, const void *b, void *context)
{
    (void)context;
    return pdb_str_compare_natural(*(const struct pdb_str *)b, *(const struct pdb_str *)a);
}

/* Gives errno, or 0. */
static int push_children(struct walker *walker, const char *path)
{
    struct pdb_arena *holder = pdb_arena_child(walker->scratch);
    DIR *folder = opendir(path);
    if (!folder)
        return errno;
    pdb_arena_defer(holder, close_folder, folder);
    const char *slash = pdb_str_ends(pdb_str_of(path), "/") ? "" : "/";
    size_t first = walker->pending.count;
    const struct dirent *child;
    for (errno = 0; (child = readdir(folder)); errno = 0)
        if (strcmp(child->d_name, ".") != 0 && strcmp(child->d_name, "..") != 0)
            PDB_PUSH(walker->scratch, walker->pending,
                     pdb_format(walker->scratch, "%s%s%s", path, slash, child->d_name));
    int failure = errno;
    pdb_arena_free(holder);
    if (walker->pending.count > first)
        pdb_sort(walker->pending.at + first, walker->pending.count - first, sizeof(struct pdb_str),
                 last_first, NULL);
    return failure;
}

enum arrival { NAMED, FOUND, LINKED };

static const char *refusal_of(struct walker *walker, const char *path, const struct stat *info,
                              enum arrival arrival)
{
    bool is_folder = S_ISDIR(info->st_mode);
    if (!first_meeting(walker, info) && (is_folder || arrival == LINKED))
        return "a link to what has been read already";
    if (is_folder && pdb_is_store(path))
        return "a profdb database, which is queried with --db";
    if (is_folder)
        return arrival != NAMED && is_version_control(path) ? "a version control folder" : NULL;
    if (arrival != FOUND && belongs_to_store(path))
        return "a part of a profdb database";
    if (arrival != NAMED && !S_ISREG(info->st_mode))
        return "a pipe, socket or device, which is read only when named";
    return NULL;
}

static void visit(struct walker *walker, struct pdb_str path, enum arrival arrival)
{
    struct pdb_walk_entry entry = {.path = path.ptr, .named = arrival == NAMED};
    struct stat info;
    if ((arrival == FOUND ? lstat(path.ptr, &info) : stat(path.ptr, &info)) != 0) {
        if (arrival == LINKED && (errno == ENOENT || errno == ELOOP))
            entry.refusal = "a link that leads nowhere";
        else
            entry.failure = errno;
    } else if (S_ISLNK(info.st_mode)) {
        PDB_PUSH(walker->scratch, walker->links, path);
        return;
    } else {
        entry.refusal = refusal_of(walker, path.ptr, &info, arrival);
        entry.regular = S_ISREG(info.st_mode);
        entry.size = entry.regular ? (uint64_t)info.st_size : 0;
        if (!entry.refusal && S_ISDIR(info.st_mode)) {
            entry.failure = push_children(walker, path.ptr);
            if (!entry.failure)
                return;
        }
    }
    add(walker, entry);
}

enum pdb_status pdb_walk(struct pdb_arena *arena, const char *path, const struct pdb_stop *stop,
                         struct pdb_walk *out, struct pdb_error *err)
{
    struct walker walker = {.arena = arena, .scratch = pdb_arena_child(arena), .out = out};
    if (pdb_is_url(path))
        PDB_TRY(pdb_check_url(path, err));
    if (strcmp(path, "-") == 0 || pdb_is_url(path))
        add(&walker, (struct pdb_walk_entry){.path = path, .named = true});
    else
        visit(&walker, pdb_str_of(path), NAMED);
    for (size_t next_link = 0; walker.pending.count || next_link < walker.links.count;) {
        PDB_TRY(pdb_stop_check(stop, err));
        if (walker.pending.count)
            visit(&walker, walker.pending.at[--walker.pending.count], FOUND);
        else
            visit(&walker, walker.links.at[next_link++], LINKED);
    }
    pdb_arena_free(walker.scratch);
    return PDB_OK;
}
