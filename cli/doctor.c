/* cli/doctor.c: tickprof doctor, which profiles tickprof-doctor.exe and compares with the truth. */
#include "base/bytes.h"
#include "cli/launcher.h"
#include "doctor/findings.h"
#include "pe/pe.h"
#include "report/model/load.h"
#include "report/views/text_table.h"
#include "support/arena.h"
#include "support/message.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define PROGRAM "tickprof-doctor.exe"

enum { MIN_SAMPLES = 20 };

/* Chance seldom exceeds three standard errors. One more percentage point allows for the coarse
   clock that gives the true shares, and for the CPU cost of the bursty thread's sleeps. */
#define STANDARD_ERRORS 3.0
#define SLACK_POINTS 1.0

static const char *const parts[WORKER_COUNT][2] = {
    [WORKER_STEADY] = {"steady_major", "steady_minor"},
    [WORKER_BURSTY] = {"bursty_major", "bursty_minor"}};

struct trial {
    const char *folder;
    const char *architecture;
    const char *rate;
    const char *findings_path;
    const char *stem; /* of the profile's files */
};

/* What the profile says of the workers alone. */
struct measured {
    uint64_t part_ns[WORKER_COUNT][2];
    uint64_t samples[WORKER_COUNT];
    uint64_t elsewhere_ns;
    uint64_t total_ns;
};

static struct measured measure(const struct profile *profile, const struct findings *findings)
{
    struct measured sums = {0};
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        uint32_t function = PROFILE_AT(profile, node, tally->node)->function;
        const char *name = function ? PROFILE_AT(profile, function, function)->name : "";
        uint32_t thread_id = PROFILE_AT(profile, thread, tally->thread)->system_id;
        for (size_t worker = 0; worker < WORKER_COUNT; worker++) {
            if (thread_id != findings->workers[worker].thread_id)
                continue;
            uint64_t *sum = &sums.elsewhere_ns;
            for (size_t part = 0; part < 2; part++)
                if (strcmp(name, parts[worker][part]) == 0)
                    sum = &sums.part_ns[worker][part];
            *sum += tally->cost.cpu_ns;
            sums.total_ns += tally->cost.cpu_ns;
            sums.samples[worker] += tally->cost.samples;
        }
    }
    return sums;
}

static bool has_cycles(const struct findings *findings)
{
    return findings->workers[WORKER_STEADY].cycles && findings->workers[WORKER_BURSTY].cycles;
}

static double true_percent(const struct findings *findings, size_t worker)
{
    const struct worker_findings *own = &findings->workers[worker];
    const struct worker_findings *other = &findings->workers[1 - worker];
    return has_cycles(findings) ? percent_of(own->cycles, own->cycles + other->cycles)
                                : percent_of(own->cpu_ns, own->cpu_ns + other->cpu_ns);
}

static const char *duration(uint64_t ns)
{
    return ns ? arena_format("%.3f ms", (double)ns / 1e6) : "not available";
}

static void print_machine(const struct findings *findings, const struct profile *profile)
{
    const struct record_header *header = &profile->header;
    printf("  CPU clock step     %s; %s\n", duration(findings->clock_step_ns),
           has_cycles(findings) ? "cycle counters refine it" : "no cycle counters");
    printf("  Timer resolution   Sleep(1): %s; a fine timer of 0.5 ms: %s\n",
           duration(findings->sleep_ns), duration(findings->timer_ns));
    printf("  Sampling cost      %s to stop a thread; the sampler took %.1f%% of a core\n",
           duration(findings->stop_ns), percent_of(header->sampler_cpu_ns, header->elapsed_ns));
    printf("  Sampling rate      %.0f Hz of the %" PRIu32 " asked for\n\n",
           profile_achieved_hz(profile), header->rate_hz);
}

struct verdict {
    double worst_points;
    double allowed_points;
};

static void print_share(struct verdict *verdict, const char *name, double truth, double profiled)
{
    printf("  %-16s %8.1f%% %8.1f%% %+8.1f\n", name, truth, profiled, profiled - truth);
    verdict->worst_points = fmax(verdict->worst_points, fabs(profiled - truth));
}

static void print_accuracy(const struct findings *findings, const struct measured *sums)
{
    const double major = MAJOR_PERCENT / 100.0;
    struct verdict verdict = {0};
    uint64_t clock_ns = 0;
    uint64_t fewest = UINT64_MAX;
    printf("  %-16s %9s %9s %8s\n", "Function", "True", "Profiled", "Error");
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        double share = true_percent(findings, i);
        for (size_t part = 0; part < 2; part++)
            print_share(&verdict, parts[i][part], share * (part ? 1 - major : major),
                        percent_of(sums->part_ns[i][part], sums->total_ns));
        double spread = share * sqrt(major * (1 - major) / (double)max_u64(sums->samples[i], 1));
        verdict.allowed_points =
            fmax(verdict.allowed_points, STANDARD_ERRORS * spread + SLACK_POINTS);
        clock_ns += findings->workers[i].cpu_ns;
        fewest = min_u64(fewest, sums->samples[i]);
    }
    print_share(&verdict, "anything else", 0, percent_of(sums->elsewhere_ns, sums->total_ns));
    printf("\n  Total CPU time     %.3f s profiled; %.3f s by the threads' own clocks\n",
           seconds_of(sums->total_ns), seconds_of(clock_ns));
    printf("  Largest error      %.1f points", verdict.worst_points);
    if (fewest < MIN_SAMPLES)
        printf("; a thread had only %" PRIu64 " samples, too few to judge by\n", fewest);
    else if (verdict.worst_points <= verdict.allowed_points)
        printf(", within the %.1f that chance allows\n", verdict.allowed_points);
    else
        printf(", MORE than the %.1f that chance allows; close busy programs and try again\n",
               verdict.allowed_points);
}

