/* launch/request.c: reads and hands on a request. */
#include "launch/request.h"

#include "win/log.h"

#include <stdlib.h>

void launch_fail(const char *before, const char *subject, const char *after, uint32_t error)
{
    struct text line = {0};
    text_add_all(&line, before, subject, after, NULL);
    if (error)
        log_add_cause(&line, error);
    log_line(&line);
    ExitProcess(LAUNCH_ERROR);
}

struct launch_config_view launch_give_config(const struct request *request, uint32_t process_id,
                                             enum launch_kind kind)
{
    struct launch_config_view view = launch_config_make(process_id);
    if (view.config) {
        launch_config_copy_strings(view.config, request->config);
        view.config->kind = kind;
        view.config->filetime = nt_now_filetime();
        view.config->launcher_id = GetCurrentProcessId();
    }
    return view;
}

uint32_t launch_number(const struct request *request, const char *name)
{
    const char *value = launch_config_get(request->config, name);
    return value ? (uint32_t)strtoul(value, NULL, 10) : 0;
}

uint64_t launch_moment(const struct request *request, const char *name, uint64_t from_ns,
                       uint64_t otherwise_ns)
{
    uint64_t ms = launch_number(request, name);
    return ms ? from_ns + ms * 1000000 : otherwise_ns;
}
