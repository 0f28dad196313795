/* Stands for both sides of the profiler's ETW listener, and prints what each has seen. With
   -DPROVIDER it is a coreclr.dll that registers and writes events; without, it is the program, and
   takes the place of ntdll's ETW, so that it can start and stop sessions. */
#include <windows.h>

#include <evntprov.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef PROVIDER
static const GUID runtime_id = {
    0xe13c0d23, 0xccbc, 0x4e12, {0x93, 0x1b, 0xd9, 0xcc, 0x2e, 0xee, 0x27, 0xe4}};
static const GUID other_id = {1};
static REGHANDLE handles[2];

static void NTAPI on_control(const GUID *session, ULONG control, UCHAR level, ULONGLONG any,
                             ULONGLONG all, EVENT_FILTER_DESCRIPTOR *filter, void *context)
{
    printf("%s: control %lu level %u any %llx all %llx%s\n", (char *)context, control, level, any,
           all, filter ? " filtered" : "");
    fflush(stdout);
}

__declspec(dllexport) void start(void)
{
    EventRegister(&other_id, on_control, "other", &handles[1]);
    EventRegister(&runtime_id, on_control, "runtime", &handles[0]);
}

/* Announces a method, with the last `missing` bytes of the payload left out. */
__declspec(dllexport) ULONG announce(int provider, void *code, const WCHAR *name, ULONG missing)
{
    uint64_t fixed[5] = {0, 0, (uintptr_t)code, 64};
    EVENT_DESCRIPTOR descriptor = {.Id = 143, .Version = 1, .Level = 4, .Keyword = 0x30};
    EVENT_DATA_DESCRIPTOR parts[] = {{(uintptr_t)fixed, 36},
                                     {(uintptr_t)L"Mock", 10},
                                     {(uintptr_t)name, name ? 2 * wcslen(name) + 2 : 8},
                                     {(uintptr_t)L"()", 6 - missing}};
    return EventWriteTransfer(handles[provider], &descriptor, NULL, NULL, 4, parts);
}
#else
static PENABLECALLBACK callback;
static void *callback_context;
static int registered, written;

static ULONG WINAPI mock_register(const GUID *id, PENABLECALLBACK given, void *context,
                                  REGHANDLE *handle)
{
    callback = given;
    callback_context = context;
    *handle = ++registered;
    return 0;
}

static ULONG WINAPI mock_transfer(REGHANDLE handle, const EVENT_DESCRIPTOR *descriptor,
                                  const GUID *a, const GUID *b, ULONG count, void *parts)
{
    written += handle && descriptor->Id == 143 && count == 4;
    return 77;
}

static void replace(const char *name, void *mock)
{
    uint8_t *code = (uint8_t *)GetProcAddress(GetModuleHandleA("ntdll"), name);
    uint8_t jump[12] = {0x48, 0xb8, [10] = 0xff, 0xe0}; /* mov rax, mock; jmp rax */
    DWORD old;
    memcpy(jump + 2, &mock, 8);
    VirtualProtect(code, sizeof jump, PAGE_EXECUTE_READWRITE, &old);
    memcpy(code, jump, sizeof jump);
}

/* Runs a loop for 100 ms of CPU time. */
static void run(uint8_t *code)
{
    static const uint8_t loop[] = {0xff, 0xc9, 0x75, 0xfc, 0xc3}; /* dec ecx; jnz; ret */
    uint64_t times[4] = {0}, end = 0;
    FILETIME *as = (FILETIME *)times;
    memcpy(code, loop, sizeof loop);
    while (GetThreadTimes(GetCurrentThread(), as, as + 1, as + 2, as + 3) &&
           times[3] < (end = end ? end : times[3] + 1000000))
        ((void (*)(int))code)(5000000);
}

int main(void)
{
    static const GUID session = {2};
    EVENT_FILTER_DESCRIPTOR filter = {0};
    uint8_t *code = VirtualAlloc(NULL, 4096, MEM_COMMIT, PAGE_EXECUTE_READWRITE);
    replace("EtwEventRegister", mock_register);
    replace("EtwEventWriteTransfer", mock_transfer);
    HMODULE dll = LoadLibraryA("coreclr.dll");
    ULONG (*announce)(int, void *, const WCHAR *, ULONG) = (void *)GetProcAddress(dll, "announce");
    GetProcAddress(dll, "start")();

    announce(0, code, L"Before", 0);
    callback(&session, 1, 4, 0x8001, 1, &filter, callback_context);
    announce(0, code + 64, L"During", 0);
    callback(&session, 2, 4, 0x8001, 1, NULL, callback_context);
    callback(&session, 0, 0, 0, 0, NULL, callback_context);
    announce(0, code + 128, L"After", 0);

    announce(1, code, L"OtherProvider", 0);
    announce(0, code, L"CutShort", 1);
    SetLastError(5);
    ULONG status = announce(0, code, NULL, 0);
    DWORD error = GetLastError();
    for (size_t i = 0; i < 3; i++)
        run(code + 64 * i);
    printf("%d written, status %lu, error %lu\n", written, status, error);
    return 0;
}
#endif
