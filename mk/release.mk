# `make dist` packs the sources of the last commit, and `make deb` a Debian package.

DIST := build/profdb-$(VERSION).tar.gz
DEB_ROOT := $(B)/deb/debian/profdb

.PHONY: dist deb
dist:
	@mkdir -p build
	git archive --prefix=profdb-$(VERSION)/ -o $(DIST) HEAD

deb: $(B)/profdb
	@$(PACKAGES) check release
	rm -rf $(B)/deb
	@$(MAKE) -s --no-print-directory install PREFIX=/usr DESTDIR=$(DEB_ROOT)
	sh tools/deb.sh $(B)/deb $(VERSION) $(B)
