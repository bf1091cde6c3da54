# `make bench` measures profdb beside its peers. ONLY picks groups of rows, BENCH_DIR is where the
# data is kept, and BENCH_FLAGS goes to the driver: try BENCH_FLAGS=--help.

BENCH_DIR ?= build/bench
BENCH_TOOLS := $(B)/fleet $(B)/meter

$(B)/fleet: $(patsubst %.c,$(B)/%.o,$(wildcard bench/fleet/*.c) bench/calibrate/dice.c)
$(B)/meter: $(B)/bench/meter.o
$(BENCH_TOOLS): $(B)/libprofdb.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(B)/libprofdb.a $(LIBS)

.PHONY: bench
bench: $(B)/profdb $(BENCH_TOOLS)
	@$(PYTHON) -B -m bench.driver --build $(B) --work '$(BENCH_DIR)' $(BENCH_FLAGS) $(ONLY)

run/tests/cli/test_bench.py: $(BENCH_TOOLS)
