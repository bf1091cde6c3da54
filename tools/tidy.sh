#!/bin/sh
# clang-tidy, silent unless it finds something: tools/tidy.sh 'COMPILER FLAGS' FILE...
set -u

flags=$1
shift
status=0
# One file a process: the analyser of version 14 loses track of va_start after the first.
for file in "$@"; do
    # The analyser's default budget takes ten times as long, and finds little more.
    # shellcheck disable=SC2086
    report=$(clang-tidy --quiet "$file" -- $flags \
        -Xclang -analyzer-config -Xclang max-nodes=15000 2>&1) && continue
    printf '%s\n' "$report" | grep -v ' generated\.$'
    status=1
done
exit $status
