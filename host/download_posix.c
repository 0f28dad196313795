/* host/download_posix.c: HTTP through libcurl, and cabinets through libmspack. */
#include "host/download.h"

#include "base/bytes.h"
#include "support/arena.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <mspack.h>
#include <string.h>

/* libcurl and the thirty libraries that it needs take longer to load than a small report does to
   make, so they are loaded for the first download. */
static struct {
    CURL *(*init)(void);
    CURLcode (*setopt)(CURL *, CURLoption, ...);
    CURLcode (*perform)(CURL *);
    CURLcode (*getinfo)(CURL *, CURLINFO, ...);
    const char *(*strerror)(CURLcode);
} curl;

static bool find_function(void *library, const char *name, void *function_pointer)
{
    void *address = dlsym(library, name);
    memcpy(function_pointer, &address, sizeof address);
    return address != NULL;
}

static bool load_curl(void)
{
    static const char *const names[] = {"libcurl.so.4", "libcurl-gnutls.so.4", "cygcurl-4.dll",
                                        "msys-curl-4.dll"};
    void *library = NULL;
    for (size_t i = 0; !library && i < COUNT_OF(names); i++)
        library = dlopen(names[i], RTLD_LAZY);
    return library && find_function(library, "curl_easy_init", &curl.init) &&
           find_function(library, "curl_easy_setopt", &curl.setopt) &&
           find_function(library, "curl_easy_perform", &curl.perform) &&
           find_function(library, "curl_easy_getinfo", &curl.getinfo) &&
           find_function(library, "curl_easy_strerror", &curl.strerror);
}

/* One for the process, which keeps connections open between files. */
static CURL *session;

static void read_head(struct download *download)
{
    long status = 0;
    curl_off_t length = 0;
    curl.getinfo(session, CURLINFO_RESPONSE_CODE, &status);
    curl.getinfo(session, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    download->status = (uint32_t)status;
    download->stated_bytes = length > 0 ? (uint64_t)length : 0;
}

static size_t pass_on(char *bytes, size_t size, size_t count, void *context)
{
    struct download *download = context;
    read_head(download);
    bool goes_on =
        download->status == DOWNLOAD_OK && download->take(download->context, bytes, size * count);
    return goes_on ? size * count : 0;
}

enum download_outcome host_download(struct download *download)
{
    if (!session && !load_curl()) {
        download->problem =
            "libcurl cannot be loaded; install it (on Debian: apt install libcurl4)";
        return DOWNLOAD_SERVER_DOWN;
    }
    if (!session)
        session = curl.init();
    need_memory(session != NULL);
    curl.setopt(session, CURLOPT_URL, download->url);
    curl.setopt(session, CURLOPT_USERAGENT, "tickprof");
    curl.setopt(session, CURLOPT_FOLLOWLOCATION, 1L);
    curl.setopt(session, CURLOPT_MAXREDIRS, (long)DOWNLOAD_MAX_REDIRECTS);
    curl.setopt(session, CURLOPT_REDIR_PROTOCOLS_STR,
                text_starts_caseless(download->url, "https:") ? "https" : "http,https");
    curl.setopt(session, CURLOPT_CONNECTTIMEOUT, (long)download->timeout_seconds);
    curl.setopt(session, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl.setopt(session, CURLOPT_LOW_SPEED_TIME, (long)download->timeout_seconds);
    curl.setopt(session, CURLOPT_WRITEFUNCTION, pass_on);
    curl.setopt(session, CURLOPT_WRITEDATA, download);
    CURLcode code = curl.perform(session);
    read_head(download);
    download->problem = curl.strerror(code);
    if (code == CURLE_OK || code == CURLE_WRITE_ERROR)
        return DOWNLOAD_ANSWERED;
    return download->status && code != CURLE_OPERATION_TIMEDOUT ? DOWNLOAD_BROKEN
                                                                : DOWNLOAD_SERVER_DOWN;
}

bool host_unpack_cabinet(const char *cabinet, const char *to)
{
    struct mscab_decompressor *reader = mspack_create_cab_decompressor(NULL);
    need_memory(reader != NULL);
    struct mscabd_cabinet *opened = reader->open(reader, cabinet);
    bool done =
        opened && opened->files && reader->extract(reader, opened->files, to) == MSPACK_ERR_OK;
    if (opened)
        reader->close(reader, opened);
    mspack_destroy_cab_decompressor(reader);
    return done;
}
