# The served pages and the HTML export, embedded in the binary; and their checks, which need Node.

PAGE := query/render/page
PAGE_STYLES := $(PAGE)/styles/page.css $(PAGE)/styles/report.css
# What both C and the pages read. Arrays of arrays in JSON are C initialisers but for the brackets.
TABLES := db/text/units.json query/render/common/colours.json
PAGE_SCRIPTS := $(wildcard $(PAGE)/*.js) $(TABLES)
WEB_FILES := cli/web/static/index.html cli/web/static/icon.svg $(B)/gen/app.js $(B)/gen/app.css
WEB_FILES += $(B)/gen/targets.js cli/jobs/scrape/targets.css
BUNDLE = mkdir -p $(@D) && esbuild --bundle --format=esm --log-level=warning --outfile=$@ $<

$(B)/gen/%.inc: %.json
	@mkdir -p $(@D)
	@tr '[]' '{}' <$< >$@

$(B)/gen/app.js: cli/web/main.js $(wildcard cli/web/*.js cli/web/data/*.js) $(PAGE_SCRIPTS)
	@$(BUNDLE)

$(B)/gen/targets.js: cli/jobs/scrape/targets.js $(PAGE_SCRIPTS)
	@$(BUNDLE)

$(B)/gen/export.js: $(PAGE)/export.js $(PAGE_SCRIPTS)
	@$(BUNDLE)

$(B)/gen/app.css: $(PAGE_STYLES) cli/web/static/app.css cli/web/static/overview.css
	@mkdir -p $(@D)
	@cat $^ >$@

$(B)/gen/web_files.h: mk/embed.sh $(WEB_FILES)
	@sh $^ >$@

$(B)/gen/export.html: mk/export-page.sh $(B)/gen/export.js $(PAGE_STYLES)
	@sh $^ >$@

$(B)/gen/export_page.h: mk/embed.sh $(B)/gen/export.html
	@sh $^ >$@

$(B)/gen/refusal_page.h: mk/embed.sh cli/http/refusal.html
	@mkdir -p $(@D)
	@sh $^ >$@

$(B)/cli/http/failure.o: $(B)/gen/refusal_page.h
$(B)/cli/web/assets.o: $(B)/gen/web_files.h
$(B)/query/render/picture/html.o: $(B)/gen/export_page.h
GENERATED_HEADERS += $(B)/gen/refusal_page.h
GENERATED_HEADERS += $(B)/gen/web_files.h $(B)/gen/export_page.h $(TABLES:%.json=$(B)/gen/%.inc)

WEB_SOURCES := cli/web cli/jobs/scrape $(PAGE) tests/browser bench/web

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

.PHONY: test-browser test-firefox bench-web lint-web
test-browser: $(B)/profdb node_modules/.package-lock.json
	PROFDB=$(B)/profdb node --test --test-concurrency=1 --test-reporter=spec \
		tests/browser/$(PICKED).test.js

# Later versions of Playwright send a command that Debian's Firefox lacks.
FIREFOX_DRIVER := build/firefox/node_modules/playwright-core/index.mjs
$(FIREFOX_DRIVER):
	npm install --no-audit --no-fund --prefix build/firefox playwright-core@1.57.0

test-firefox: $(FIREFOX_DRIVER)
	FIREFOX=$(or $(FIREFOX),/usr/bin/firefox-esr) FIREFOX_DRIVER=$< $(MAKE) test-browser

bench-web: $(B)/profdb node_modules/.package-lock.json
	PROFDB=$(B)/profdb node bench/web/flame.js

lint: lint-web
lint-web: node_modules/.package-lock.json
	node_modules/.bin/prettier --check --log-level warn $(WEB_SOURCES) cli/http/refusal.html
	node_modules/.bin/eslint $(WEB_SOURCES)
	node_modules/.bin/tsc -p jsconfig.json
