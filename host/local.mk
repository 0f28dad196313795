# The command's operating system.
if COMMAND
libreport_a_SOURCES += host/download.h host/host.h host/output_files.c host/output_files.h
libreport_a_SOURCES += host/background.h host/browser.h host/file_state.h host/screen.h
libreport_a_SOURCES += host/encoding.c host/encoding.h host/threads.h
if MINGW
libreport_a_SOURCES += \
	win/files.c win/inject.c win/nt.c win/size_limit.c \
	host/background_windows.c \
	host/browser_windows.c \
	host/command_line_windows.c \
	host/console_windows.c \
	host/download_windows.c \
	host/encoding_windows.c \
	host/file_state_windows.c \
	host/files_windows.c \
	host/process_windows.c \
	host/screen_windows.c \
	host/threads_windows.c \
	host/windows_shared.h
else
libreport_a_SOURCES += host/download_posix.c host/files_posix.c host/process_posix.c
libreport_a_SOURCES += host/background_posix.c host/file_state_posix.c host/screen_posix.c
libreport_a_SOURCES += host/browser_posix.c host/encoding_posix.c host/threads_posix.c
libreport_a_SOURCES += host/time_slice.h host/time_slice_posix.c
endif
endif
