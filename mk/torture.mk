# `make torture` runs the tests of faults at full length, one after another. SEED varies them.

TORTURED := $(or $(ONLY),kills shortage damage store_faults)

.PHONY: torture
torture: $(B)/profdb
	@set -e; for name in $(TORTURED); do \
		TORTURE=1 $(MAKE) -s --no-print-directory test-unit test-cli ONLY=$$name; done
