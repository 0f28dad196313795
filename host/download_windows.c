/* host/download_windows.c: HTTP through WinHTTP, and cabinets through cabinet.dll. */
#include "host/download.h"

#include "host/windows_shared.h"
#include "support/arena.h"
#include "win/nt.h"

#include <fdi.h>
#include <stdlib.h>
#include <winhttp.h>

#define WINHTTP L"winhttp.dll"
#define CABINET L"cabinet.dll"

/* One for the process, which keeps connections open between files. */
static HINTERNET session;

static enum download_outcome note_failure(struct download *download)
{
    DWORD error = GetLastError();
    switch (error) {
    case ERROR_WINHTTP_TIMEOUT:
        download->problem = "Timeout was reached";
        return DOWNLOAD_SERVER_DOWN;
    case ERROR_WINHTTP_REDIRECT_FAILED:
    case ERROR_WINHTTP_UNRECOGNIZED_SCHEME:
        download->problem = "A redirect led nowhere";
        return DOWNLOAD_BROKEN;
    case ERROR_WINHTTP_NAME_NOT_RESOLVED:
        download->problem = "Could not resolve its name";
        break;
    case ERROR_WINHTTP_CANNOT_CONNECT:
        download->problem = "Could not connect";
        break;
    case ERROR_WINHTTP_SECURE_FAILURE:
        download->problem = "Its certificate or encryption was not accepted";
        break;
    default:
        download->problem = arena_format("WinHTTP error %lu", error);
    }
    return download->status ? DOWNLOAD_BROKEN : DOWNLOAD_SERVER_DOWN;
}

/* 0 if the answer has no such header. */
static uint64_t header_number(HINTERNET request, DWORD which)
{
    WCHAR digits[32];
    DWORD bytes = sizeof digits;
    return NT_CALL(WINHTTP, WinHttpQueryHeaders)(request, which, NULL, digits, &bytes, NULL)
               ? strtoull(host_from_wide(digits), NULL, 10)
               : 0;
}

static enum download_outcome exchange(HINTERNET request, struct download *download)
{
    static uint8_t part[1 << 16];
    DWORD redirects = DOWNLOAD_MAX_REDIRECTS;
    DWORD ms = download->timeout_seconds * 1000;
    NT_CALL(WINHTTP, WinHttpSetTimeouts)(request, (int)ms, (int)ms, (int)ms, (int)ms);
    (void)NT_CALL(WINHTTP, WinHttpSetOption)(request, WINHTTP_OPTION_RECEIVE_RESPONSE_TIMEOUT, &ms,
                                             sizeof ms);
    (void)NT_CALL(WINHTTP, WinHttpSetOption)(request, WINHTTP_OPTION_MAX_HTTP_AUTOMATIC_REDIRECTS,
                                             &redirects, sizeof redirects);
    if (!NT_CALL(WINHTTP, WinHttpSendRequest)(request, NULL, 0, NULL, 0, 0, 0) ||
        !NT_CALL(WINHTTP, WinHttpReceiveResponse)(request, NULL))
        return note_failure(download);
    download->status = (uint32_t)header_number(request, WINHTTP_QUERY_STATUS_CODE);
    download->stated_bytes = header_number(request, WINHTTP_QUERY_CONTENT_LENGTH);
    /* A read of more than is available would wait for all of it. */
    for (DWORD count = 0; download->status == DOWNLOAD_OK;) {
        if (!NT_CALL(WINHTTP, WinHttpQueryDataAvailable)(request, &count) ||
            (count && !NT_CALL(WINHTTP, WinHttpReadData)(
                          request, part, count < sizeof part ? count : sizeof part, &count)))
            return note_failure(download);
        if (!count || !download->take(download->context, part, count))
            break;
    }
    return DOWNLOAD_ANSWERED;
}

