#!/bin/sh
# embed.sh FILE...: writes a C header whose `embedded_files` holds each file's name and bytes.
set -eu

index=0
for file; do
    echo "static const unsigned char embedded_${index}[] = {"
    od -An -v -tu1 "$file" | sed 's/  *\([0-9][0-9]*\)/\1,/g'
    echo "0};"
    index=$((index + 1))
done

echo "static const struct { const char *name, *bytes; size_t size; } embedded_files[] = {"
index=0
for file; do
    echo "{\"${file##*/}\", (const char *)embedded_$index, sizeof embedded_$index - 1},"
    index=$((index + 1))
done
echo "};"
