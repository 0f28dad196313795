/* host/download_posix.c: HTTP through libcurl, and cabinets through libmspack. */
#include "host/download.h"

#include "support/arena.h"

#include <curl/curl.h>
#include <mspack.h>

/* One for the process, which keeps connections open between files. */
static CURL *session;

static void read_head(struct download *download)
{
    long status = 0;
    curl_off_t length = 0;
    curl_easy_getinfo(session, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(session, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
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
    if (!session)
        session = curl_easy_init();
    need_memory(session != NULL);
    curl_easy_setopt(session, CURLOPT_URL, download->url);
    curl_easy_setopt(session, CURLOPT_USERAGENT, "tickprof");
    curl_easy_setopt(session, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(session, CURLOPT_MAXREDIRS, (long)DOWNLOAD_MAX_REDIRECTS);
    curl_easy_setopt(session, CURLOPT_REDIR_PROTOCOLS_STR,
                     text_starts_caseless(download->url, "https:") ? "https" : "http,https");
    curl_easy_setopt(session, CURLOPT_CONNECTTIMEOUT, (long)download->timeout_seconds);
    curl_easy_setopt(session, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(session, CURLOPT_LOW_SPEED_TIME, (long)download->timeout_seconds);
    curl_easy_setopt(session, CURLOPT_WRITEFUNCTION, pass_on);
    curl_easy_setopt(session, CURLOPT_WRITEDATA, download);
    CURLcode code = curl_easy_perform(session);
    read_head(download);
    download->problem = curl_easy_strerror(code);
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
