#include "db/formats/perf/elf_file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_at(int fd, uint64_t offset, void *into, size_t size)
{
    return offset <= INT64_MAX && pread(fd, into, size, (off_t)offset) == (ssize_t)size;
}

static struct pdb_str read_build_id(struct pdb_arena *arena, int fd, const Elf64_Shdr *section)
{
    enum { NOTE_HEAD = sizeof(Elf64_Nhdr) + sizeof "GNU", LONGEST = 20 /* that perf keeps */ };
    uint8_t id[LONGEST];
    struct pdb_buf hex = {.arena = arena};
    size_t size = section->sh_size > NOTE_HEAD ? PDB_MIN(section->sh_size - NOTE_HEAD, LONGEST) : 0;
    if (read_at(fd, section->sh_offset + NOTE_HEAD, id, size))
        for (size_t i = 0; i < size; i++)
            pdb_buf_printf(&hex, "%02x", id[i]);
    return pdb_buf_view(&hex);
}

static void read_parts(struct pdb_arena *arena, int fd, struct pdb_elf *elf)
{
    Elf64_Ehdr file;
    Elf64_Shdr names, section;
    Elf64_Phdr segment;
    if (!read_at(fd, 0, &file, sizeof file) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
        file.e_ident[EI_CLASS] != ELFCLASS64 ||
        !read_at(fd, file.e_shoff + file.e_shstrndx * sizeof names, &names, sizeof names))
        return;
    for (size_t i = 0; i < file.e_phnum; i++)
        if (read_at(fd, file.e_phoff + i * sizeof segment, &segment, sizeof segment) &&
            segment.p_type == PT_LOAD)
            PDB_PUSH(arena, elf->segments,
                     (struct pdb_segment){segment.p_offset, segment.p_vaddr, segment.p_filesz});
    for (size_t i = 0; i < file.e_shnum; i++) {
        char name[sizeof ".note.gnu.build-id" + 1] = "";
        if (!read_at(fd, file.e_shoff + i * sizeof section, &section, sizeof section))
            return;
        read_at(fd, names.sh_offset + section.sh_name, name, sizeof name - 1);
        elf->has_lines |= strcmp(name, ".debug_line") == 0 || strcmp(name, ".zdebug_line") == 0;
        if (strcmp(name, ".note.gnu.build-id") == 0)
            elf->build_id = read_build_id(arena, fd, &section);
    }
}

struct pdb_elf pdb_elf_read(struct pdb_arena *arena, const char *path)
{
    struct pdb_elf elf = {0};
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return elf;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        read_parts(arena, fd, &elf);
        close(fd);
    }
    return elf;
}

uint64_t pdb_elf_address(const struct pdb_elf *elf, uint64_t offset)
{
    for (size_t i = 0; i < elf->segments.count; i++)
        if (offset - elf->segments.at[i].offset < elf->segments.at[i].size)
            return offset - elf->segments.at[i].offset + elf->segments.at[i].address;
    return 0;
}
