# The HTML page, as C for the command.
EXTRA_DIST += \
	report/html/embed.sh report/html/libraries.sh report/html/libraries.txt \
	report/html/page.html report/html/page.css \
	report/html/model.js report/html/graph.js report/html/table.js report/html/page.js

if COMMAND
libreport_a_SOURCES += report/html/page.c report/html/page.h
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
