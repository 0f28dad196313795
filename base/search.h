/* base/search.h: the one binary search. */
#ifndef BASE_SEARCH_H
#define BASE_SEARCH_H

#include <stddef.h>

/* Of `count` sorted items, how many at the start meet `condition`, which is an expression of the
   item's position `i`. It has no branch on the condition, as a processor cannot predict that. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a name cannot have them */
#define COUNT_WHILE(i, count, condition)                  \
    __extension__({                                       \
        size_t met_ = 0;                                  \
        for (size_t left_ = (count); left_; left_ /= 2) { \
            const size_t i = met_ + left_ / 2;            \
            met_ += (condition) ? left_ - left_ / 2 : 0;  \
        }                                                 \
        met_;                                             \
    })
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
