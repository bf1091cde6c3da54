# `make test-collector` has the OpenTelemetry Collector's HTTP exporter send to the server. It is
# apart from test-interop, since building that takes two minutes of CPU.

.PHONY: test-collector
test-collector: $(B)/profdb
	@$(PYTHON_TEST) -m unittest discover -s tests/interop/collector
