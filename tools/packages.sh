#!/bin/sh
# Checks for, or installs, groups of the packages in packages.txt.
#
#     tools/packages.sh check|install GROUP...
set -eu

list=$(dirname "$0")/packages.txt

# Only the compiler knows where it looks for headers.
present() {
    # CC and CPPFLAGS may each hold several words.
    # shellcheck disable=SC2086
    case $1 in
    cc) command -v "${compiler%% *}" ;;
    '<'*) echo "#if !__has_include($1)
#error missing
#endif" | $compiler ${CPPFLAGS:-} -E - ;;
    clang:*) ls "$(clang -print-runtime-dir)/libclang_rt.${1#clang:}"* ;;
    python:*) python3 -c "import ${1#python:}" ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

# The first of a|b that apt knows.
known_name() {
    for name in $(echo "$1" | tr '|' ' '); do
        if apt-cache show "$name" 2>/dev/null | grep -q '^Version:'; then break; fi
    done
    echo "$name"
}

missing() {
    while read -r group package proof; do
        case " $* " in
        *" $group "*) present "$proof" || echo "$package" ;;
        esac
    done <"$list" | sort -u | tr '\n' ' ' | sed 's/ $//'
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

case ${1:-} in
check | install) action=$1 ;;
*) fail "usage: $0 check|install GROUP..." ;;
esac
shift
compiler=${CC:-cc}
packages=$(missing "$@")
[ -n "$packages" ] || exit 0

command -v apt-get >/dev/null ||
    fail "These are missing, by their Debian names: $packages" \
        "Install what your system calls them, and try again."
[ "$action" = install ] ||
    fail "These packages are missing: $packages" \
        "Install them, or let 'make setup' do so."
[ "$(id -u)" -eq 0 ] || command -v sudo >/dev/null ||
    fail "These packages are missing, and there is no sudo. As root, run:" \
        "    apt-get update && apt-get install $packages"

echo "Installing: $packages"
# One broken source in apt's list should not stop us, if the packages can be had.
as_root apt-get update -qq || echo "apt-get update failed; trying with the lists at hand" >&2
names=$(for package in $packages; do known_name "$package"; done)
# shellcheck disable=SC2086
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $names

packages=$(missing "$@")
[ -z "$packages" ] || fail "Installed, but still not usable: $packages"
