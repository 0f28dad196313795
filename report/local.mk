# The model of a profile, its views and its exports.
if COMMAND
libreport_a_SOURCES += \
	report/analysis/annotated_code.c report/analysis/annotated_code.h \
	report/analysis/annotation.c report/analysis/annotation.h \
	report/analysis/busy_in.c report/analysis/busy_in.h \
	report/analysis/comparison.c report/analysis/comparison.h \
	report/analysis/comparison_noise.c \
	report/analysis/endings.c \
	report/analysis/comparison_sets.c report/analysis/comparison_sets.h \
	report/analysis/comparison_processes.c report/analysis/comparison_waits.c \
	report/analysis/growth.c report/analysis/growth.h \
	report/analysis/moved_lines.c report/analysis/moved_lines.h \
	report/analysis/focus.c report/analysis/focus.h \
	report/analysis/hottest.c report/analysis/hottest.h \
	report/analysis/holders.c report/analysis/holders.h \
	report/analysis/idle_waits.c report/analysis/idle_waits.h \
	report/analysis/main_waits.c report/analysis/main_waits.h \
	report/analysis/matching.c report/analysis/matching.h \
	report/analysis/long_stays.c report/analysis/long_stays.h \
	report/analysis/source_lines.c report/analysis/source_lines.h \
	report/analysis/stall.h \
	report/analysis/stalls.c report/analysis/stalls.h \
	report/analysis/streak_path.c report/analysis/streak_path.h \
	report/analysis/streaks.c report/analysis/streaks.h \
	report/analysis/timed_stalls.c report/analysis/timed_stalls.h \
	report/analysis/tree.c report/analysis/tree.h \
	report/analysis/unbroken_runs.c report/analysis/unbroken_runs.h \
	report/export/callgrind.c \
	report/export/export.h \
	report/export/firefox.c \
	report/export/firefox_tables.c report/export/firefox_tables.h \
	report/export/folded.c \
	report/export/frames.c report/export/frames.h \
	report/export/gmon.c \
	report/export/gprof_input.c \
	report/export/gprof_program.c \
	report/export/output_limits.c report/export/output_limits.h \
	report/export/pprof.c \
	report/export/speedscope.c \
	report/load/aggregate.c report/load/aggregate.h \
	report/load/bundle.c report/load/bundle.h \
	report/load/critical_path.c report/load/critical_path.h \
	report/load/exact_times.c report/load/exact_times.h \
	report/load/folder.c report/load/folder.h \
	report/load/idle_pool.c report/load/idle_pool.h \
	report/load/interpreter.c report/load/interpreter.h \
	report/load/load.c report/load/load.h \
	report/load/lookup.c report/load/lookup.h \
	report/load/merge.h \
	report/load/merge_heap.c \
	report/load/merge_io.c \
	report/load/merge_commits.c \
	report/views/memory_view.c report/views/memory_view.h \
	report/load/merge_locks.c \
	report/load/merge_waits.c report/load/merge_waits.h \
	report/load/name.c report/load/name.h \
	report/load/language_names.c report/load/language_names.h \
	report/load/named_code.c report/load/named_code.h \
	report/load/own.c report/load/own.h \
	report/load/pack.c report/load/pack.h \
	report/load/path_times.c \
	report/load/read.c report/load/read.h \
	report/load/recent.c report/load/recent.h \
	report/load/runtime_memory.c report/load/runtime_memory.h \
	report/load/sampled_waits.c report/load/sampled_waits.h \
	report/load/selection.c report/load/selection.h \
	report/load/run_files.h \
	report/load/set.c report/load/set.h \
	report/load/stale.c report/load/stale.h \
	report/load/uncounted.c report/load/uncounted.h \
	report/load/upgrade.c report/load/upgrade.h \
	report/load/wall_time.c report/load/wall_time.h \
	report/model/checks.c report/model/checks.h \
	report/model/other_runtimes.c report/model/other_runtimes.h \
	report/model/classify.c report/model/classify.h \
	report/model/group.c report/model/group.h \
	report/model/keepers.c report/model/keepers.h \
	report/model/keys.c report/model/keys.h \
	report/model/labels.c report/model/labels.h \
	report/model/language_code.c report/model/language_code.h \
	report/model/marks.c report/model/marks.h \
	report/model/signatures.c report/model/signatures.h \
	report/model/measure.c report/model/measure.h \
	report/model/moments.c report/model/moments.h \
	report/model/process.c report/model/process.h \
	report/model/profile.c report/model/profile.h \
	report/model/short_name.c report/model/short_name.h \
	report/model/thread_names.c report/model/thread_names.h \
	report/model/timeline.c report/model/timeline.h \
	report/model/toolchain_code.c report/model/toolchain_code.h \
	report/model/waits.c report/model/waits.h \
	report/views/annotate_json.c \
	report/views/annotate_view.c report/views/annotate_view.h \
	report/views/callers_view.c \
	report/views/diff_csv.c report/views/diff_heading.c report/views/diff_json.c \
	report/views/diff_markdown.c report/views/diff_table.c \
	report/views/diff_view.c report/views/diff_view.h report/views/diff_words.c \
	report/views/figures.c report/views/figures.h \
	report/views/heading.c report/views/heading.h \
	report/views/locks_view.c \
	report/views/report.c \
	report/views/row_names.c report/views/row_names.h \
	report/views/rows_view.c \
	report/views/sheet.c report/views/sheet.h \
	report/views/stalls_view.c \
	report/views/story_view.c report/views/story_view.h \
	report/views/text_table.c report/views/text_table.h \
	report/views/top_view.c report/views/top_view.h \
	report/views/tree_view.c \
	report/views/views.h \
	report/views/waits_view.c report/views/waits_view.h
endif
