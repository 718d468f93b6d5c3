/* What a mark of the live blocks found for one call stack: how much is lost, and what holds the
 * rest. */
#pragma once

#include <stdint.h>

#include "store/base/index.h"

typedef enum {
    PL_HOLDER_HELD,
    PL_HOLDER_UNCERTAIN, /* by one word of a stack, which may be left over from an earlier call */
    PL_HOLDER_CYCLE,     /* lost, and kept by a cycle of lost blocks */
    PL_HOLDER_LOST,
} pl_holder_kind;

/* The blocks that are reached in one way. */
typedef struct {
    pl_holder_kind kind;
    char *path;     /* "g_mixer.voices -> Voice"; NULL for lost blocks of no known type */
    char *variable; /* the start of the path, or the cycle; NULL if that is only a place */
    int64_t bytes;
    uint32_t referrer; /* another stack, whose blocks point to these; or PL_NONE */
} pl_holder;

/* The lost blocks that were born in one epoch. */
typedef struct {
    uint32_t epoch;
    int64_t bytes, blocks;
} pl_loss;

/* Not marked when zeroed. Owns its strings. */
typedef struct {
    int64_t bytes, lost_bytes;
    char *type;              /* of most of its bytes, or NULL */
    PL_LIST(pl_loss) losses; /* in no order, and an epoch may have several */
    PL_LIST(pl_holder) holders;
} pl_marks;

typedef PL_LIST(pl_marks) pl_marks_list;

/* Copies it, or adds its bytes to the holder of the same kind and path. */
void pl_marks_add_holder(pl_marks *marks, const pl_holder *holder);
void pl_marks_add(pl_marks *sum, const pl_marks *more); /* the type is the larger one's */
void pl_marks_keep_largest(pl_marks *marks);            /* sorts the holders, and keeps a few */
void pl_marks_clear(pl_marks *marks);

/* The words of the JSON output and the database. An unknown word gives the first value. */
const char *pl_holder_kind_name(pl_holder_kind kind);
pl_holder_kind pl_holder_kind_named(const char *name);
