#include "foliage.h"

#include <stdlib.h>
#include <string.h>

enum { BRANCH_BYTES = 2048, ROOT_BYTES = 512 };

typedef struct {
    char *branches;
    char *roots; /* only a tree that stands in water shows them */
} tree;

struct forest {
    int count;
    tree trees[];
};

static void plant_tree(tree *t, bool in_water)
{
    t->branches = malloc(BRANCH_BYTES);
    t->roots = in_water ? malloc(ROOT_BYTES) : NULL;
    if (t->branches)
        memset(t->branches, 'b', BRANCH_BYTES);
    if (t->roots)
        memset(t->roots, 'r', ROOT_BYTES);
}

forest *foliage_grow(int trees, bool in_water)
{
    forest *f = malloc(sizeof *f + trees * sizeof(tree));
    if (!f)
        return NULL;
    f->count = trees;
    for (int i = 0; i < trees; i++)
        plant_tree(&f->trees[i], in_water);
    return f;
}

/* The demo's lost leak: this forgets the roots. */
void foliage_clear(forest *f)
{
    for (int i = 0; f && i < f->count; i++)
        free(f->trees[i].branches);
    free(f);
}
