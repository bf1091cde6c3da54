#!/bin/sh
# record.sh PROFDB: records both programs in turn, as folded stacks beside this script.
set -eu
profdb=$(realpath "$1")
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
javac -d "$work" Ledger.java

record_java() {
    java -XX:+UseSerialGC -cp "$work" \
        "-XX:StartFlightRecording=filename=$work/profile,jdk.ExecutionSample#period=2ms" Ledger "$1"
}

record_node() {
    node --cpu-prof --cpu-prof-dir="$work" --cpu-prof-name=profile routes.mjs "$1"
}

for program in java node; do
    mkdir -p "$program"
    printf 'order\tarm\tfile\twall_s\tcpu_s\tops\tall_ops\tload\n' >"$program/runs.tsv"
    order=0
    for _ in 1 2 3 4 5; do
        for arm in $(shuf -e base base slower uniform); do
            order=$((order + 1))
            "record_$program" "$arm" >/dev/null
            "$profdb" query "\"$work/profile\"" --type samples --format folded |
                grep -v '^#' | gzip -9n >"$program/$order-$arm.gz"
            printf '%s\t%s\t%s\t\t\t1\t1\t\n' $order "$arm" "$order-$arm.gz" >>"$program/runs.tsv"
        done
    done
done
