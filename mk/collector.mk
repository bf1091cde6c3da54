# The OpenTelemetry Collector's HTTP exporter sends to the server. Building that takes two minutes
# of CPU, so COLLECTOR=no leaves it out of test-interop, as does an ONLY that names another test.

.PHONY: test-collector
test-interop: $(if $(filter no,$(COLLECTOR))$(filter-out collector,$(ONLY)),,test-collector)
test-collector: $(B)/profdb
	@echo '== tests/interop/collector'; $(PYTHON_TEST) -m unittest discover -s tests/interop/collector
