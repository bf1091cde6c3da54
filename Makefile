# `make` builds build/profdb. Each file under mk/ adds one topic's rules.
# SAN=address or SAN=thread builds a checked copy in build/address or build/thread.

VERSION := 0.1.0
B := build$(if $(SAN),/$(SAN))

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
SAN_address := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer \
	-DPDB_SEPARATE_ALLOCATIONS
SAN_thread := -O1 -fsanitize=thread
ALL_CPPFLAGS = -I. -I$(B)/gen -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(CPPFLAGS)
ALL_CFLAGS = -std=c11 -pthread $(WARNINGS) $(CFLAGS) $(SAN_$(SAN))
LIBS := -llmdb -lpcre2-8 -ldeflate -lz -lzstd -lxxhash -lyajl -liberty -lutf8proc -lm -ldl
CLI_LIBS :=

LIB_SOURCES := $(sort $(shell find db grammar query -name '*.c'))
CLI_SOURCES := $(sort $(shell find cli -name '*.c'))
# Files that rules in mk/ write under $(B)/gen.
LIB_GENERATED :=
CLI_GENERATED :=
GENERATED_HEADERS :=

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

include $(sort $(wildcard mk/*.mk))

LIB_OBJECTS := $(LIB_SOURCES:%.c=$(B)/%.o) $(LIB_GENERATED:.c=.o)
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(B)/%.o) $(CLI_GENERATED:.c=.o)

all: $(B)/profdb

# From objects, not the archive, so that a name defined twice is an error.
$(B)/profdb: $(CLI_OBJECTS) $(LIB_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(CLI_LIBS) $(LIBS)

$(B)/libprofdb.a: $(LIB_OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(B)/%.o: %.c | $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(B)/gen/%.o: $(B)/gen/%.c | $(GENERATED_HEADERS)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -rf build

-include $(shell find $(addprefix $(B)/,db grammar query cli tests bench gen) -name '*.d' 2>/dev/null)
