#!/bin/sh
# Packs what `make install` has put under WORK/debian/profdb: tools/deb.sh WORK VERSION OUTPUT
set -eu
umask 022

work=$1 version=$2 output=$3
root=$work/debian/profdb
docs=$root/usr/share/doc/profdb

# Where Debian expects things.
strip "$root/usr/bin/profdb"
gzip -9n "$root/usr/share/man/man1/profdb.1"
mv "$docs/LICENSE" "$docs/copyright"
mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"

mkdir "$root/DEBIAN"
touch "$work/debian/control" # dpkg-shlibdeps runs only beside one
depends=$(cd "$work" && dpkg-shlibdeps -O debian/profdb/usr/bin/profdb)
# These are loaded when first needed, so the binary does not name them.
depends="$depends, libcurl4, libdebuginfod1, libdw1, libedit2, liblzma5, libmicrohttpd12"

cat >"$root/DEBIAN/control" <<END
Package: profdb
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-profdb} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Suggests: linux-perf
Section: devel
Priority: optional
Description: profile database that says what changed, and whether to believe it
 It stores pprof, folded, perf, JFR and other profiles with labels, compares
 two sets of them, and tells a regression from noise or a changed workload.
END
dpkg-deb --root-owner-group --build "$root" "$output"
