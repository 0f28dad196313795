/* host/download.h: HTTP and cabinet files, which symbol servers need. */
#ifndef HOST_DOWNLOAD_H
#define HOST_DOWNLOAD_H

#include "host/host.h"

enum download_outcome {
    DOWNLOAD_ANSWERED, /* `status` is set, and a body went to `take` until that declined */
    DOWNLOAD_BROKEN,   /* the answer was cut short, or led nowhere */
    DOWNLOAD_SERVER_DOWN
};

enum { DOWNLOAD_OK = 200, DOWNLOAD_MAX_REDIRECTS = 10 };

struct download {
    const char *url;          /* http or https, already percent-encoded */
    uint32_t timeout_seconds; /* to connect, and for each silence after that */
    /* Takes the next part of an answer of status DOWNLOAD_OK. Returns false to stop. */
    bool (*take)(void *context, const void *bytes, size_t count);
    void *context;
    uint32_t status;
    uint64_t stated_bytes; /* set before `take` is called; 0 if the server does not say */
    const char *problem;   /* unless it was answered */
};

/* Follows redirects, but none from https to http or to another protocol. */
enum download_outcome host_download(struct download *download);

/* Writes a cabinet's first file to `to`, whatever name it bears. A cabinet holds under 2 GiB. */
bool host_unpack_cabinet(const char *cabinet, const char *to);

#endif
