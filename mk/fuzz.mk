# `make fuzz` runs a libFuzzer target for each reader and for the query parser, one after another.
# ONLY=NAME picks one, and FUZZ_SECONDS is the time for each. It needs clang.

FUZZ_TARGETS := $(notdir $(wildcard tests/fuzz/inputs/*))
FUZZ_SECONDS ?= 600
SAN_fuzz := $(SAN_address) -fsanitize=fuzzer-no-link
FUZZERS := $(FUZZ_TARGETS:%=$(B)/fuzzers/%)

.PHONY: fuzz fuzzers
fuzz:
	@$(MAKE) -s $(SUBMAKE_FLAGS) CC=clang SAN=fuzz fuzzers
	@set -e; for target in $(or $(ONLY),$(FUZZ_TARGETS)); do \
		sh tests/fuzz/run.sh build/fuzz $$target $(FUZZ_SECONDS); done

fuzzers: $(FUZZERS)

$(FUZZERS): $(B)/tests/fuzz/main.o $(B)/tests/support/fuzz.o $(B)/libprofdb.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)
