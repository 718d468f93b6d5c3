/* A conservative mark: any word that could point to a block does. Of the words that point to a
 * block, the one most likely to be a real pointer becomes its edge, so the edges form a forest. */
#pragma once

#include "probes/holders/marker/image.h"

/* A word in a root, or a block that no root reaches and that the lost blocks beneath it hang off.
 */
typedef struct {
    uint32_t root;    /* PL_NONE for a lost block */
    uint32_t closer;  /* of a lost block: one beneath it that points back to it, or PL_NONE */
    uint64_t address; /* of the word; or of the closer's */
} mark_origin;

#define MARK_ORIGIN 0x80000000u
#define MARK_MOST_BLOCKS (MARK_ORIGIN >> 2) /* each can be given a few origins in turn */

typedef struct {
    uint32_t from;   /* a block, or MARK_ORIGIN plus the number of an origin */
    uint32_t offset; /* of the word in that block */
} mark_edge;

typedef struct {
    mark_edge *edges; /* by block */
    uint32_t *order;  /* every block, each after the one that its edge comes from */
    size_t reached;   /* the rest of `order` is lost */
    PL_LIST(mark_origin) origins;
} marking;

marking mark_image(const image *copy);
/* Where the word of a block's edge is. */
uint64_t mark_edge_address(const marking *marks, const image *copy, uint32_t block);
/* Whether no other word of any stack or register points into the block. */
bool mark_is_lone_stack_word(const image *copy, uint32_t block);
