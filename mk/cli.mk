# What the command line needs beyond the library.

CLI_LIBS += -linih

$(B)/cli/%.o: ALL_CPPFLAGS += -DPROFDB_VERSION='"$(VERSION)"'
$(B)/cli/main.o $(B)/cli/manual.o: Makefile

# The two subjects of examples/ab. They are never sanitized: they are there to be profiled.
AB_SUBJECTS := build/examples/words-old build/examples/words-new

$(AB_SUBJECTS): $(wildcard examples/ab/*.[ch])
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) -O1 -g -fno-omit-frame-pointer \
		-rdynamic $(if $(filter %-new,$@),-DREGRESSION) -o $@ $(filter %.c,$^) -ldl

# Finding the planted regression is the example's success, and its exit status is 3.
.PHONY: demo-ab
demo-ab: $(B)/profdb $(AB_SUBJECTS)
	$< --db build/examples/db ab examples/ab/workload.ini; test $$? -eq 3

run/tests/interop/test_ab_example.py: $(AB_SUBJECTS)
