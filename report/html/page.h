/* report/html/page.h: stage 4 of 4, for a browser: one page that needs no other file. */
#ifndef REPORT_HTML_PAGE_H
#define REPORT_HTML_PAGE_H

#include "report/export/export.h"

/* Fails in a build without the page's libraries. */
export_write html_export;

/* The terminated text before and after the profile's JSON, from embed.sh. Both are empty in a build
   that lacked the page's libraries. */
extern const unsigned char html_page_start[], html_page_end[];

#endif
