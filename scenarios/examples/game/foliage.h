/* The sample game's middleware: grows the trees of a level. */
#pragma once

#include <stdbool.h>

typedef struct forest forest;

forest *foliage_grow(int trees, bool in_water);
void foliage_clear(forest *f);
