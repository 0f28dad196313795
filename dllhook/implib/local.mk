# The import-library writer, for the command and its tests.
noinst_LIBRARIES += libimplib.a
libimplib_a_SOURCES = \
	dllhook/implib/archive.c dllhook/implib/archive.h \
	dllhook/implib/implib.h \
	dllhook/implib/import_list.c dllhook/implib/import_list.h \
	dllhook/implib/object.c dllhook/implib/object.h \
	dllhook/implib/read_dll.c dllhook/implib/read_dll.h \
	dllhook/implib/read_library.c \
	dllhook/implib/write.c
