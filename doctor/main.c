/* doctor/main.c: tickprof-doctor.exe, which `tickprof doctor` runs under the profiler. */
#include "doctor/findings.h"
#include "win/files.h"
#include "win/launch_config.h"
#include "win/log.h"

enum { WORKLOAD_MS = 4000, EXIT_ERROR = 2 };

int main(void)
{
    struct launch_config_view view =
        nt_open() ? launch_config_open(nt_process_id()) : (struct launch_config_view){0};
    const char *journal = view.config ? launch_config_get(view.config, LAUNCH_KEY_JOURNAL) : NULL;
    if (!journal) {
        log_string("tickprof-doctor.exe is a part of tickprof; use 'tickprof doctor'");
        return EXIT_ERROR;
    }
    struct findings findings = {0};
    struct text path = {0};
    text_add_all(&path, journal, FINDINGS_SUFFIX, NULL);
    uint32_t error = machine_measure(&findings);
    if (!error)
        error = workload_run(&findings, WORKLOAD_MS);
    if (!error && !file_write_whole(text_string(&path), &findings, sizeof findings))
        error = GetLastError();
    text_free(&path);
    if (!error)
        return 0;
    struct text line = {0};
    text_add(&line, "the doctor's workload failed: ");
    log_add_cause(&line, error);
    log_line(&line);
    return EXIT_ERROR;
}
