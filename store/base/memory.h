/* Allocation and growable lists. Running out of memory ends the process. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "store/base/error.h"

#define PL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PL_SWAP(a, b)                   \
    do {                                \
        __typeof__(a) pl_swapped = (a); \
        (a) = (b);                      \
        (b) = pl_swapped;               \
    } while (0)
#define PL_NEW(type) ((type *)pl_alloc(1, sizeof(type)))

/* The exit status when plateau cannot go on. What was committed stays in the database, and the
 * targets are stopped. */
extern int pl_fatal_status;

#define PL_NEVER_NULL __attribute__((returns_nonnull))
void *pl_alloc(size_t count, size_t size) PL_NEVER_NULL; /* zeroed */
void *pl_resize(void *block, size_t count, size_t size) PL_NEVER_NULL;
void *pl_copy(const void *bytes, size_t size) PL_NEVER_NULL; /* followed by a zero byte */
char *pl_format(const char *format, ...) PL_PRINTF(1) PL_NEVER_NULL;
char *pl_strdup(const char *text); /* NULL stays NULL */
/* Frees *field and sets it to a copy of text. */
void pl_replace(char **field, const char *text);

/* A list is empty when zeroed. Adding to it may move its items. */
#define PL_LIST(type)           \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }
#define PL_RESERVE(list, total) \
    ((list).items = pl_reserve((list).items, &(list).capacity, total, sizeof *(list).items))
/* PL_PUSH(list, item), or PL_PUSH(list, (type){ .field = 1 }) */
#define PL_PUSH(list, ...)                               \
    do {                                                 \
        __typeof__(*(list).items) pushed_ = __VA_ARGS__; \
        if ((list).count >= (list).capacity)             \
            PL_RESERVE(list, (list).count + 1);          \
        (list).items[(list).count++] = pushed_;          \
    } while (0)
#define PL_LAST(list) ((list).items[(list).count - 1])
/* `item` points to each item in turn. */
#define PL_EACH(item, list)                                \
    for (__typeof__ (&*(list).items)(item) = (list).items; \
         (item) && (item) < (list).items + (list).count; (item)++)
/* Drops the items for which the condition on `item` fails. The others keep their order. */
#define PL_KEEP_IF(item, list, condition)        \
    do {                                         \
        size_t kept_ = 0;                        \
        PL_EACH (item, list)                     \
            if (condition)                       \
                (list).items[kept_++] = *(item); \
        (list).count = kept_;                    \
    } while (0)
/* Takes a value out of a list whose order does not matter. */
#define PL_REMOVE(list, value)              \
    for (size_t at_ = (list).count; at_--;) \
        if ((list).items[at_] == (value))   \
    (list).items[at_] = (list).items[--(list).count]
/* Binary search: how many items meet a condition on `item` that holds up to some place only. */
#define PL_PARTITION_POINT(item, list, condition)                       \
    ({                                                                  \
        size_t low_ = 0, high_ = (list).count;                          \
        while (low_ < high_) {                                          \
            size_t middle_ = low_ + (high_ - low_) / 2;                 \
            __typeof__ (&*(list).items)(item) = &(list).items[middle_]; \
            if (condition)                                              \
                low_ = middle_ + 1;                                     \
            else                                                        \
                high_ = middle_;                                        \
        }                                                               \
        low_;                                                           \
    })
#define PL_SORT(list, compare) \
    ((list).count ? qsort((list).items, (list).count, sizeof *(list).items, compare) : (void)0)
#define PL_CLEAR(list) (free((list).items), (list).items = NULL, (list).count = (list).capacity = 0)
/* Before a local pointer, list or buffer: frees its memory when it goes out of scope. */
#define PL_AUTO __attribute__((cleanup(pl_free_held)))
#define PL_AUTO_OF(type) __attribute__((cleanup(type##_clear))) type /* for one that owns more */
void pl_free_held(void *variable);
/* -1, 0 or 1, for comparison functions. */
#define PL_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

void *pl_reserve(void *items, size_t *capacity, size_t total, size_t size) PL_NEVER_NULL;

typedef PL_LIST(char *) pl_strings; /* owns its strings */
void pl_strings_add(pl_strings *strings, const char *text);
pl_strings pl_strings_copy(const pl_strings *strings);
bool pl_strings_has(const pl_strings *strings, const char *text);
void pl_strings_clear(pl_strings *strings);
