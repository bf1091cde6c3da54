# The served pages and the HTML export, embedded in the binary.

PAGE_FILES := $(sort $(wildcard query/render/page/*.js query/render/page/*.css))
WEB_FILES := $(sort $(wildcard $(addprefix cli/web/*.,html js css svg))) $(PAGE_FILES)

$(B)/gen/web_files.h: mk/embed.sh $(WEB_FILES)
	@mkdir -p $(@D)
	@sh mk/embed.sh $(WEB_FILES) >$@

$(B)/cli/web/assets.o: $(B)/gen/web_files.h
