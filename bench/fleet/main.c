#include <getopt.h>
#include <stdlib.h>

#include "bench/fleet/fleet.h"
#include "db/base/clock.h"

#define USUAL_START (1767225600 * PDB_SECOND) /* 2026-01-01T00:00:00Z */

static const char usage[] =
    "usage: fleet [OPTIONS] DIR PODS MINUTES\n"
    "       fleet [--paths N] --perf BYTES > FILE\n"
    "\n"
    "Writes DIR/pod-P/MMMMM.pb.gz for each pod and minute from 2026-01-01: about 3,000 ticks of\n"
    "CPU over 6,000 functions, each sample with an `endpoint` label. From the half-way minute on,\n"
    "one function costs 50% more. DIR/truth.txt has that function's name, the nanoseconds in each\n"
    "half, and the number of samples.\n"
    "\n"
    "  --csv             also DIR/samples.csv (minute, pod, endpoint, stack, nanoseconds; then\n"
    "                    service and span id, where there are any) and DIR/stacks.csv (stack,\n"
    "                    parent, function)\n"
    "  --paths N         call paths in a service; default 200000\n"
    "  --services N      deal the pods out among programs, in DIR/service-S/pod-P; each has a\n"
    "                    regression, and truth.txt names the first's\n"
    "  --deploy-every N  every N minutes, shift the line numbers in a fifth of the files\n"
    "  --every N         profile only every Nth minute\n"
    "  --pod-life N      replace each pod after N minutes with one of a new name\n"
    "  --span-ids        give every sample a `span_id` label of its own\n"
    "  --start SECONDS   start at this Unix time\n"
    "  --steady          have no regression\n"
    "  --perf BYTES      print that much `perf script` text instead\n";

static const struct option options[] = {
    {"csv", no_argument, NULL, 'c'},
    {"paths", required_argument, NULL, 'n'},
    {"services", required_argument, NULL, 's'},
    {"deploy-every", required_argument, NULL, 'd'},
    {"every", required_argument, NULL, 'e'},
    {"pod-life", required_argument, NULL, 'l'},
    {"span-ids", no_argument, NULL, 'i'},
    {"start", required_argument, NULL, 't'},
    {"steady", no_argument, NULL, 'y'},
    {"perf", required_argument, NULL, 'p'},
    {0},
};

struct request {
    struct pdb_arena *arena;
    struct plan plan;
    size_t perf_bytes;
};

static _Noreturn void refuse(void)
{
    fputs(usage, stderr);
    exit(2);
}

static size_t number(const char *text, long long least, long long most)
{
    char *end;
    long long value = strtoll(text, &end, 10);
    if (*end || value < least || value > most) {
        fprintf(stderr, "fleet: '%s' is not a number from %lld to %lld\n", text, least, most);
        exit(2);
    }
    return (size_t)value;
}

static void read_arguments(int argc, char **argv, struct request *request)
{
    struct plan *plan = &request->plan;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'c')
            plan->csv = true;
        else if (option == 'n')
            plan->paths = number(optarg, TRUNK + 1, INT32_MAX);
        else if (option == 's')
            plan->services = number(optarg, 1, INT32_MAX);
        else if (option == 'd')
            plan->deploy_every = number(optarg, 1, INT32_MAX);
        else if (option == 'e')
            plan->every = number(optarg, 1, INT32_MAX);
        else if (option == 'l')
            plan->pod_life = number(optarg, 1, INT32_MAX);
        else if (option == 'i')
            plan->span_ids = true;
        else if (option == 't')
            plan->start = (int64_t)number(optarg, 1, UINT32_MAX) * PDB_SECOND;
        else if (option == 'y')
            plan->steady = true;
        else if (option == 'p')
            request->perf_bytes = number(optarg, 1, INT64_MAX);
        else
            refuse();
    }
    if (argc - optind != (request->perf_bytes ? 0 : 3))
        refuse();
    if (request->perf_bytes)
        return;
    plan->folder = argv[optind];
    plan->pods = number(argv[optind + 1], (long long)plan->services, INT32_MAX);
    plan->minutes = number(argv[optind + 2], 1, 99999);
}

static enum pdb_status run(void *context, struct pdb_error *err)
{
    struct request *request = context;
    if (!request->arena)
        pdb_out_of_memory();
    if (!request->perf_bytes)
        return folder_write(request->arena, &request->plan, err);
    perf_print(stdout, program_grow(request->arena, request->plan.paths, 0), request->perf_bytes);
    return fflush(stdout) || ferror(stdout) ? pdb_fail_errno(err, "cannot write the text") : PDB_OK;
}

int main(int argc, char **argv)
{
    struct request request = {
        .plan = {.paths = 200000, .services = 1, .every = 1, .start = USUAL_START}};
    struct pdb_error err;
    read_arguments(argc, argv, &request);
    request.arena = pdb_arena_root();
    enum pdb_status status = pdb_guard(run, &request, &err);
    pdb_arena_free(request.arena);
    if (status != PDB_OK)
        fprintf(stderr, "fleet: %s\n", err.message);
    return status != PDB_OK;
}
