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
