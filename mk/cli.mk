# What the command line needs beyond the library.

CLI_LIBS += -linih

$(B)/cli/%.o: ALL_CPPFLAGS += -DPROFDB_VERSION='"$(VERSION)"'
$(B)/cli/main.o $(B)/cli/manual.o: Makefile
