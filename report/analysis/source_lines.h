/* report/analysis/source_lines.h: splits a source file into lines, as a compiler numbers them. */
#ifndef REPORT_ANALYSIS_SOURCE_LINES_H
#define REPORT_ANALYSIS_SOURCE_LINES_H

#include "base/vector.h"

/* Takes UTF-8, UTF-16 or Latin-1, with any line ends, and a zero after it. Returns a vector of
   strings, to be freed, which are UTF-8 and in the arena. They may hold control characters. */
struct vector source_lines_of(const char *bytes, size_t size);

#endif
