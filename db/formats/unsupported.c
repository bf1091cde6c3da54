#include "db/formats/unsupported.h"

#include "db/formats/common/text.h"
#include "db/formats/folded/line.h"

enum { SEARCHED_BYTES = 64 * 1024, TITLE_LINES = 8 };

struct signature {
    struct pdb_str start; /* of a binary file; or of a line near the top of a text */
    const char *holds;    /* somewhere in the head; or NULL */
    const char *what;
    bool stray; /* it can lie beside profiles, and does not stand in for one */
};

#define START(literal)                  \
    {                                   \
        "" literal, sizeof(literal) - 1 \
    }

static const char go_text[] =
    "Go's text form of a profile; fetch it again without ?debug=1 or ?debug=2, or write it with "
    "WriteTo(w, 0)";
static const char legacy_pprof[] =
    "a legacy gperftools profile; convert it with: pprof -proto -output=new.pb.gz BINARY FILE";
static const char callgrind[] =
    "callgrind output, which has no whole stacks; record with perf record -g instead";
static const char flame_graph[] =
    "a picture of a flame graph; give the profile or the folded stacks that it was drawn from "
    "(py-spy: --format raw; async-profiler: -o collapsed)";
static const char web_page[] =
    "an HTML page; if it is an error or a login page saved in place of a profile, fetch that "
    "again with curl --fail";
static const char http_error[] =
    "an error from a web server, saved in place of the profile; open it to see, and fetch the "
    "profile again with curl --fail";
static const char pstats[] =
    "Python cProfile statistics, which have no whole stacks; record with py-spy record --format "
    "raw instead";
static const char perf_report[] =
    "the output of perf report; give the perf.data file, or the output of perf script";
static const char pprof_report[] =
    "a report from pprof; give the profile itself, or the output of pprof -proto";
static const char no_stacks[] =
    "bpftrace output with no stacks; record them with @[kstack, ustack] = count()";
static const char bcc[] = "a report from a BCC tool; record with -f, which folds it";
static const char jfr_report[] = "a report from the jfr tool; give the recording itself";
static const char gzip_as_text[] =
    "gzip data that was spoilt by being saved as text, as PowerShell's > does; fetch it again "
    "with curl.exe -o FILE";
static const char pyinstrument[] = "pyinstrument's own JSON; record with -r speedscope";
static const char archive[] = "an archive; unpack it and give the folder";

static const struct signature binaries[] = {
    {START("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"), NULL, legacy_pprof},
    {START("\0\0\0\0\3\0\0\0\0\0\0\0"), NULL, legacy_pprof},
    {START("go 1."), " trace",
     "a Go execution trace; get a profile from it with: go tool trace -pprof=sched FILE", true},
    {START("\xfb\xa9\3"), NULL, pstats},
    {START("\xfb\x29\3"), NULL, pstats},
    {START("{(\3\0\0\0"), NULL, pstats},
    {START("gmon\1"), NULL, "gprof data, which has no whole stacks; record with perf record -g"},
    {START("JAVA PROFILE 1."), NULL,
     "a Java heap dump; record a profile with -XX:StartFlightRecording instead", true},
    {START("Nettrace\x14"), NULL,
     "a .NET trace; convert it with: dotnet-trace convert --format speedscope FILE"},
    {START("MOJ\1"), NULL, "Austin's binary form; convert it with mojo2austin"},
    {START("MOJ\2"), NULL, "Austin's binary form; convert it with mojo2austin"},
    {START("MOJ\3"), NULL, "Austin's binary form; convert it with mojo2austin"},
    {START("SIMPLEPERF\1"), NULL, "a simpleperf report; give the output of report_sample.py"},
    {START("BZh"), "1AY&SY", "compressed with bzip2; unpack it with bunzip2, or pipe in bzcat"},
    {START("\4\"M\x18"), NULL, "compressed with lz4; unpack it with lz4 -d, or pipe in lz4cat"},
    /* gzip's second byte as code pages 437, 1252 and Latin-1 show it, or as a character lost. */
    {START("\x1f\xc3\xaf\b"), NULL, gzip_as_text},
    {START("\x1f\xe2\x80\xb9\b"), NULL, gzip_as_text},
    {START("\x1f\xc2\x8b\b"), NULL, gzip_as_text},
    {START("\x1f\xef\xbf\xbd\b"), NULL, gzip_as_text},
    {START("\x1f?\b"), NULL, gzip_as_text},
    {START("PK\3\4"), NULL, archive, true},
    {START("\x7f"
           "ELF"),
     NULL, "a program or a library; for its symbols, use `profdb symbols add`", true},
};

