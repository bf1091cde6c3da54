#include "db/net/libcurl.h"

#include <dlfcn.h>
#include <pthread.h>

#define LIBRARY "libcurl.so.4"

struct pdb_curl pdb_curl;
static struct pdb_error failure;

static void load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    bool found = library != NULL;
#define FIND(name) found = found && (pdb_curl.name = dlsym(library, "curl_" #name));
    PDB_CURL_CALLS(FIND)
    if (!found)
        pdb_fail(&failure, PDB_IO, "HTTP needs libcurl: %s", dlerror());
    else if (pdb_curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        pdb_fail(&failure, PDB_IO, "libcurl cannot start");
}

enum pdb_status pdb_curl_load(struct pdb_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return failure.status == PDB_OK ? PDB_OK : pdb_fail(err, PDB_IO, "%s", failure.message);
}
