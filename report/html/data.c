/* report/html/data.c: the parts of the page's JSON. */
#include "report/html/data.h"

#include "support/escape.h"

void data_key(struct text *out, const char *key)
{
    if (key)
        text_add_all(out, "\n\"", key, "\":", NULL);
}

void data_open(struct text *out, const char *key, const char *bracket)
{
    data_key(out, key);
    text_add(out, bracket);
}

void data_close(struct text *out, const char *bracket)
{
    if (out->bytes.count && text_string(out)[out->bytes.count - 1] == ',')
        out->bytes.count--;
    text_add_all(out, bracket, ",", NULL);
}

void data_string(struct text *out, const char *key, const char *string)
{
    data_key(out, key);
    escape_add_json(out, string);
    text_add(out, ",");
}

void data_number(struct text *out, uint64_t number)
{
    text_add_number(out, number);
    text_add(out, ",");
}

void data_row(struct text *out, const uint64_t *numbers, size_t count)
{
    data_open(out, NULL, "[");
    for (size_t i = 0; i < count; i++)
        data_number(out, numbers[i]);
    data_close(out, "]");
}

void data_open_measure(struct text *out, const char *id, const char *label, const char *noun,
                       const char *unit)
{
    data_open(out, NULL, "{");
    data_string(out, "id", id);
    data_string(out, "label", label);
    data_string(out, "noun", noun);
    data_string(out, "unit", unit);
    data_open(out, "costs", "[");
}
