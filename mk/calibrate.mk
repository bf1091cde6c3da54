# `make calibrate` scores the statistics on cases whose truth is known. ONLY picks cases by name.

TRIALS ?= 1000

$(B)/calibrate: $(patsubst %.c,$(B)/%.o,$(wildcard bench/calibrate/*.c)) $(B)/libprofdb.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

.PHONY: calibrate
calibrate: $(B)/calibrate
	$< examples/shop bench/calibrate/programs ../shared/cases/programs $(TRIALS) '$(ONLY)'
