#include "db/text/base64.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void pdb_put_base64(struct pdb_buf *buf, struct pdb_str bytes)
{
    for (size_t at = 0; at < bytes.len; at += 3) {
        size_t count = PDB_MIN(bytes.len - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)(uint8_t)bytes.ptr[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            pdb_buf_char(buf, i <= count ? alphabet[bits >> (18 - 6 * i) & 63] : '=');
    }
}

bool pdb_base64_decode(struct pdb_arena *arena, struct pdb_str text, struct pdb_str *bytes)
{
    while (pdb_str_ends(text, "="))
        text.len--;
    char *out = PDB_RAW_ARRAY(arena, char, text.len / 4 * 3 + 2);
    size_t len = 0;
    uint32_t bits = 0, held = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i] == '-' ? '+' : text.ptr[i] == '_' ? '/' : text.ptr[i];
        const char *digit = memchr(alphabet, c, 64);
        if (!digit)
            return false;
        bits = bits << 6 | (uint32_t)(digit - alphabet);
        held += 6;
        if (held >= 8) {
            held -= 8;
            out[len++] = (char)(bits >> held);
        }
    }
    *bytes = (struct pdb_str){out, len};
    return held < 6;
}
