# `make gates` runs `ab` and `bench` for real, TRIES times each. ONLY picks a group of trials.

TRIES ?= 10

.PHONY: gates
gates: $(B)/profdb build/examples/words-old
	@$(PYTHON) -B bench/gates/run.py $^ --tries $(TRIES) $(ONLY)
