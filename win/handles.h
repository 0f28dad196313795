/* win/handles.h: keeps the runtime's handles open in a program that closes what it does not own.

   A closed handle's value goes to the next object that the program opens, and the runtime would
   then suspend, write to or close that. Any thread; these call only ntdll. */
#ifndef WIN_HANDLES_H
#define WIN_HANDLES_H

#include "win/nt.h"

/* Protects a new handle from being closed, and returns it. NULL stays NULL. */
HANDLE handle_keep(HANDLE handle);

/* Ends the protection, and leaves the handle open. */
void handle_disown(HANDLE handle);

/* Closes a kept handle. Does nothing for NULL. */
void handle_close(HANDLE handle);

/* Has handles_on_close call `watcher` for each of the program's handles, just before it closes. */
typedef void handle_watcher(HANDLE handle);
void handles_watch_closing(handle_watcher *watcher);

/* Replacements for the program's NtClose and NtSetInformationObject, to which a kept handle is an
   invalid one. They keep the program from lifting the protection, and spare it the exception that
   closing a protected handle raises under a debugger. */
NTSTATUS NTAPI handles_on_close(HANDLE handle);
NTSTATUS NTAPI handles_on_set_information(HANDLE handle, ULONG kind, void *value, ULONG bytes);

/* Has handles_on_close pass its calls to `close`; or to ntdll again, for NULL. */
void handles_close_through(NTSTATUS(NTAPI *close)(HANDLE handle));

#endif
