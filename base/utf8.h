/* base/utf8.h: encodes one character. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include <stddef.h>
#include <stdint.h>

enum { UTF8_MAX_BYTES = 4 };

/* Returns how many bytes it has written. */
static inline size_t utf8_encode(uint8_t *to, uint32_t point)
{
    static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = 1U + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        to[i] = (uint8_t)(0x80 | (point & 0x3f));
    to[0] = (uint8_t)(lead[length] | point);
    return length;
}

#endif
