#include "db/symbols/elf/binary.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "db/model/profile.h"
#include "db/symbols/elf/libdw.h"

enum { MOST_SEGMENTS = 512, LONGEST_ID = 256 };

struct handle {
    int fd;
    Elf *elf;
};

static void release(void *thing)
{
    const struct handle *handle = thing;
    if (handle->elf)
        pdb_dw.elf_end(handle->elf);
    if (handle->fd >= 0)
        close(handle->fd);
}

enum pdb_status pdb_binary_damaged(const char *part, struct pdb_error *err)
{
    return pdb_fail(err, PDB_BAD_INPUT, "the ELF file is damaged: its %s cannot be read: %s", part,
                    pdb_dw.elf_errmsg(-1));
}

static enum pdb_status cut_off(const char *part, struct pdb_error *err)
{
    return pdb_fail(err, PDB_BAD_INPUT, "the ELF file is cut off or damaged: %s is past its end",
                    part);
}

static enum pdb_status open_elf(struct pdb_arena *arena, struct pdb_binary *binary,
                                struct pdb_error *err)
{
    struct handle *handle = pdb_copy(arena, &(struct handle){-1}, 1, sizeof *handle);
    struct stat info;
    char magic[SELFMAG];
    pdb_arena_defer(arena, release, handle);
    handle->fd = open(binary->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (handle->fd < 0 || fstat(handle->fd, &info) != 0)
        return pdb_fail_errno(err, "cannot open it");
    if (!S_ISREG(info.st_mode))
        return pdb_fail(err, PDB_NOT_PROFILE, "not a regular file");
    if (pread(handle->fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
        return pdb_fail(err, PDB_NOT_PROFILE, "not an ELF program, library or debug file");
    PDB_TRY(pdb_dw_load(err));
    binary->elf = handle->elf = pdb_dw.elf_begin(handle->fd, ELF_C_READ_MMAP, NULL);
    if (!binary->elf || !pdb_dw.gelf_getehdr(binary->elf, &binary->header) ||
        !(binary->bytes.ptr = pdb_dw.elf_rawfile(binary->elf, &binary->bytes.len)))
        return pdb_binary_damaged("header", err);
    if (binary->header.e_type != ET_EXEC && binary->header.e_type != ET_DYN)
        return pdb_fail(err, PDB_NOT_PROFILE, "an ELF file, but no program or library");
    return PDB_OK;
}

static enum pdb_status read_sections(struct pdb_arena *arena, struct pdb_binary *binary,
                                     struct pdb_error *err)
{
    size_t count, names, size = binary->bytes.len;
    if (pdb_dw.elf_getshdrnum(binary->elf, &count) != 0 || (binary->header.e_shoff && !count))
        return cut_off("its table of sections", err);
    if (pdb_dw.elf_getshdrstrndx(binary->elf, &names) != 0)
        return pdb_binary_damaged("sections", err);
    for (size_t i = 0; i < count; i++) {
        struct pdb_section section = {.handle = pdb_dw.elf_getscn(binary->elf, i)};
        const GElf_Shdr *header = pdb_dw.gelf_getshdr(section.handle, &section.header);
        if (!header || !(section.name = pdb_dw.elf_strptr(binary->elf, names, header->sh_name)))
            return pdb_binary_damaged("sections", err);
        if (header->sh_type == SHT_NOBITS || header->sh_type == SHT_NULL)
            binary->lacks_code |= (header->sh_flags & SHF_EXECINSTR) != 0;
        else if (header->sh_offset > size || header->sh_size > size - header->sh_offset)
            return cut_off(pdb_format(arena, "section %zu", i).ptr, err);
        else
            section.bytes =
                (struct pdb_str){binary->bytes.ptr + header->sh_offset, header->sh_size};
        PDB_PUSH(arena, binary->sections, section);
    }
    return PDB_OK;
}

/* objcopy spoils the offsets in a debug file. Linkers put each segment at the first offset after
 * the one before that is aligned as its address is, so that is where it will have been. */
static enum pdb_status read_segments(struct pdb_arena *arena, struct pdb_binary *binary,
                                     struct pdb_error *err)
{
    size_t count;
    uint64_t end = 0, base = UINT64_MAX;
    if (pdb_dw.elf_getphdrnum(binary->elf, &count) != 0)
        return pdb_binary_damaged("segments", err);
    for (size_t i = 0; i < PDB_MIN(count, MOST_SEGMENTS); i++) {
        GElf_Phdr header;
        if (!pdb_dw.gelf_getphdr(binary->elf, (int)i, &header))
            return pdb_binary_damaged("segments", err);
        if (header.p_type != PT_LOAD)
            continue;
        if (binary->lacks_code && !header.p_filesz)
            header.p_offset = end + (header.p_vaddr - end) % PDB_MAX(header.p_align, 1);
        end = header.p_offset + header.p_memsz;
        base = PDB_MIN(base, header.p_vaddr);
        if (!(header.p_flags & PF_X))
            continue;
        struct pdb_segment segment = {header.p_offset, header.p_vaddr, header.p_memsz};
        PDB_PUSH(arena, binary->segments, segment);
        segment.offset = (header.p_vaddr - base) | PDB_OFFSET_IN_MEMORY;
        PDB_PUSH(arena, binary->segments, segment);
    }
    return PDB_OK;
}

static struct pdb_str read_build_id(struct pdb_arena *arena, const struct pdb_binary *binary)
{
    enum { GO_NOTE_HEAD = sizeof(GElf_Nhdr) + 4 };
    const void *bytes;
    struct pdb_buf text = {.arena = arena};
    ssize_t size = pdb_dw.dwelf_elf_gnu_build_id(binary->elf, &bytes);
    for (ssize_t i = 0; i < PDB_MIN(size, LONGEST_ID); i++)
        pdb_buf_printf(&text, "%02x", ((const uint8_t *)bytes)[i]);
    const struct pdb_section *go = pdb_section_named(binary, ".note.go.buildid");
    if (!text.len && go && go->bytes.len > GO_NOTE_HEAD)
        pdb_buf_printf(&text, "%.*s", (int)PDB_MIN(go->bytes.len - GO_NOTE_HEAD, LONGEST_ID),
                       go->bytes.ptr + GO_NOTE_HEAD);
    return pdb_buf_view(&text);
}

enum pdb_status pdb_binary_open(struct pdb_arena *arena, const char *path, struct pdb_binary *out,
                                struct pdb_error *err)
{
    *out = (struct pdb_binary){path};
    PDB_TRY(open_elf(arena, out, err));
    PDB_TRY(read_sections(arena, out, err));
    PDB_TRY(read_segments(arena, out, err));
    out->build_id = read_build_id(arena, out);
    out->has_dwarf =
        pdb_section_named(out, ".debug_info") || pdb_section_named(out, ".zdebug_info");
    return PDB_OK;
}

enum pdb_status pdb_binary_require_build(const struct pdb_binary *binary, struct pdb_error *err)
{
    if (!binary->build_id.len)
        return pdb_fail(err, PDB_NOT_PROFILE,
                        "it has no build id to match profiles by; link it with -Wl,--build-id");
    if (!binary->segments.count)
        return pdb_fail(err, PDB_NOT_PROFILE, "it has no code");
    return PDB_OK;
}

const struct pdb_section *pdb_section_named(const struct pdb_binary *binary, const char *name)
{
    for (size_t i = 0; i < binary->sections.count; i++)
        if (binary->sections.at[i].bytes.len && strcmp(binary->sections.at[i].name, name) == 0)
            return &binary->sections.at[i];
    return NULL;
}

bool pdb_is_code(const struct pdb_binary *binary, uint64_t address)
{
    for (size_t i = 0; i < binary->segments.count; i++)
        if (address - binary->segments.at[i].address < binary->segments.at[i].size)
            return address != 0; /* where linkers put what they have discarded */
    return false;
}
