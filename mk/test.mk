# Each tests/unit/NAME.c is a cmocka program; tests/support/ holds what they share.

UNIT_TESTS := $(patsubst %.c,$(B)/%,$(wildcard tests/unit/*.c))
TEST_SUPPORT := $(patsubst %.c,$(B)/%.o,$(wildcard tests/support/*.c))

$(B)/libsupport.a: $(TEST_SUPPORT)
	@rm -f $@
	@$(AR) qcs $@ $^

$(UNIT_TESTS): %: %.o $(B)/libsupport.a $(B)/libprofdb.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBS)

.PHONY: test-unit
test-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

# ONLY=NAME runs tests/cli/test_NAME.py or tests/interop/test_NAME.py alone.
PYTHON ?= python3
PYTHON_TEST = PROFDB=$(B)/profdb PYTHONPATH=tests/support PYTHONDONTWRITEBYTECODE=1 $(PYTHON)
UNITTEST = $(PYTHON_TEST) -m unittest discover -p 'test_$(or $(ONLY),*).py' -s

.PHONY: test test-cli test-interop
test-cli: $(B)/profdb
	$(UNITTEST) tests/cli

test-interop: $(B)/profdb
	$(UNITTEST) tests/interop

test: test-unit test-cli