static const struct signature texts[] = {
    {START("heap profile:"), "@ heap/", go_text},
    {START("heap profile:"), NULL, legacy_pprof},
    {START("goroutine profile: total"), NULL, go_text},
    {START("goroutineleak profile: total"), NULL, go_text},
    {START("threadcreate profile: total"), NULL, go_text},
    {START("goroutine "), "]:\n", go_text, true},
    {START("--- contention:"), NULL, go_text},
    {START("--- mutex:"), NULL, go_text},
    {START("--- heapz"), NULL, legacy_pprof},
    {START("--- contentionz"), NULL, legacy_pprof},
    {START("--- threadz"), NULL, legacy_pprof},
    {START("heap_v2/"), NULL,
     "a jemalloc heap profile; convert it with: jeprof --collapsed BINARY FILE"},
    {START("# callgrind format"), NULL, callgrind},
    {START("events:"), "\nfn=", callgrind},
    {START("creator:"), "\nevents:", callgrind},
    {START("version: 1"), "\nevents:", callgrind},
    {START("time_unit:"), "\nsnapshot=", "massif output; convert it to folded stacks first"},
    {START("# Samples:"), "# Event count", perf_report, true},
    {START("# Total Lost Samples:"), NULL, perf_report, true},
    {START("# tracer:"), NULL, "ftrace output; record with perf record -g instead", true},
    {START("Showing nodes accounting for"), NULL, pprof_report, true},
    {START("PeriodType: "), "\nSamples:", pprof_report, true},
    {START("-----------+-------"), "Type: ", pprof_report, true},
    {START("--- Execution profile ---"), NULL,
     "async-profiler's text report; record with -o collapsed or -o jfr"},
    {START("Sampling at "), "\n    -    ", bcc},
    {START("Tracing "), "\n    -    ", bcc},
    {START("Chunks: "), " Event Type ", jfr_report, true},
    {START("jdk."), " {\n  startTime = ", jfr_report, true},
    {START("Statistical profiling result"), NULL,
     "a report from node --prof-process; record with node --cpu-prof in place of --prof", true},
    {START("#!/"), NULL, "a script", true},
    {START("Full thread dump"), NULL,
     "a Java thread dump; fold it with FlameGraph's stackcollapse-jstack.pl", true},
    {START("Attaching "), " probe", no_stacks},
    {START("Attached "), " probe", no_stacks},
    {START("Analysis of sampling "), NULL,
     "the output of macOS's sample; fold it with FlameGraph's stackcollapse-sample.awk"},
    {START("v8-version,"), NULL, "a V8 log; record with node --cpu-prof in place of --prof"},
    {START("version https://git-lfs."), NULL,
     "a Git LFS pointer; fetch the profile itself with git lfs pull"},
    {START("404 page not found"), NULL, http_error},
    {START("Could not enable CPU profiling"), NULL, http_error},
    {START("profile duration exceeds"), NULL, http_error},
    {START("Unknown profile"), NULL, http_error},
    {START("HTTP/"), "\r\n\r\n",
     "an HTTP response with its headers; fetch the profile again without curl's -i"},
    {START("# HELP "), "# TYPE ", "a page of Prometheus metrics", true},
    {START("# mode: full"),
     "# austin:", "Austin's full mode, which has three numbers a line; record without -f"},
    {START("real "), "\nuser ", "the output of time", true},
    {START("mode: "), ".go:", "a Go coverage report", true},
};

