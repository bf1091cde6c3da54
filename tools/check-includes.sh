#!/bin/sh
# Includes point one way: cli -> query -> grammar, db. Run from the top of the project.
set -u

status=0

# forbid RULE PATTERN EXCEPTION FOLDER...
forbid() {
    rule=$1 pattern=$2 exception=$3
    shift 3
    if grep -rnE --include='*.[chy]' --include='*.re' "$pattern" "$@" | grep -vE "$exception"; then
        echo "^ $rule" >&2
        status=1
    fi
}

forbid "db/base depends on nothing" '#include "' '"db/base/' db/base
forbid "db depends only on itself" '#include "(cli|query|grammar)/' '^$' db
forbid "grammar uses only db/base" '#include "(cli|query|db)/' '"db/base/' grammar
forbid "query does not use cli" '#include "cli/' '^$' query
forbid "only db includes LMDB" '#include <lmdb.h>' '^$' cli query grammar
forbid "only cli prints or exits" '(^|[^a-z_.>])(printf|puts|perror|exit)\(|\<std(out|err)\>' \
    '^[^:]*:[0-9]+: */?\*' db query grammar
exit $status
