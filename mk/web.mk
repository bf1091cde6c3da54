# The served pages and the HTML export, embedded in the binary; and their checks, which need Node.

PAGE := query/render/page
PAGE_FILES := $(sort $(wildcard $(PAGE)/*.js $(PAGE)/*.css))
WEB_FILES := $(sort $(wildcard $(addprefix cli/web/*.,html js css svg))) $(PAGE_FILES)

$(B)/gen/web_files.h: mk/embed.sh $(WEB_FILES)
	@mkdir -p $(@D)
	@sh mk/embed.sh $(WEB_FILES) >$@

$(B)/gen/export.html: mk/export-page.sh mk/bundle.awk $(PAGE_FILES)
	@mkdir -p $(@D)
	@sh mk/export-page.sh $(PAGE) >$@

$(B)/gen/export_page.h: mk/embed.sh $(B)/gen/export.html
	@sh mk/embed.sh $(B)/gen/export.html >$@

$(B)/cli/web/assets.o: $(B)/gen/web_files.h
$(B)/query/render/picture/html.o: $(B)/gen/export_page.h
GENERATED_HEADERS += $(B)/gen/web_files.h $(B)/gen/export_page.h

WEB_SOURCES := cli/web $(PAGE) tests/browser bench/web

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

.PHONY: test-browser bench-web lint-web
test-browser: $(B)/profdb node_modules/.package-lock.json
	PROFDB=$(B)/profdb node --test --test-concurrency=1 --test-reporter=spec \
		tests/browser/$(PICKED).test.js

bench-web: $(B)/profdb node_modules/.package-lock.json
	PROFDB=$(B)/profdb node bench/web/flame.js

lint: lint-web
lint-web: node_modules/.package-lock.json
	node_modules/.bin/prettier --check --log-level warn $(WEB_SOURCES)
	node_modules/.bin/eslint $(WEB_SOURCES)
	node_modules/.bin/tsc -p jsconfig.json