static void print_results(const void *context)
{
    const struct trial *trial = context;
    struct findings findings;
    struct host_file file;
    if (host_map(&file, trial->findings_path) || file.size != sizeof findings) {
        host_unmap(&file);
        fail("the %s workload ended early; unless you stopped it, install tickprof again",
             trial->architecture);
    }
    memcpy(&findings, file.bytes, sizeof findings);
    host_unmap(&file);
    struct profile profile;
    const char *recording = arena_format("%s.tick", trial->stem);
    profile_load(&profile, &recording, 1, PROFILE_NO_INLINES);
    for (size_t i = 1; i < profile.modules.count; i++) /* a DLL with samples has a gmon.out */
        host_remove(arena_format("%s.%s", trial->stem, PROFILE_AT(&profile, module, i)->name));
    struct measured sums = measure(&profile, &findings);
    printf("\n%s, on %s\n", trial->architecture, findings.is_wine ? "Wine" : "Windows");
    print_machine(&findings, &profile);
    print_accuracy(&findings, &sums);
    profile_free(&profile);
}

/* The journal's one line names the profile's files. Returns NULL if there are none. */
static const char *read_stem(const char *journal_path)
{
    struct host_file file;
    if (host_map(&file, journal_path) || !file.size)
        return NULL;
    const char *line = arena_string(file.bytes, file.size);
    host_unmap(&file);
    const char *path = host_local_path(arena_format("%.*s.tick", (int)strcspn(line, "\r\n"), line));
    return path ? arena_string(path, strlen(path) - strlen(".tick")) : NULL;
}

/* Every setting is given, so that the user's variables change nothing. */
static int run_workload(const struct trial *trial, const char *journal, struct host_job *job)
{
    const char *words[] = {
        host_wine(),
        arena_format("%s/tickprof-launch.exe", trial->folder),
        "run",
        arena_format("JOURNAL=%s", host_windows_path(journal)),
        arena_format("GMON_OUT_PREFIX=%s", text_file_name(journal)),
        arena_format("TICKPROF_OUT=%s", host_windows_path(host_temporary_folder())),
        arena_format("TICKPROF_RATE=%s", trial->rate),
        "TICKPROF_THREADS=all",
        "TICKPROF_STACKS=on",
        "TICKPROF_CALLS=none",
        "--",
        host_windows_path(arena_format("%s/" PROGRAM, trial->folder)),
        NULL};
    job->arguments = *words[0] ? words : words + 1;
    job->scratch_path = journal;
    int error = host_supervise(job);
    job->arguments = NULL;
    return error;
}

static void examine(const void *context)
{
    struct trial trial = *(const struct trial *)context;
    struct host_job job = {0};
    const char *journal = launch_make_journal();
    trial.findings_path = arena_format("%s" FINDINGS_SUFFIX, journal);
    int error = run_workload(&trial, journal, &job);
    trial.stem = read_stem(journal);
    bool ran = !error && !job.status && trial.stem;
    bool printed = ran && host_isolate(print_results, &trial);
    if (trial.stem) {
        host_remove(trial.stem);
        host_remove(arena_format("%s.tick", trial.stem));
    }
    host_remove(trial.findings_path);
    host_remove(journal);
    if (error)
        fail("cannot run the %s workload: %s%s", trial.architecture, strerror(error),
             *host_wine() ? "; set WINE to a working wine" : "");
    if (!ran)
        fail("the %s workload ended with status %d and no whole profile; unless you stopped it, "
             "check that this machine runs %s programs",
             trial.architecture, job.status, trial.architecture);
    if (!printed)
        fail("the %s profile could not be checked", trial.architecture);
}

/* Returns 0 where the folder has no such program. */
static uint16_t machine_of_program_in(const char *folder)
{
    struct host_file file;
    struct pe_image image;
    if (host_map(&file, arena_format("%s/" PROGRAM, folder)))
        return 0;
    bool is_sound = pe_open(&image, file.bytes, file.size, PE_ON_DISK) == PE_OK;
    host_unmap(&file);
    return is_sound ? image.machine : 0;
}

static int run(char **words)
{
    const char *rate = "500";
    const struct option_spec options[] = {{.name = "--rate", .value = &rate}, {0}};
    struct operands operands = command_parse(&doctor_command, words, options);
    if (operands.count)
        fail("doctor has its own workload, and takes no '%s'; see tickprof doctor --help",
             operands.items[0]);
    launch_check_setting(SETTING_RATE, rate);
    launch_need_wine();

    const char *own = host_own_folder();
    const char *folders[] = {own, arena_format("%s/../x86_64-w64-mingw32/bin", own),
                             arena_format("%s/../i686-w64-mingw32/bin", own)};
    struct trial trials[] = {{.architecture = "x86_64", .rate = rate},
                             {.architecture = "i686", .rate = rate}};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        uint16_t machine = machine_of_program_in(folders[i]);
        if (machine)
            trials[machine == PE_MACHINE_I386].folder =
                host_absolute_path(host_short_path(folders[i]));
    }
    if (!trials[0].folder && !trials[1].folder)
        fail("cannot find " PROGRAM " in %s; install tickprof again, and move its folders only "
             "together",
             folders[1]);
    puts("Profiling a steady and a bursty thread whose true shares of CPU time are known.");
    int status = 0;
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        fflush(stdout);
        if (trials[i].folder && !host_isolate(examine, &trials[i]))
            status = EXIT_ERROR;
    }
    return status;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Measure this machine's clocks, and the profiler's error on it",
    .usage = "[--rate N]",
    .help = "  --rate N  samples a second, 1 to 10000; 500 by default\n\n"
            "It takes about five seconds for each architecture, and leaves no files.\n",
    .run = run};
