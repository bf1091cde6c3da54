#!/bin/sh
# Records six runs of each arm of indexer.rs with perf, in turn, as ARM/N.txt.gz beside this script.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
rustc --edition 2021 -O -C force-frame-pointers=yes -o "$work/indexer" indexer.rs
for run in 1 2 3 4 5 6; do
    for arm in base same slower faster mix; do
        mkdir -p "$arm"
        perf record -q -N -e cpu-clock:u -F 999 -g -o "$work/data" "$work/indexer" "$arm"
        perf script -i "$work/data" | sed 's|(/.*/\([^/]*\))$|(\1)|' | gzip -9n >"$arm/$run.txt.gz"
    done
done