enum download_outcome host_download(struct download *download)
{
    enum { MAX_PART_UNITS = 2048 };
    static WCHAR host[MAX_PART_UNITS], user[MAX_PART_UNITS], password[MAX_PART_UNITS];
    URL_COMPONENTS url = {.dwStructSize = sizeof url,
                          .lpszHostName = host,
                          .dwHostNameLength = MAX_PART_UNITS,
                          .lpszUserName = user,
                          .dwUserNameLength = MAX_PART_UNITS,
                          .lpszPassword = password,
                          .dwPasswordLength = MAX_PART_UNITS,
                          .dwUrlPathLength = (DWORD)-1};
    if (!session && !nt_load(WINHTTP))
        return note_failure(download);
    if (!session)
        session = NT_CALL(WINHTTP, WinHttpOpen)(L"tickprof", WINHTTP_ACCESS_TYPE_AUTOMATIC_PROXY,
                                                NULL, NULL, 0);
    HINTERNET connection =
        session && NT_CALL(WINHTTP, WinHttpCrackUrl)(host_to_wide(download->url), 0, 0, &url)
            ? NT_CALL(WINHTTP, WinHttpConnect)(session, host, url.nPort, 0)
            : NULL;
    DWORD flags = url.nScheme == INTERNET_SCHEME_HTTPS ? WINHTTP_FLAG_SECURE : 0;
    HINTERNET request = connection ? NT_CALL(WINHTTP, WinHttpOpenRequest)(
                                         connection, NULL, url.lpszUrlPath, NULL, NULL, NULL, flags)
                                   : NULL;
    if (request && url.dwUserNameLength)
        (void)NT_CALL(WINHTTP, WinHttpSetCredentials)(
            request, WINHTTP_AUTH_TARGET_SERVER, WINHTTP_AUTH_SCHEME_BASIC, user, password, NULL);
    enum download_outcome outcome = request ? exchange(request, download) : note_failure(download);
    if (request)
        NT_CALL(WINHTTP, WinHttpCloseHandle)(request);
    if (connection)
        NT_CALL(WINHTTP, WinHttpCloseHandle)(connection);
    return outcome;
}

/* cabinet.dll passes its callbacks no context, and only short paths. */
static struct {
    const char *cabinet;
    FILE *output;
    bool is_whole;
} unpacking;

static FNALLOC(cabinet_alloc)
{
    return malloc(cb);
}

static FNFREE(cabinet_free)
{
    free(pv);
}

static FNOPEN(cabinet_open) /* NOLINT(readability-non-const-parameter): the type is Windows' */
{
    (void)pszFile, (void)oflag, (void)pmode;
    FILE *file = host_open(unpacking.cabinet, "rb");
    return file ? (INT_PTR)file : -1;
}

static FNREAD(cabinet_read)
{
    return (UINT)fread(pv, 1, cb, (FILE *)hf);
}

static FNWRITE(cabinet_write)
{
    return (UINT)fwrite(pv, 1, cb, (FILE *)hf);
}

static FNCLOSE(cabinet_close)
{
    return (FILE *)hf == unpacking.output ? 0 : fclose((FILE *)hf);
}

static FNSEEK(cabinet_seek)
{
    return fseek((FILE *)hf, dist, seektype) ? -1 : ftell((FILE *)hf);
}

static FNFDINOTIFY(cabinet_notify)
{
    switch (fdint) {
    case fdintCOPY_FILE:
        return unpacking.is_whole ? 0 : (INT_PTR)unpacking.output;
    case fdintCLOSE_FILE_INFO:
        unpacking.is_whole = (FILE *)pfdin->hf == unpacking.output;
        return TRUE;
    case fdintNEXT_CABINET:
        return -1;
    default:
        return 0;
    }
}

bool host_unpack_cabinet(const char *cabinet, const char *to)
{
    char name[] = "cabinet";
    char folder[] = "";
    ERF error = {0};
    if (!nt_load(CABINET))
        return false;
    unpacking.cabinet = cabinet;
    unpacking.is_whole = false;
    unpacking.output = host_open(to, "wb");
    if (!unpacking.output)
        return false;
    HFDI reader =
        NT_CALL(CABINET, FDICreate)(cabinet_alloc, cabinet_free, cabinet_open, cabinet_read,
                                    cabinet_write, cabinet_close, cabinet_seek, cpuUNKNOWN, &error);
    need_memory(reader != NULL);
    bool done = NT_CALL(CABINET, FDICopy)(reader, name, folder, 0, cabinet_notify, NULL, NULL);
    NT_CALL(CABINET, FDIDestroy)(reader);
    return fclose(unpacking.output) == 0 && done && unpacking.is_whole;
}
