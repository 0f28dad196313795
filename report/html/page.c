/* report/html/page.c: the HTML page, around the JSON of a profile or a comparison. */
#include "report/html/page.h"

#include "report/html/data.h"
#include "support/arena.h"
#include "support/message.h"

#include <string.h>

static struct text open_json(const char *option)
{
    if (!html_page_start[0])
        fail("%s needs d3-flame-graph, which this build lacks; in the source folder run "
             "'sh report/html/libraries.sh fetch', then build again",
             option);
    struct text json = {0};
    json_open(&json, NULL, '{');
    return json;
}

static void add_page(struct text *page, struct text *json)
{
    json_close(json, '}');
    need_memory(!json->failed);
    const char *rest = text_string(json);
    text_add(page, (const char *)html_page_start);
    /* With no '<', no name or source text can end the script element or change how it is parsed. */
    for (const char *mark; (mark = strchr(rest, '<')) != NULL; rest = mark + 1) {
        text_add_bytes(page, rest, (size_t)(mark - rest));
        text_add(page, "\\u003c");
    }
    text_add_all(page, rest, (const char *)html_page_end, "\n", NULL);
    text_free(json);
}

void html_profile(struct text *page, const struct html_run *run, enum measure first)
{
    struct text json = open_json("--format html");
    data_add_profile(&json, run, first);
    data_add_objects(&json, run);
    data_add_timeline(&json, run);
    data_add_lines(&json, run->profile);
    add_page(page, &json);
}

void html_comparisons(struct text *page, const struct vector *comparisons)
{
    struct text json = open_json("--html");
    data_add_comparisons(&json, comparisons);
    add_page(page, &json);
}
