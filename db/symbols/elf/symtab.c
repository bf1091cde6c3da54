#include "db/symbols/elf/libdw.h"
#include "db/symbols/elf/sources.h"

struct symbol {
    uint64_t low, high;
    const char *name;
    bool sized; /* otherwise `high` is the end of its section */
    int rank;   /* among the names of one function; the lowest is shown */
};

struct symbols {
    struct symbol *at;
    size_t count, capacity;
};

static const struct pdb_section *section_of_type(const struct pdb_binary *binary, GElf_Word type)
{
    for (size_t i = 0; i < binary->sections.count; i++)
        if (binary->sections.at[i].header.sh_type == type)
            return &binary->sections.at[i];
    return NULL;
}

static struct symbol symbol_of(const struct pdb_binary *binary, const GElf_Sym *entry,
                               const char *name)
{
    const GElf_Shdr *section = &binary->sections.at[entry->st_shndx].header;
    uint64_t low = entry->st_value;
    if (binary->header.e_machine == EM_ARM) /* the lowest bit marks Thumb code */
        low -= low % 2;
    int local = GELF_ST_BIND(entry->st_info) == STB_LOCAL;
    int underscores = (int)PDB_MIN(strspn(name, "_"), 3);
    return (struct symbol){
        low, entry->st_size ? low + entry->st_size : section->sh_addr + section->sh_size, name,
        entry->st_size != 0, 8 * !entry->st_size + 4 * local + underscores};
}

static enum pdb_status list_functions(const struct pdb_binary *binary,
                                      const struct pdb_section *table, struct pdb_arena *arena,
                                      struct symbols *out, struct pdb_error *err)
{
    Elf_Data *data = pdb_dw.elf_getdata(table->handle, NULL);
    if (!data)
        return pdb_binary_damaged("symbols", err);
    GElf_Sym entry;
    for (int i = 0; pdb_dw.gelf_getsym(data, i, &entry); i++) {
        int type = GELF_ST_TYPE(entry.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || entry.st_shndx == SHN_UNDEF ||
            entry.st_shndx >= binary->sections.count || !pdb_is_code(binary, entry.st_value))
            continue;
        const char *name = pdb_dw.elf_strptr(binary->elf, table->header.sh_link, entry.st_name);
        if (!name)
            return pdb_binary_damaged("symbols' names", err);
        PDB_PUSH(arena, *out, symbol_of(binary, &entry, name));
    }
    return PDB_OK;
}

static int compare_symbols(const void *a, const void *b, void *unused)
{
    const struct symbol *x = a, *y = b;
    (void)unused;
    return x->low != y->low     ? PDB_ORDER(x->low, y->low)
           : x->rank != y->rank ? PDB_ORDER(x->rank, y->rank)
                                : strcmp(x->name, y->name);
}

static void add_symbol(struct pdb_draft *draft, const char *name, uint64_t low, uint64_t high)
{
    struct pdb_routine routine = {pdb_draft_string(draft, name), 0, PDB_NONE, {PDB_NONE}};
    pdb_draft_span(draft, &draft->symbols, low, high, pdb_draft_routine(draft, routine));
}

/* The stubs that call other libraries have no symbols, and would seem to be missing for ever. */
static void add_stubs(const struct pdb_binary *binary, struct pdb_draft *draft)
{
    for (size_t i = 0; i < binary->sections.count; i++) {
        const GElf_Shdr *header = &binary->sections.at[i].header;
        if (pdb_str_starts(pdb_str_of(binary->sections.at[i].name), ".plt"))
            add_symbol(draft, ".plt", header->sh_addr, header->sh_addr + header->sh_size);
    }
}

enum pdb_status pdb_read_symtab(const struct pdb_binary *binary, struct pdb_draft *draft,
                                bool *complete, struct pdb_error *err)
{
    const struct pdb_section *table = section_of_type(binary, SHT_SYMTAB);
    struct symbols symbols = {0};
    *complete = table != NULL;
    if (table || (table = section_of_type(binary, SHT_DYNSYM)))
        PDB_TRY(list_functions(binary, table, draft->arena, &symbols, err));
    pdb_sort(symbols.at, symbols.count, sizeof *symbols.at, compare_symbols, NULL);
    for (size_t i = 0, next = 0; i < symbols.count; i = next) {
        struct symbol symbol = symbols.at[i];
        while (next < symbols.count && symbols.at[next].low == symbol.low)
            next++;
        /* One with no size reaches to the next, unless those between may have been stripped. */
        if (!symbol.sized && !*complete)
            continue;
        if (!symbol.sized && next < symbols.count)
            symbol.high = PDB_MIN(symbol.high, symbols.at[next].low);
        add_symbol(draft, symbol.name, symbol.low, symbol.high);
    }
    add_stubs(binary, draft);
    return PDB_OK;
}
