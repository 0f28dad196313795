# The HTML page, as C for the command.
EXTRA_DIST += \
	report/html/embed.sh report/html/libraries.sh report/html/libraries.txt \
	report/html/page.html report/html/page.css report/html/script/types.d.ts \
	report/html/tsconfig.json report/html/biome.json \
	report/html/script/address.js report/html/script/boxes.js report/html/script/colours.js \
	report/html/script/controls.js report/html/script/details.js report/html/script/dom.js \
	report/html/script/format.js report/html/script/frames.js report/html/script/graph.js \
	report/html/script/graph_section.js report/html/script/intervals.js report/html/script/page.js \
	report/html/script/profile.js report/html/script/range.js report/html/script/rows.js \
	report/html/script/search.js report/html/script/source.js report/html/script/stacks.js \
	report/html/script/sums.js report/html/script/table.js report/html/script/threads.js \
	report/html/script/timeline.js report/html/script/tip.js report/html/script/tracks.js \
	report/html/timeline.css report/html/script/digits.js report/html/script/moments.js \
	report/html/script/objects.js report/html/script/pickers.js report/html/script/processes.js \
	report/html/script/process_shares.js \
	report/html/script/range_notes.js report/html/script/stalls.js \
	report/html/script/calls.js report/html/script/duration.js report/html/script/graph_scroll.js \
	report/html/script/heading.js report/html/script/levels.js
EXTRA_DIST += \
	report/html/comparison.css report/html/script/changes.js \
	report/html/script/change_details.js report/html/script/change_summary.js

if COMMAND
libreport_a_SOURCES += \
	report/html/page.c report/html/page.h \
	report/html/data.h report/html/data_comparison.c report/html/data_profile.c \
	report/html/data_sources.c report/html/data_timeline.c \
	report/html/data_objects.c report/html/data_stalls.c report/html/run.c report/html/run.h
libreport_a_SOURCES += report/html/data_lines.c
libreport_a_SOURCES += \
	report/html/data_changes.c report/html/data_changes.h report/html/joined.c report/html/joined.h
nodist_libreport_a_SOURCES = html_page.c
endif
CLEANFILES += html_page.c

# The libraries may come or go between builds, so this always runs, but touches only a changed file.
.PHONY: html-always dist-html
html_page.c: html-always
	@$(SHELL) $(srcdir)/report/html/embed.sh >$@.new
	@if cmp -s $@.new $@; then rm -f $@.new; else mv -f $@.new $@; fi

dist-hook: dist-html
dist-html:
	folder=$$($(SHELL) $(srcdir)/report/html/libraries.sh fetch) && \
		cp -R "$$folder" "$(distdir)/report/html/libraries"
