# The model of a profile, its views and its exports.
if COMMAND
libreport_a_SOURCES += \
	report/export/callgrind.c \
	report/export/export.h \
	report/export/firefox.c \
	report/export/firefox_tables.c \
	report/export/firefox_tables.h \
	report/export/folded.c \
	report/export/frames.c report/export/frames.h \
	report/export/gmon.c \
	report/export/gprof_input.c \
	report/export/gprof_program.c \
	report/export/output_limits.c report/export/output_limits.h \
	report/export/pprof.c \
	report/export/speedscope.c \
	report/model/aggregate.c report/model/aggregate.h \
	report/model/annotated_code.c report/model/annotated_code.h \
	report/model/annotation.c report/model/annotation.h \
	report/model/callers.c report/model/callers.h \
	report/model/checks.c report/model/checks.h \
	report/model/classify.c report/model/classify.h \
	report/model/comparison.c report/model/comparison.h \
	report/model/contention.c report/model/contention.h \
	report/model/heap.c report/model/heap.h \
	report/model/merge.h report/model/merge_heap.c report/model/merge_locks.c \
	report/model/hottest.c report/model/hottest.h \
	report/model/lines.c report/model/lines.h \
	report/model/folder.c report/model/folder.h \
	report/model/labels.c report/model/labels.h \
	report/model/load.c report/model/load.h \
	report/model/recent.c report/model/recent.h \
	report/model/lookup.c report/model/lookup.h \
	report/model/matching.c report/model/matching.h \
	report/model/name.c report/model/name.h \
	report/model/namesakes.c \
	report/model/own.c report/model/own.h \
	report/model/pack.c report/model/pack.h \
	report/model/phase_sums.c report/model/phase_sums.h \
	report/model/process.c report/model/process.h \
	report/model/profile.c report/model/profile.h \
	report/model/read.c report/model/read.h \
	report/model/rows.c report/model/rows.h \
	report/model/timeline.c report/model/timeline.h \
	report/model/selection.c report/model/selection.h \
	report/model/short_name.c report/model/short_name.h \
	report/model/toolchain_code.c report/model/toolchain_code.h \
	report/model/uncounted.c report/model/uncounted.h \
	report/model/idle_waits.c report/model/idle_waits.h \
	report/model/stall.h report/model/stalls.c report/model/stalls.h \
	report/model/unbroken_runs.c report/model/unbroken_runs.h \
	report/model/tree.c report/model/tree.h \
	report/model/source_lines.c report/model/source_lines.h \
	report/model/waits.c report/model/waits.h report/model/wall_time.c report/model/wall_time.h \
	report/views/annotate_json.c \
	report/views/annotate_view.c report/views/annotate_view.h \
	report/views/callers_view.c \
	report/views/diff_report.c \
	report/views/flat_view.c \
	report/views/top_view.c report/views/top_view.h \
	report/views/heading.c report/views/heading.h \
	report/views/heap_view.c \
	report/views/json_report.c \
	report/views/locks_view.c \
	report/views/phases_view.c \
	report/views/processes_view.c \
	report/views/row_cells.c report/views/row_cells.h \
	report/views/sort.c \
	report/views/stalls_view.c \
	report/views/text_report.c \
	report/views/text_table.c report/views/text_table.h \
	report/views/tree_view.c \
	report/views/views.h \
	report/views/wall_view.c
endif
