#!/bin/sh
# Usage: run.sh BUILD_DIR TARGET SECONDS
# What the fuzzer learns stays in BUILD_DIR/corpus/TARGET, and what fails in BUILD_DIR/found/.
set -eu
build=$1 target=$2 seconds=$3
corpus=$build/corpus/$target
mkdir -p "$corpus" "$build/found"

# Small inputs run fastest. Lines can be cut short; other formats are of use only whole.
case $target in
jfr) size=65536 ;;
query) size=512 ;;
*) size=8192 ;;
esac
for file in "${PROFDB_CORPUS:-../shared/corpus}/$target"/*; do
    [ -f "$file" ] || continue
    gzip -dcf "$file" | head -c "$size" >"$corpus/${file##*/}"
done

# The sanitizers of older compilers crash at random under wide address randomisation.
if setarch -R true 2>/dev/null; then set -- setarch -R; else set --; fi
echo "== fuzzing $target for $seconds seconds"
exec "$@" "$build/fuzzers/$target" -max_total_time="$seconds" -max_len="$size" -timeout=20 \
    -verbosity=0 -print_final_stats=1 -artifact_prefix="$build/found/$target-" \
    "$corpus" "tests/fuzz/inputs/$target"
