#include "db/formats/jfr/events.h"

#include "db/model/types.h"

const struct pdb_jfr_mapping pdb_jfr_mappings[PDB_JFR_SOURCES] = {
    [PDB_JFR_EXECUTION] = {"jdk.ExecutionSample", "process_cpu", "samples", "cpu", NULL,
                           "nanoseconds", "cpu", "nanoseconds"},
    [PDB_JFR_CPU_TIME] = {"jdk.CPUTimeSample", "process_cpu", NULL, "cpu", "samplingPeriod",
                          "nanoseconds", "cpu", "nanoseconds"},
    [PDB_JFR_WALL] = {"profiler.WallClockSample", "wall", "wall_samples", "wall", NULL,
                      "nanoseconds", "wall", "nanoseconds"},
    [PDB_JFR_ALLOC_SAMPLE] = {"jdk.ObjectAllocationSample", "memory", "alloc_sample_objects",
                              "alloc_sample_bytes", "weight", "bytes", "space", "bytes"},
    [PDB_JFR_ALLOC_IN_TLAB] = {"jdk.ObjectAllocationInNewTLAB", "memory",
                               "alloc_in_new_tlab_objects", "alloc_in_new_tlab_bytes", "tlabSize",
                               "bytes", "space", "bytes"},
    [PDB_JFR_ALLOC_OUTSIDE_TLAB] = {"jdk.ObjectAllocationOutsideTLAB", "memory",
                                    "alloc_outside_tlab_objects", "alloc_outside_tlab_bytes",
                                    "allocationSize", "bytes", "space", "bytes"},
    [PDB_JFR_MALLOC] = {"profiler.Malloc", "memory", "malloc_objects", "malloc_bytes", "size",
                        "bytes", "space", "bytes"},
    [PDB_JFR_LIVE] = {"profiler.LiveObject", "memory", "live", NULL, NULL, NULL, "objects",
                      "count"},
    [PDB_JFR_MONITOR] = {"jdk.JavaMonitorEnter", "mutex", "contentions", "delay", "duration",
                         "nanoseconds", "mutex", "count"},
    [PDB_JFR_PARK] = {"jdk.ThreadPark", "block", "contentions", "delay", "duration", "nanoseconds",
                      "block", "count"},
    [PDB_JFR_NATIVE] = {"jdk.NativeMethodSample", "wall", "native_samples", NULL, NULL, NULL,
                        "wall", "nanoseconds"},
};

enum pdb_jfr_source pdb_jfr_source_of(struct pdb_str event)
{
    enum pdb_jfr_source source = 0;
    while (source < PDB_JFR_SOURCES && !pdb_str_is(event, pdb_jfr_mappings[source].event))
        source++;
    return source;
}

struct pdb_type pdb_jfr_sample_type(enum pdb_jfr_source source, bool amount)
{
    const struct pdb_jfr_mapping *mapping = &pdb_jfr_mappings[source];
    struct pdb_str name = pdb_str_of(amount ? mapping->amount : mapping->count);
    return (struct pdb_type){
        .family = pdb_str_of(mapping->family),
        .name = name,
        .unit = amount ? pdb_str_of(mapping->amount_unit) : PDB_STR("count"),
        .period_type = pdb_str_of(mapping->period_type),
        .period_unit = pdb_str_of(mapping->period_unit),
        .gauge = pdb_is_gauge(name),
    };
}
