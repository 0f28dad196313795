# The command's shared plumbing. libreport.a holds all of the command below cli/.
if COMMAND
noinst_LIBRARIES += libreport.a
libreport_a_SOURCES = \
	support/arena.c support/arena.h \
	support/arena_blocks.c support/scratch.h \
	support/duration.c support/duration.h \
	support/escape.c support/escape.h \
	support/json.c support/json.h \
	support/message.c support/message.h \
	support/sort.c support/sort.h
endif
