# The server's protobuf messages. libmicrohttpd is not linked: see cli/http/mhd.h.

PROTOS := $(wildcard cli/http/routes/wire/proto/*.proto)
PROTO_STEMS := $(PROTOS:cli/http/routes/wire/proto/%.proto=$(B)/gen/%.pb-c)

CLI_GENERATED += $(PROTO_STEMS:=.c)
GENERATED_HEADERS += $(PROTO_STEMS:=.h)
CLI_LIBS += -lprotobuf-c

$(B)/gen/%.pb-c.c $(B)/gen/%.pb-c.h: cli/http/routes/wire/proto/%.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<
