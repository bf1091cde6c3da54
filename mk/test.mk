# Each tests/unit/NAME.c is a cmocka program, and so is tests/store/ as a whole. tests/support/
# holds what they share.

UNIT_TESTS := $(patsubst %.c,$(B)/%,$(wildcard tests/unit/*.c))
TEST_SUPPORT := $(patsubst %.c,$(B)/%.o,$(wildcard tests/support/*.c))

$(B)/libsupport.a: $(TEST_SUPPORT)
	@rm -f $@
	@$(AR) qcs $@ $^

$(UNIT_TESTS): %: %.o $(B)/libsupport.a $(B)/libprofdb.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBS)

$(B)/tests/store/contract: $(patsubst %.c,$(B)/%.o,$(wildcard tests/store/*.c)) \
		$(B)/tests/support/unit.o $(B)/libprofdb.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBS)

# Every test file is a target, so they run side by side under -j. ONLY=NAME picks
# tests/unit/NAME.c, tests/scripts/NAME.test, tests/browser/NAME.test.js, or test_NAME.py in
# one of the other folders. ONLY=contract also picks tests/store/.
CLI_FOLDERS := faults server client cli
PICKED = $(or $(ONLY),*)
UNIT_RUNS := $(patsubst %.c,run/%,$(wildcard tests/unit/$(PICKED).c) \
	$(filter %/contract.c,$(wildcard tests/store/$(PICKED).c)))
CLI_RUNS := $(addprefix run/,$(wildcard $(CLI_FOLDERS:%=tests/%/test_$(PICKED).py)))
INTEROP_RUNS := $(addprefix run/,$(wildcard tests/interop/test_$(PICKED).py))
SCRIPTS := $(wildcard tests/scripts/$(PICKED).test)

# The sanitizers of gcc 12 crash at random under the wider address randomisation of newer kernels.
LAUNCH := $(if $(SAN),$(shell setarch -R true 2>/dev/null && echo setarch -R))
# Their leak check misreads the thread-local storage of a library that is loaded late, as libdw is.
export ASAN_OPTIONS := intercept_tls_get_addr=0:$(ASAN_OPTIONS)
PYTHON ?= python3
PYTHON_TEST = PROFDB=$(B)/profdb PYTHONPATH=tests/support PYTHONDONTWRITEBYTECODE=1 \
	$(LAUNCH) $(PYTHON)

.PHONY: test test-built test-unit test-scripts test-cli test-interop test-threads
.PHONY: $(UNIT_RUNS) $(CLI_RUNS) $(INTEROP_RUNS)

test:
	@$(PACKAGES) install build test
	@$(MAKE) -s -O $(SUBMAKE_FLAGS) test-built
	@$(if $(SAN),,$(MAKE) -s -O $(SUBMAKE_FLAGS) SAN=address test-built)
	@echo 'All tests passed$(if $(SAN),,; also under ASan and UBSan).'

test-built: test-cli test-scripts test-unit
test-unit: $(UNIT_RUNS)
test-cli: $(CLI_RUNS)
test-interop: $(INTEROP_RUNS)

# What is worth running under SAN=thread: the tests whose names hold one of these. Races show
# in a few random worlds, and the other runs check the answers in many.
THREADED := unit/base import store/ store_faults engine_model engine_roll_ups ingest serve
test-threads: export STORE_WORLDS ?= 1
test-threads: export MODEL_WORLDS ?= 5
test-threads: $(foreach run,$(UNIT_RUNS) $(CLI_RUNS), \
	$(if $(strip $(foreach word,$(THREADED),$(findstring $(word),$(run)))),$(run)))

test-scripts: $(B)/profdb
	@$(if $(SCRIPTS),echo '== tests/scripts'; $(PYTHON_TEST) tests/scripts/run.py $(SCRIPTS))

$(UNIT_RUNS): run/%: $(B)/%
	@echo '== $<'; $(LAUNCH) $<

$(CLI_RUNS) $(INTEROP_RUNS): run/%: $(B)/profdb
	@echo '== $*'; $(PYTHON_TEST) -m unittest discover -s $(*D) -p $(*F)
