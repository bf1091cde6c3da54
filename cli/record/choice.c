#include "cli/record/choice.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "db/formats/common/words.h"

/* Empty if it cannot be read. */
static struct pdb_str start_of(struct pdb_arena *arena, const char *path, size_t size)
{
    char *bytes = pdb_alloc_raw(arena, size, 1);
    FILE *file = fopen(path, "re");
    if (!file)
        return PDB_STR("");
    size = fread(bytes, 1, size, file);
    fclose(file);
    return (struct pdb_str){bytes, size};
}

/* NULL if the name does not tell. */
static const struct cli_profiler *by_name(struct pdb_str path)
{
    struct pdb_str name = pdb_str_basename(path);
    if (pdb_take_prefix(&name, "python"))
        return !name.len || pdb_is_digit(name.ptr[0]) ? &cli_profiler_py_spy : NULL;
    if (pdb_is_among(name, "uv uvx poetry pytest"))
        return &cli_profiler_py_spy;
    if (pdb_is_among(name, "node nodejs npm npx yarn pnpm"))
        return &cli_profiler_node;
    return pdb_is_among(name, "java javac mvn mvnw gradle gradlew") ? &cli_profiler_java : NULL;
}

const struct cli_profiler *cli_profiler_for_program(struct pdb_arena *arena, const char *path)
{
    const struct cli_profiler *found = by_name(pdb_str_of(path));
    struct pdb_str start = start_of(arena, path, PATH_MAX), line = {0};
    if (pdb_take_prefix(&start, "#!"))
        pdb_str_next(&start, '\n', &line);
    while (!found && line.len)
        found = by_name(pdb_take_word(&line).text);
    return found ? found : &cli_profiler_perf;
}

const struct cli_profiler *cli_profiler_for_process(struct pdb_arena *arena, const char *pid)
{
    enum { MAPS_READ = 16 << 20 };
    char program[PATH_MAX];
    if (pdb_str_contains(start_of(arena, pdb_format(arena, "/proc/%s/maps", pid).ptr, MAPS_READ),
                         "/libjvm.so"))
        return &cli_profiler_java;
    ssize_t size = readlink(pdb_format(arena, "/proc/%s/exe", pid).ptr, program, sizeof program);
    const struct cli_profiler *found = by_name((struct pdb_str){program, (size_t)PDB_MAX(size, 0)});
    return found && found != &cli_profiler_java ? found : &cli_profiler_perf;
}

/* Go keeps frame pointers, and has none of the tables that perf would unwind by. Its build id is
 * an ELF note near the start. */
const char *cli_perf_options_for(struct pdb_arena *arena, const char *path)
{
    static const char go_note[] = "\4\0\0\0Go\0";
    struct pdb_str start = start_of(arena, path, 32 << 10);
    return memmem(start.ptr, start.len, go_note, sizeof go_note)
               ? "-e cpu-clock -F 499 -g"
               : "-e cpu-clock -F 499 --call-graph dwarf,16384";
}
