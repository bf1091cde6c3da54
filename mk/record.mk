# The scripts that `record` and `ab` put around a command, embedded in the binary.

GENERATED_HEADERS += $(B)/gen/record_scripts.h

$(B)/gen/record_scripts.h: mk/embed.sh cli/record/preload.cjs cli/record/launch.py
	@mkdir -p $(@D)
	@sh $^ >$@
