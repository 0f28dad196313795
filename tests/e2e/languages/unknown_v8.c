/* Exports what Node does, but as a V8 whose version is the macro VERSION. */
#include <windows.h>

#define EXPORT(name, as)                                                                 \
    __asm__(".section .drectve\n.ascii \" -export:\\\"" as "\\\"\"\n.text\n.globl \"" as \
            "\"\n\"" as "\": jmp " #name)

const char *version(void)
{
    return VERSION;
}

void must_not_be_called(void)
{
    ExitProcess(1);
}

EXPORT(version, "?GetVersion@V8@v8@@SAPEBDXZ");
EXPORT(must_not_be_called, "?TryGetCurrent@Isolate@v8@@SAPEAV12@XZ");
EXPORT(must_not_be_called, "?IsLocked@Locker@v8@@SA_NPEAVIsolate@2@@Z");
EXPORT(must_not_be_called, "?InContext@Isolate@v8@@QEAA_NXZ");
EXPORT(must_not_be_called, "?RequestInterrupt@Isolate@v8@@QEAAXP6AXPEAV12@PEAX@Z1@Z");
EXPORT(must_not_be_called, "?GetLineNumber@UnboundScript@v8@@QEAAHH@Z");
EXPORT(
    must_not_be_called,
    "?SetJitCodeEventHandler@Isolate@v8@@QEAAXW4JitCodeEventOptions@2@P6AXPEBUJitCodeEvent@2@@Z@Z");

int main(void)
{
    LARGE_INTEGER count;
    return !QueryPerformanceCounter(&count) || !QueryPerformanceCounter(&count);
}
