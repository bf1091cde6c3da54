# `make lint` checks every file. FILES='a.c b.py' checks only those, in the targets that take files.

FILES ?= $(wildcard $(shell git ls-files -co --exclude-standard 2>/dev/null))
VENV := build/lint-venv

.PHONY: lint lint-format lint-c lint-layout lint-shell lint-python format
lint: lint-format lint-layout lint-shell lint-python lint-c

# $(call over,PATTERNS,COMMAND) runs COMMAND on the files that fit, if there are any.
over = @echo $(filter $1,$(FILES)) | xargs -r $2

lint-format:
	$(call over,%.c %.h,clang-format --dry-run --Werror)

format: $(VENV)/ready
	$(call over,%.c %.h,clang-format -i)
	$(call over,%.py,$(VENV)/bin/ruff format -q)

# After the build, which writes the headers that some files include.
lint-c: $(B)/profdb
	$(call over,%.c,-P $(shell getconf _NPROCESSORS_ONLN) -n 4 sh tools/tidy.sh \
		'$(ALL_CPPFLAGS) -DPROFDB_VERSION="0" -std=c11 $(WARNINGS)')

lint-layout: $(B)/profdb
	@python3 tools/check_layout.py $(B)

lint-shell:
	$(call over,%.sh .ci/run,shellcheck)

lint-python: $(VENV)/ready
	$(call over,%.py,$(VENV)/bin/ruff check -q)
	$(call over,%.py,$(VENV)/bin/ruff format -q --check)
	$(call over,%.py,$(VENV)/bin/mypy)

$(VENV)/ready: tools/lint-requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install -q --disable-pip-version-check -r $<
	@touch $@
