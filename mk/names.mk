# The scanner behind `names clean`.

LIB_GENERATED += $(B)/gen/query/names/steady.c

$(B)/gen/query/names/steady.c: query/names/steady.re
	@mkdir -p $(@D)
	re2c --case-ranges -W -Wno-nondeterministic-tags -Werror --no-generation-date --no-version -o $@ $<

# Tracking variables through a scanner's thousands of jumps takes gcc ten seconds.
$(B)/gen/query/names/steady.o: ALL_CFLAGS += -g1