/* In order: the first that fits names a file that starts with '<'. */
static const struct signature markup[] = {
    {START("<"), "<title>all (", flame_graph, true},
    {START("<"), "lame graph", flame_graph, true},
    {START("<"), "lame Graph", flame_graph, true},
    {START("<"), "flamegraph", flame_graph, true},
    {START("<"), "async-profiler", flame_graph, true},
    {START("<"), "<Error>", http_error},
    {START("<!DOCTYPE html"), NULL, web_page},
    {START("<!DOCTYPE HTML"), NULL, web_page},
    {START("<!doctype html"), NULL, web_page},
    {START("<"), "<html", web_page},
    {START("<"), "<HTML", web_page},
    {START("<"), "<svg", "an SVG picture; if it is a flame graph, give the profile behind it",
     true},
    {START("<?xml"), NULL, "XML", true},
};

static const struct signature json[] = {
    {START("{"), "\"node_fields\"",
     "a V8 heap snapshot, which has objects and no stacks; record a profile with node --cpu-prof",
     true},
    {START("{"), "\"resourceProfiles\"",
     "an OTLP export; POST it to /v1development/profiles of profdb serve"},
    {START("{"), "\"dhatFileVersion\"",
     "DHAT's JSON; record allocations with heaptrack, and fold them with heaptrack_print -F"},
    {START("{"), "\"flamebearer\"", "a Pyroscope flame graph; export it as pprof instead"},
    {START("{"), "\"missed_samples\"", "stackprof's JSON; fold it with stackprof --stackcollapse"},
    {START("{"), "\"jdk.ExecutionSample\"", jfr_report, true},
    {START("{"), "\"root_frame\"", pyinstrument},
    {START("{"), "\"frame_records\"", pyinstrument},
};

static bool starts_with(struct pdb_str text, struct pdb_str start)
{
    return text.len >= start.len && memcmp(text.ptr, start.ptr, start.len) == 0;
}

static const struct signature *find(const struct signature *table, size_t count,
                                    struct pdb_str start, struct pdb_str head)
{
    for (size_t i = 0; i < count; i++)
        if (starts_with(start, table[i].start) &&
            (!table[i].holds || pdb_str_contains(head, table[i].holds)))
            return &table[i];
    return NULL;
}

static const struct signature *find_in_text(struct pdb_str head)
{
    struct pdb_str rest = pdb_str_trim(head), line;
    for (size_t i = 0; i < TITLE_LINES && pdb_str_next(&rest, '\n', &line); i++) {
        line = pdb_str_trim(line);
        /* Frames such as `<module>` and `[unknown]` open as markup and JSON do. */
        struct pdb_str stack = line;
        bool counted = pdb_take_count(&stack, &(struct pdb_count){0}) && stack.len;
        if (counted && memchr(line.ptr, ';', line.len))
            break;
        const struct signature *found = find(texts, PDB_COUNT(texts), line, head);
        if (!found && i == 0 && !counted)
            found = find(markup, PDB_COUNT(markup), line, head);
        if (!found && i == 0 && !counted)
            found = find(json, PDB_COUNT(json), line, head);
        if (found)
            return found;
    }
    return NULL;
}

enum pdb_status pdb_refuse_unsupported(struct pdb_str head, struct pdb_error *err)
{
    enum { TAR_MAGIC_AT = 257 };
    static const struct signature tar = {START("ustar"), NULL, archive, true};
    head.len = PDB_MIN(head.len, SEARCHED_BYTES);
    const struct signature *found = find(binaries, PDB_COUNT(binaries), head, head);
    if (!found && pdb_is_text(head))
        found = find_in_text(head);
    else if (!found && head.len > TAR_MAGIC_AT)
        found = find(&tar, 1, pdb_str_slice(head, TAR_MAGIC_AT, head.len), head);
    if (!found)
        return PDB_OK;
    if (found->stray)
        return pdb_fail(err, PDB_NOT_PROFILE, "not a profile: it is %s", found->what);
    return pdb_fail(err, PDB_BAD_INPUT, "it is %s", found->what);
}
