/* report/html/page_text.h: the HTML page, which embed.sh turns into C. */
#ifndef REPORT_HTML_PAGE_TEXT_H
#define REPORT_HTML_PAGE_TEXT_H

/* The terminated text before and after the profile's JSON. Both are empty in a build that lacked
   the page's libraries. */
extern const unsigned char html_page_start[], html_page_end[];

#endif
