/* runtime/entry/dll.c: the entries of tickprof.dll, the runtime as `run` and `attach` load it. */
#include "runtime/primary.h"
#include "win/launch_config.h"

BOOL WINAPI dll_entry(HINSTANCE self, DWORD reason, void *reserved);
DWORD WINAPI tickprof_attach(void *unused);

BOOL WINAPI dll_entry(HINSTANCE self, DWORD reason, void *reserved)
{
    (void)self;
    (void)reserved;
    const struct runtime_vtable *vtable = runtime_running();
    if (vtable) {
        if (COPY_HAS(vtable, notice))
            vtable->notice(reason);
    } else if (reason == DLL_PROCESS_ATTACH) {
        /* Without a launch config nothing could end the profile, and it would go to the wrong
         * folder. */
        struct launch_config_view view =
            nt_open() ? launch_config_open(nt_process_id()) : (struct launch_config_view){0};
        if (!view.config)
            return FALSE;
        runtime_start(true);
        launch_config_close(&view);
    }
    return TRUE;
}

/* The thread that an attaching launcher makes, after the one that loads the DLL. */
DWORD WINAPI tickprof_attach(void *unused)
{
    (void)unused;
    const struct runtime_vtable *vtable = runtime_running();
    if (VTABLE_HAS(vtable, start_again))
        vtable->start_again();
    return 0;
}
