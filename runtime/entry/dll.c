/* runtime/entry/dll.c: the entries of tickprof.dll, the runtime as `run` and `attach` load it. */
#include "runtime/core/copies.h"
#include "win/launch_config.h"

BOOL WINAPI dll_entry(HINSTANCE self, DWORD reason, void *reserved);
DWORD WINAPI tickprof_attach(void *unused);

BOOL WINAPI dll_entry(HINSTANCE self, DWORD reason, void *reserved)
{
    (void)self;
    (void)reserved;
    const struct instance *instance = instance_running();
    if (instance) {
        if (COPY_HAS(instance, notice))
            instance->notice(reason);
    } else if (reason == DLL_PROCESS_ATTACH) {
        /* Without orders nothing could end the profile, and it would go to the wrong folder. */
        struct orders_view view =
            nt_open() ? orders_open(nt_process_id()) : (struct orders_view){0};
        if (!view.orders)
            return FALSE;
        instance_start(true);
        orders_close(&view);
    }
    return TRUE;
}

/* The thread that an attaching launcher makes, after the one that loads the DLL. */
DWORD WINAPI tickprof_attach(void *unused)
{
    (void)unused;
    const struct instance *instance = instance_running();
    if (INSTANCE_HAS(instance, start_again))
        instance->start_again();
    return 0;
}
