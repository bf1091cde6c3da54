# The real ClickHouse, from its makers' chdb-core package, and the tests that need it.

ENGINE_VENV := build/clickhouse-venv
CLICKHOUSE_PORT ?= 8123
CLICKHOUSE_NATIVE_PORT ?= 9000
CLICKHOUSE_TESTS := $(wildcard tests/clickhouse/test_$(or $(ONLY),*).py)
# The longest first.
CLICKHOUSE_RUNS := $(addprefix run/,$(filter %shards.py,$(CLICKHOUSE_TESTS)) \
	$(filter-out %shards.py,$(CLICKHOUSE_TESTS)))

.PHONY: clickhouse test-clickhouse $(CLICKHOUSE_RUNS)

# The engine needs none of the packages that its Python interface asks for.
$(ENGINE_VENV)/ready: tests/clickhouse/requirements.txt
	@$(PACKAGES) install clickhouse
	python3 -m venv $(ENGINE_VENV)
	$(ENGINE_VENV)/bin/pip install -q --disable-pip-version-check --no-deps -r $<
	@touch $@

clickhouse: $(ENGINE_VENV)/ready
	@$(ENGINE_VENV)/bin/python tests/clickhouse/engine.py build/clickhouse \
		--port $(CLICKHOUSE_PORT) --native-port $(CLICKHOUSE_NATIVE_PORT)

# SHORT=1 leaves out the tests that are marked as long.
test-clickhouse: $(CLICKHOUSE_RUNS)

$(CLICKHOUSE_RUNS): run/%: $(B)/profdb $(B)/tests/store/contract $(ENGINE_VENV)/ready
	@echo '== $*'; SHORT=$(SHORT) $(PYTHON_TEST) -m unittest discover -s $(*D) -p $(*F)

run/tests/clickhouse/test_fleet.py: $(B)/fleet
