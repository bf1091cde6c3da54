# `make torture` runs the tests of faults at full length, one after another. SEED varies them.

TORTURED := $(or $(ONLY),store_faults damage shortage kills)

.PHONY: torture
torture: $(B)/profdb
	@set -e; for name in $(TORTURED); do \
		TORTURE=1 $(MAKE) -s --no-print-directory test-unit test-cli ONLY=$$name; done
