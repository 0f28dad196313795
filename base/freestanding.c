/* base/freestanding.c: the few functions that compiled code expects of a C library. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef uintptr_t __attribute__((may_alias, aligned(1))) any_word;

/* Parameter names differ from one C library's header to the next. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

void *memcpy(void *to, const void *from, size_t count)
{
    uint8_t *out = to;
    const uint8_t *in = from;
    enum { WORTH_A_STRING_MOVE = 512 };
    if (count >= WORTH_A_STRING_MOVE) {
        __asm__ volatile("rep movsb" : "+D"(out), "+S"(in), "+c"(count) : : "memory");
        return to;
    }
    for (; count >= sizeof(any_word); count -= sizeof(any_word)) {
        *(any_word *)out = *(const any_word *)in;
        out += sizeof(any_word);
        in += sizeof(any_word);
    }
    while (count--)
        *out++ = *in++;
    return to;
}

/* Clang calls it to copy a structure that may overlap. */
void *memmove(void *to, const void *from, size_t count)
{
    uint8_t *out = to;
    const uint8_t *in = from;
    if ((uintptr_t)to - (uintptr_t)from >= count)
        return memcpy(to, from, count); /* the one above, which copies upwards */
    while (count--)
        out[count] = in[count];
    return to;
}

void *memset(void *to, int byte, size_t count)
{
    uint8_t *out = to;
    __asm__ volatile("rep stosb" : "+D"(out), "+c"(count) : "a"(byte) : "memory");
    return to;
}

int memcmp(const void *first, const void *second, size_t count)
{
    const uint8_t *a = first;
    const uint8_t *b = second;
    for (; count >= sizeof(any_word) && *(const any_word *)a == *(const any_word *)b;
         count -= sizeof(any_word)) {
        a += sizeof(any_word);
        b += sizeof(any_word);
    }
    for (; count > 0; a++, b++, count--)
        if (*a != *b)
            return *a - *b;
    return 0;
}

size_t strlen(const char *string)
{
    size_t length = 0;
    while (string[length])
        length++;
    return length;
}

int strcmp(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return (uint8_t)*a - (uint8_t)*b;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#ifdef __i386__
/* The compiler's own names for 64-bit division. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
uint64_t __udivmoddi4(uint64_t dividend, uint64_t divisor, uint64_t *remainder);
uint64_t __udivdi3(uint64_t dividend, uint64_t divisor);
uint64_t __umoddi3(uint64_t dividend, uint64_t divisor);
int64_t __divdi3(int64_t dividend, int64_t divisor);

uint64_t __udivmoddi4(uint64_t dividend, uint64_t divisor, uint64_t *remainder)
{
    uint64_t quotient = 0;
    if (dividend >= divisor) {
        for (int32_t bit = __builtin_clzll(divisor) - __builtin_clzll(dividend); bit >= 0; bit--) {
            if (dividend >> bit >= divisor) {
                dividend -= divisor << bit;
                quotient |= UINT64_C(1) << bit;
            }
        }
    }
    if (remainder)
        *remainder = dividend;
    return quotient;
}

uint64_t __udivdi3(uint64_t dividend, uint64_t divisor)
{
    return __udivmoddi4(dividend, divisor, NULL);
}

uint64_t __umoddi3(uint64_t dividend, uint64_t divisor)
{
    uint64_t remainder = 0;
    __udivmoddi4(dividend, divisor, &remainder);
    return remainder;
}

/* GCC may name this without calling it, which is enough to make a DLL import libgcc's. */
int64_t __divdi3(int64_t dividend, int64_t divisor)
{
    uint64_t quotient = __udivdi3(dividend < 0 ? -(uint64_t)dividend : (uint64_t)dividend,
                                  divisor < 0 ? -(uint64_t)divisor : (uint64_t)divisor);
    return (int64_t)((dividend < 0) != (divisor < 0) ? -quotient : quotient);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#endif
