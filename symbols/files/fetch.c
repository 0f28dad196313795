/* symbols/files/fetch.c: one request to a symbol server. */
#include "symbols/files/fetch.h"

#include "base/bytes.h"
#include "host/download.h"
#include "support/arena.h"
#include "support/escape.h"
#include "support/message.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

enum { TIMEOUT_SECONDS = 15, MIN_BYTES_PER_SECOND = 4096, MAX_SERVER_ERRORS = 3 };
enum { HTTP_FORBIDDEN = 403, HTTP_NOT_FOUND = 404, HTTP_GONE = 410 };
enum { CABINET_SIZE_OFFSET = 8, PROGRESS_COLUMNS = 78 };
#define MAX_FILE_BYTES (UINT64_C(4) << 30)

struct transfer {
    struct download download;
    const struct stored_file *wanted;
    FILE *file;
    uint8_t head[STORED_HEAD_BYTES];
    uint64_t bytes, max_bytes;
    time_t start, last_shown;
    const char *refusal;
    bool is_too_slow;
    int write_error;
};

static void add_encoded(struct text *url, const char *part)
{
    text_add(url, "/");
    for (; *part; part++)
        text_printf(url, isalnum((unsigned char)*part) || strchr("-._~", *part) ? "%c" : "%%%02X",
                    (unsigned char)*part);
}

/* Writes over the terminal's current line, and leaves the cursor at its start. */
static void show(const char *line)
{
    if (host_messages_reach_terminal()) {
        fprintf(stderr, "\r%-*.*s\r", PROGRESS_COLUMNS, PROGRESS_COLUMNS, line);
        fflush(stderr);
    }
}

static void show_progress(struct transfer *transfer)
{
    struct text line = {0};
    text_add(&line, "tickprof: fetching ");
    escape_add_text(&line, transfer->wanted->name, "");
    if (transfer->bytes)
        text_printf(&line, ": %.1f", (double)transfer->bytes / 1e6);
    if (transfer->bytes && transfer->download.stated_bytes)
        text_printf(&line, " of %.1f", (double)transfer->download.stated_bytes / 1e6);
    text_add(&line, transfer->bytes ? " MB" : "");
    show(text_string(&line));
    text_free(&line);
}

static bool is_cabinet(const struct transfer *transfer)
{
    return memcmp(transfer->head, "MSCF", 4) == 0;
}

/* A file's first bytes tell how long it may be, so an endless answer is soon stopped. */
static void read_head(struct transfer *transfer, const void *bytes, size_t count)
{
    const struct stored_file *wanted = transfer->wanted;
    size_t lacking = STORED_HEAD_BYTES - (size_t)transfer->bytes;
    memcpy(transfer->head + transfer->bytes, bytes, (size_t)min_u64(count, lacking));
    if (count < lacking)
        return;
    uint64_t most =
        is_cabinet(transfer)
            ? (uint64_t)load_u32(transfer->head + CABINET_SIZE_OFFSET) + STORED_SLACK_BYTES
            : wanted->max_bytes(wanted->identity, transfer->head);
    transfer->max_bytes = min_u64(most, MAX_FILE_BYTES);
}

static bool take(void *context, const void *bytes, size_t count)
{
    struct transfer *transfer = context;
    time_t now = time(NULL);
    if (transfer->bytes < STORED_HEAD_BYTES)
        read_head(transfer, bytes, count);
    transfer->bytes += count;
    uint64_t length = max_u64(transfer->bytes, transfer->download.stated_bytes);
    if (!transfer->max_bytes)
        transfer->refusal = "it is another kind of file, such as a web page";
    else if (length > transfer->max_bytes)
        transfer->refusal = length > MAX_FILE_BYTES ? "it is too large (over 4 GiB)"
                                                    : "it is too large to be that file";
    else if (fwrite(bytes, 1, count, transfer->file) != count)
        transfer->write_error = errno;
    transfer->is_too_slow =
        now - transfer->start > TIMEOUT_SECONDS + (time_t)(transfer->bytes / MIN_BYTES_PER_SECOND);
    if (now != transfer->last_shown)
        show_progress(transfer);
    transfer->last_shown = now;
    return !transfer->refusal && !transfer->write_error && !transfer->is_too_slow;
}

void fetch_warn(const struct symbol_store *store, const struct stored_file *wanted,
                const char *problem)
{
    warn_user("%s from %s is not used: %s; try again, or pass --symbols DIR with the right one",
              wanted->name, store->shown, problem);
}

static enum fetch_result give_up(struct symbol_store *server, const char *problem)
{
    warn_user("the symbol server %s is not asked again in this run: %s; check its address, the "
              "network and any proxy",
              server->shown, problem);
    server->is_given_up = true;
    return FETCH_FAILED;
}

static enum fetch_result judge(struct symbol_store *server, const struct transfer *transfer,
                               enum download_outcome outcome)
{
    const struct download *download = &transfer->download;
    const char *problem = transfer->refusal;
    if (outcome == DOWNLOAD_SERVER_DOWN)
        return give_up(server, download->problem);
    if (transfer->is_too_slow)
        return give_up(server, "It sends less than 4 KiB a second");
    if (download->status == HTTP_NOT_FOUND || download->status == HTTP_GONE)
        return FETCH_NOT_FOUND;
    if (download->status == HTTP_FORBIDDEN)
        return FETCH_FORBIDDEN;
    if (transfer->write_error) {
        problem = arena_format("it cannot be written to %s: %s", server->cache,
                               strerror(transfer->write_error));
    } else if (download->status != DOWNLOAD_OK) {
        problem = outcome == DOWNLOAD_BROKEN
                      ? download->problem
                      : arena_format("HTTP status %" PRIu32, download->status);
        if (++server->error_count >= MAX_SERVER_ERRORS)
            return give_up(server, problem);
    } else if (!problem &&
               (outcome == DOWNLOAD_BROKEN || transfer->bytes < download->stated_bytes)) {
        problem = "the download was cut short";
    }
    if (!problem)
        return is_cabinet(transfer) ? FETCH_CABINET : FETCH_FILE;
    fetch_warn(server, transfer->wanted, problem);
    return FETCH_FAILED;
}

enum fetch_result fetch(struct symbol_store *server, const struct stored_file *wanted,
                        const char *name, const char *leaf, const char *to)
{
    struct text url = {0};
    text_add(&url, server->place);
    add_encoded(&url, name);
    add_encoded(&url, wanted->key);
    add_encoded(&url, leaf);
    struct transfer transfer = {.download = {.url = arena_take(&url),
                                             .timeout_seconds = TIMEOUT_SECONDS,
                                             .take = take,
                                             .context = &transfer},
                                .wanted = wanted,
                                .max_bytes = MAX_FILE_BYTES,
                                .start = time(NULL)};
    transfer.file = host_open(to, "wb");
    if (!transfer.file) {
        transfer.write_error = errno;
        return judge(server, &transfer, DOWNLOAD_ANSWERED);
    }
    show_progress(&transfer);
    enum download_outcome outcome = host_download(&transfer.download);
    if (fclose(transfer.file))
        transfer.write_error = errno;
    show("");
    return judge(server, &transfer, outcome);
}
