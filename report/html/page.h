/* report/html/page.h: stage 4 of 4, for a browser: one page that needs no other file. */
#ifndef REPORT_HTML_PAGE_H
#define REPORT_HTML_PAGE_H

#include "base/text.h"
#include "report/analysis/comparison.h"
#include "report/html/run.h"

/* Each appends a page, or fails in a build without the page's libraries. The page has source text
   with PROFILE_LISTINGS. */
void html_profile(struct text *page, const struct html_run *run, enum measure first);
void html_comparisons(struct text *page, const struct vector *comparisons); /* each by function */

/* The terminated text before and after the profile's JSON, from embed.sh. Both are empty in a build
   that lacked the page's libraries. */
extern const unsigned char html_page_start[], html_page_end[];

#endif
