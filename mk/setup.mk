# Packages, the demo and installation. Only `setup`, the demos and `test` ever install a package.

PACKAGES = CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' sh tools/packages.sh
# For a make that a recipe starts: on every core, unless the user has chosen.
SUBMAKE_FLAGS = --no-print-directory \
	$(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN))

# Say what is missing once and by name, not as a compiler error.
ifeq ($(filter setup demo demo-watch test clean uninstall,$(MAKECMDGOALS))$(wildcard build/.packages),)
ifneq ($(shell $(PACKAGES) check build && mkdir -p build && touch build/.packages && echo ok),ok)
$(error cannot build without them)
endif
endif

.PHONY: setup demo demo-watch install uninstall
setup:
	@$(PACKAGES) install build test

demo:
	@$(PACKAGES) install build
	@echo 'Building $(B)/profdb'
	@$(MAKE) -s $(SUBMAKE_FLAGS) all
	@sh tools/demo.sh $(B)/profdb

demo-watch:
	@$(PACKAGES) install build demo
	@$(MAKE) -s $(SUBMAKE_FLAGS) all
	@sh examples/watch/demo.sh $(B)/profdb

PREFIX ?= /usr/local
INSTALLED_PROGRAM = $(DESTDIR)$(PREFIX)/bin/profdb
INSTALLED_MANUAL = $(DESTDIR)$(PREFIX)/share/man/man1/profdb.1
INSTALLED_BASH = $(DESTDIR)$(PREFIX)/share/bash-completion/completions/profdb
INSTALLED_ZSH = $(DESTDIR)$(PREFIX)/share/zsh/site-functions/_profdb
INSTALLED_DOCS = $(DESTDIR)$(PREFIX)/share/doc/profdb
INSTALLED_UNIT = $(INSTALLED_DOCS)/examples/profdb.service

$(B)/profdb.1: $(B)/profdb
	$< manual >$@

$(B)/completion.%: $(B)/profdb
	$< completion $* >$@

install: $(B)/profdb $(B)/profdb.1 $(B)/completion.bash $(B)/completion.zsh
	install -D -m 755 $(B)/profdb "$(INSTALLED_PROGRAM)"
	install -D -m 644 $(B)/profdb.1 "$(INSTALLED_MANUAL)"
	install -D -m 644 $(B)/completion.bash "$(INSTALLED_BASH)"
	install -D -m 644 $(B)/completion.zsh "$(INSTALLED_ZSH)"
	install -D -m 644 -t "$(INSTALLED_DOCS)" LICENSE $(wildcard docs/*.md)
	install -D -m 644 deploy/profdb.service "$(INSTALLED_UNIT)"
	install -D -m 644 deploy/alerts.yaml "$(INSTALLED_DOCS)/examples/alerts.yaml"
	sed -i 's|/usr/local/bin/|$(PREFIX)/bin/|' "$(INSTALLED_UNIT)"

uninstall:
	rm -f "$(INSTALLED_PROGRAM)" "$(INSTALLED_MANUAL)" "$(INSTALLED_BASH)" "$(INSTALLED_ZSH)"
	rm -rf "$(INSTALLED_DOCS)"
