/* A copy of one process at one instant: its memory, its malloc blocks and its roots. */
#pragma once

#include <string.h>

#include "probes/wire/wire.h"
#include "store/base/index.h"

#define IMAGE_WORD sizeof(uint64_t)
#define IMAGE_NO_STACK 0 /* of a block that the probe did not see being made */

/* Pages that were copied. All others hold no pointer. */
typedef struct {
    uint64_t start, end;
    const char *bytes;
} image_run;

typedef struct {
    uint64_t address, word; /* the word is the shadow's */
} image_block;

typedef enum {
    ROOT_STATIC,
    ROOT_ALLOCATOR, /* the static data of the module that has malloc */
    ROOT_THREAD_LOCAL,
    ROOT_STACK,
    ROOT_REGISTERS,
    ROOT_MAPPING,
    ROOT_KERNEL, /* words that the system keeps for the process */
} root_kind;

/* Blocks that lie within it are not part of it. */
typedef struct {
    root_kind kind;
    uint64_t start, end;
    uint32_t thread; /* the system's position for it, where the kind has one */
} image_root;

typedef struct {
    PL_LIST(image_run) runs;     /* by address */
    PL_LIST(image_block) blocks; /* by address */
    PL_LIST(image_root) roots;
    /* A block's last word may also be the first of the allocator's next header, as in glibc. */
    bool shares_last_word;
    uint32_t *sites; /* by stack: its innermost location */
    double pause_s;
    struct image_system *system;
} image;

static inline uint64_t block_size(const image_block *block)
{
    return wire_word_size(block->word);
}

static inline uint32_t block_stack(const image_block *block)
{
    return wire_word_stack(block->word);
}

/* The first run that ends past the address; the list's end if there is none. */
const image_run *image_run_from(const image *copy, uint64_t address);
uint64_t image_word_at(const image *copy, uint64_t address);  /* 0 if it was not copied */
size_t image_block_from(const image *copy, uint64_t address); /* the first that ends past it */
void image_sort_blocks(image *copy);
uint64_t image_bytes(const image *copy); /* of its runs */
void image_add_root(image *copy, root_kind kind, uint64_t start, uint64_t end, size_t thread);
/* A root of words that are not in memory, which it borrows. Once all other runs are there. */
void image_add_words(image *copy, root_kind kind, const uint64_t *words, size_t count,
                     size_t thread);
