#!/bin/sh
# What `make demo` shows. Run from the top of the project: tools/demo.sh PROFDB [FOLDER]
set -eu

program=$1
folder=${2:-build/demo}
mkdir -p "$folder"

# Prints a command as one would type it, then runs it.
show() {
    printf '\n$ %s' "$program"
    for word in "$@" --db "$folder/db"; do
        case $word in
        *[!A-Za-z0-9_./=-]*) printf " '%s'" "$word" ;;
        *) printf ' %s' "$word" ;;
        esac
    done
    echo
    "$program" "$@" --db "$folder/db"
}

rm -rf "$folder/db"
echo
echo "examples/shop holds real profiles of a Go service: ten runs of each experiment."
show ingest --path-labels 'examples/{service}/{arm}/*' \
    examples/shop/base examples/shop/slower examples/shop/mix

echo
echo "In 'slower', one function does more work:"
show diff 'cpu{arm="base"}' 'cpu{arm="slower"}' 'top 5'

echo
echo "In 'mix', the code is the same but the requests are not:"
show diff 'cpu{arm="base"}' 'cpu{arm="mix"}' 'top 3'

show diff 'cpu{arm="base"}' 'cpu{arm="slower"}' -o "$folder/diff.svg" -o "$folder/diff.html"
echo
echo "Open $folder/diff.html or $folder/diff.svg in a browser for the flame graph."
echo "To explore further: $program --db $folder/db shell (or serve)"
